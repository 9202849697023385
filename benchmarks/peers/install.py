"""Installs the peers on first use, apart from Leveret's own environment."""

import subprocess
import sys
from functools import cache
from pathlib import Path

from tests.support.programs import ROOT, find_program

HERE = Path(__file__).parent
VENV = ROOT / ".tools" / "peers"


def _is_stale(marker, source):
    return not marker.exists() or marker.stat().st_mtime < source.stat().st_mtime


def _run(*command):
    subprocess.run(command, cwd=HERE, stdout=sys.stderr, check=True)


@cache
def python():
    """The interpreter that has the Python peers."""
    interpreter, marker = VENV / "bin" / "python", VENV / ".installed"
    if _is_stale(marker, HERE / "constraints.txt"):
        _run(sys.executable, "-m", "venv", VENV)
        _run(interpreter, "-m", "pip", "install", "-qr", "requirements.txt", "-cconstraints.txt")
        marker.touch()
    return interpreter


@cache
def node():
    marker = HERE / "node_modules" / ".installed"
    if _is_stale(marker, HERE / "package.json"):
        _run(find_program("npm"), "install", "--no-package-lock", "--no-audit", "--no-fund")
        marker.touch()
    return find_program("node")
