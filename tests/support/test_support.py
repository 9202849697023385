"""The fault tests prove nothing unless these helpers really do what they say."""

import sys

import psycopg
import pytest

from tests.support import wait_until
from tests.support.postgres import Postgres
from tests.support.processes import Process, is_alive


def test_a_crash_is_unclean_and_keeps_committed_rows(own_postgres):
    own_postgres.execute("CREATE TABLE kept AS SELECT 7")
    own_postgres.crash()
    assert own_postgres.execute("TABLE kept") == [(7,)]
    assert "not properly shut down" in own_postgres.log.read_text()


def test_tls_and_passwords_are_real(start_server):
    server = start_server(Postgres, tls=True, password="p@ss/word")
    verified = {"sslmode": "verify-full", "sslrootcert": str(server.ca_file)}
    with psycopg.connect(server.url(), channel_binding="require", **verified) as connection:
        assert connection.pgconn.ssl_in_use
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        psycopg.connect(server.url(), password="wrong")


def test_closing_a_killed_process_ends_its_orphans():
    source = """if True:
        import subprocess, sys
        sleeper = [sys.executable, "-c", "import time; time.sleep(100)"]
        child = subprocess.Popen(sleeper, start_new_session=True)
        print("child", child.pid, flush=True)
        child.wait()
    """
    parent = Process([sys.executable, "-c", source])
    child = int(parent.wait_for_line("child").split()[1])
    parent.kill()
    assert is_alive(child)
    parent.close()
    assert not is_alive(child)


def test_waiting_in_vain_fails():
    with pytest.raises(AssertionError, match="in vain for rain"):
        wait_until(lambda: False, 0.05, what="rain")
