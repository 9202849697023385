import os
import shutil
import signal
import subprocess
from urllib.parse import quote

import psycopg
import trustme

from tests.support.programs import find_program
from tests.support.servers import Server
from tests.support.waiting import PATIENCE

FAST_SETTINGS = {"fsync": "off", "full_page_writes": "off", "max_connections": 300}


class Postgres(Server):
    """A throwaway PostgreSQL whose superuser is `postgres`.

    `durable` keeps PostgreSQL's own defaults. Without it nothing is flushed to disk, which
    survives `crash()` but not a power cut. With `tls`, `ca_file` verifies the server. `copy_of`
    makes it a standby of another.
    """

    stop_signal = signal.SIGINT  # "fast" shutdown; SIGTERM would wait for the clients

    def __init__(
        self,
        *,
        durable=False,
        tls=False,
        password=None,
        settings=None,
        host="127.0.0.1",
        copy_of=None,
    ):
        self.bin = find_program("postgres").resolve().parent
        super().__init__(host)
        self.data = self.folder / "data"
        self.ca_file = self.folder / "ca.pem"
        self.password = password
        self.copy_of = copy_of
        self.settings = {} if durable else dict(FAST_SETTINGS)
        if hasattr(os, "geteuid") and os.geteuid() == 0:  # PostgreSQL refuses to run as root
            self.run_as = {"user": "nobody", "extra_groups": []}
            shutil.chown(self.folder, "nobody")
        if tls:
            self._issue_certificate()
        self.settings |= settings or {}

    def _write_private(self, name, content):
        path = self.folder / name
        path.write_bytes(content)
        path.chmod(0o600)
        if self.run_as:
            shutil.chown(path, self.run_as["user"])
        return path

    def _issue_certificate(self):
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.ca_file)
        certificate = authority.issue_cert(self.host, "localhost")
        pem = self._write_private("server.pem", certificate.private_key_and_cert_chain_pem.bytes())
        self.settings |= {"ssl": "on", "ssl_cert_file": pem, "ssl_key_file": pem}

    def run_tool(self, name, *arguments):
        """Run one of PostgreSQL's programs as the server's user."""
        done = subprocess.run(
            [self.bin / name, *map(str, arguments)],
            cwd=self.folder,
            capture_output=True,
            text=True,
            **self.run_as,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def initialize(self):
        if self.copy_of:
            flags = ["--write-recovery-conf", "--checkpoint=fast", "--no-sync"]
            self.run_tool("pg_basebackup", *flags, "-d", self.copy_of.url(), "-D", self.data)
            return
        options = ["--username=postgres", "--encoding=UTF8", "--no-locale", "--no-sync"]
        if self.password:
            password_file = self._write_private("password", self.password.encode())
            options += ["--auth=scram-sha-256", f"--pwfile={password_file}"]
        self.run_tool("initdb", *options, self.data)
        if self.host != "127.0.0.1":
            with (self.data / "pg_hba.conf").open("a") as rules:
                rules.write(f"host all all {self.host}/30 trust\n")

    def start(self):
        if not self.data.exists():
            self.initialize()
        super().start()

    def command(self):
        address = {"listen_addresses": self.host, "port": self.port, "unix_socket_directories": ""}
        settings = [f"--{name}={value}" for name, value in (address | self.settings).items()]
        return [self.bin / "postgres", "-D", self.data, *settings]

    def is_ready(self):
        try:
            self.execute("SELECT 1")
        except psycopg.OperationalError:
            return False
        return True

    def close(self):
        if self.running:  # unlike a kill, "immediate" shutdown frees the shared memory
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait(PATIENCE)
        super().close()

    def url(self, database="postgres"):
        password = f":{quote(self.password, safe='')}" if self.password else ""
        return f"postgresql://postgres{password}@{self.host}:{self.port}/{database}"

    def execute(self, statement, parameters=None, *, database="postgres"):
        """Run one statement, and return its rows if it has any."""
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(statement, parameters)
            return cursor.fetchall() if cursor.description else None

    def create_database(self, name):
        self.execute(f"CREATE DATABASE {name}")

    def drop_database(self, name):
        self.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
