import argparse
import os
import subprocess
import sys
import tomllib
from itertools import chain
from pathlib import Path

from tests.support.programs import ROOT

TOOLS = ROOT / ".tools" / "compat"
EXTRAS = "django,mongodb,otel,sentry"
CONTRACT = "tests/stores/contract"
SHORT = [
    f"{CONTRACT}/test_{name}.py" for name in ("claim", "limits", "graph", "fairness", "unique")
]
# What leans on Python's version, or on a dependency.
APP = [f"tests/{name}" for name in ("core", "runtime", "contrib", "cli", "server", "app", "worker")]
SHORT_APP = ["tests/core", "tests/runtime/test_signatures.py", "tests/contrib", "tests/cli"]
SERVERS = ["postgresql=14", "postgresql=18", "mongodb=6.0", "mongodb=7.0", "mongodb=8"]
SHORT_SERVERS = SERVERS[:3]


def installed(package):
    """The folder of its programs."""
    prefix = TOOLS / package.replace("=", "-")
    if not (prefix / "bin").exists():
        command = ["micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", package]
        subprocess.run(command, check=True)
    return str(prefix / "bin")


def environment(name, python, *resolution):
    """A Python with Leveret, its extras and the tests' own needs."""
    uv, folder = [Path(sys.executable).with_name("uv"), "--quiet"], TOOLS / name
    subprocess.run([*uv, "venv", "--allow-existing", "--python", python, folder], check=True)
    install = [*uv, "pip", "install", "--python", folder]
    subprocess.run([*install, "-c", "constraints.txt", "--group", "test"], cwd=ROOT, check=True)
    subprocess.run([*install, *resolution, "--editable", f".[{EXTRAS}]"], cwd=ROOT, check=True)
    return folder / "bin" / "python"


def lowest_versions():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needs = chain(project["dependencies"], *project["optional-dependencies"].values())
    pins = [each.replace(">=", "==") for each in needs]
    return pins + [each.replace("-api", "-sdk") for each in pins if "opentelemetry" in each]


def passes(title, files, stores, python=sys.executable, **env):
    print(f"== {title}", flush=True)
    command = [python, "-m", "pytest", "-q", "-n", "3", *files, "-k", stores]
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
    newest = environment("python-3.14-venv", f"{installed('python=3.14')}/python")
    lowest = environment("lowest-venv", sys.executable, *lowest_versions())
    for title, python in [("Python 3.14", newest), ("The lowest dependencies", lowest)]:
        tests, stores = (SHORT_APP, "not postgres and not mongodb") if is_short else (APP, "")
        results[title] = passes(title, tests, stores, python)
    failed = [title for title, passed in results.items() if not passed]
    return f"Failed on: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(main())
