from tests.support.programs import find_program
from tests.support.servers import Server


class PgBouncer(Server):
    """Transaction mode, with a few connections to the server behind it."""

    def __init__(self, postgres, user="postgres", size=2):
        self.program = find_program("pgbouncer")
        super().__init__()
        self.run_as = postgres.run_as
        self.folder.chmod(0o755)
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host={postgres.host} port={postgres.port} user={user}\n"
            f"[pgbouncer]\nlisten_addr = {self.host}\nlisten_port = {self.port}\n"
            "unix_socket_dir =\nauth_type = any\npool_mode = transaction\n"
            f"default_pool_size = {size}\n"
        )

    def command(self):
        return [self.program, self.folder / "pgbouncer.ini"]

    def url(self, database="postgres"):
        return f"postgresql://postgres@{self.host}:{self.port}/{database}"
