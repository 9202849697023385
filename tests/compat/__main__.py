import argparse
import os
import subprocess
import sys

from tests.support.programs import ROOT

CONTRACT = "tests/stores/contract"
SHORT = [
    f"{CONTRACT}/test_{name}.py" for name in ("claim", "limits", "graph", "fairness", "unique")
]
SERVERS = ["postgresql=14", "postgresql=18", "mongodb=6.0", "mongodb=7.0", "mongodb=8"]
SHORT_SERVERS = SERVERS[:3]


def installed(package):
    """The folder of its programs."""
    prefix = ROOT / ".tools" / "compat" / package.replace("=", "-")
    if not (prefix / "bin").exists():
        command = ["micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", package]
        subprocess.run(command, check=True)
    return str(prefix / "bin")


def passes(title, files, stores, **env):
    print(f"== {title}", flush=True)
    command = [sys.executable, "-m", "pytest", "-q", "-n", "3", *files, "-k", stores]
    return subprocess.run(command, cwd=ROOT, env=os.environ | env).returncode == 0


def main():
    parser = argparse.ArgumentParser(prog="make compat")
    parser.add_argument("--short", action="store_true", help="fewer tests, on the extremes")
    is_short = parser.parse_args().short
    files, results = SHORT if is_short else [CONTRACT], {}
    for package in SHORT_SERVERS if is_short else SERVERS:
        stores = "postgres" if package.startswith("postgres") else "mongodb"
        stores += " and not replica" * is_short
        results[package] = passes(package, files, stores, LEVERET_TEST_BIN=installed(package))
    title = "PgBouncer, Supabase's settings and an ordinary role"
    stores = "postgres and not test_listen"  # Nothing can listen through a pooler.
    results[title] = passes(title, files, stores, LEVERET_TEST_HOSTED="1")
    failed = [title for title, passed in results.items() if not passed]
    return f"Failed on: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(main())
