"""nginx with TLS, in front of a server and under the prefix /queue."""

import trustme

from tests.support.programs import find_program
from tests.support.servers import Server

CONFIG = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate site.pem; ssl_certificate_key site.pem;
        location /queue/ {{
            proxy_pass http://127.0.0.1:{behind}/;
            proxy_http_version 1.1;
            proxy_set_header Host $http_host;
            proxy_set_header Upgrade $http_upgrade;
            proxy_set_header Connection $http_connection;
        }}
    }}
}}
"""


class Nginx(Server):
    def __init__(self, behind):
        self._program = find_program("nginx")
        super().__init__()
        certificate = trustme.CA().issue_cert(self.host)
        certificate.private_key_and_cert_chain_pem.write_to_path(self.folder / "site.pem")
        (self.folder / "nginx.conf").write_text(CONFIG.format(port=self.port, behind=behind))

    def command(self):
        return [self._program, "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]
