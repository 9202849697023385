"""Released versions of Leveret, taken from the repository's history."""

import compileall
import os
import subprocess

from tests.support.programs import ROOT, MissingProgram

FIRST_RELEASE = "78bca28"


def install(commit, folder):
    """Returns the environment in which a process imports that commit's Leveret."""
    archive = subprocess.run(["git", "archive", commit, "src"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        raise MissingProgram(f"This clone lacks the commit {commit}. Run: git fetch --unshallow")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    compileall.compile_dir(folder, quiet=1)
    return {"PYTHONPATH": os.pathsep.join([str(folder / "src"), str(ROOT)])}
