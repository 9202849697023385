"""Finding the programs that the tests run."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[2]

HOW_TO_INSTALL = {
    "postgres": "apt-get install postgresql, or set LEVERET_TEST_PG_BIN to its bin folder",
    "mongod": "micromamba create -p .tools/mongodb -c conda-forge mongodb",
    "ip": "apt-get install iproute2",
    "nft": "apt-get install nftables",
}


class MissingProgram(Exception):
    pass


def find_program(name):
    debian = Path("/usr/lib/postgresql").glob("*/bin")
    folders = [
        os.environ.get("LEVERET_TEST_BIN"),
        os.environ.get("LEVERET_TEST_PG_BIN"),
        *os.get_exec_path(),
        "/usr/sbin",
        *sorted(debian, key=lambda folder: float(folder.parent.name), reverse=True),
        *sorted(ROOT.glob(".tools/*/bin")),
    ]
    found = shutil.which(name, path=os.pathsep.join(str(folder) for folder in folders if folder))
    if found is None:
        remedy = HOW_TO_INSTALL.get(name, f"apt-get install {name}")
        raise MissingProgram(f"{name} IS NOT INSTALLED, SO THIS DID NOT RUN. To get it: {remedy}")
    return Path(found)


@contextmanager
def skip_if_missing():
    """Turn a missing program into a skipped test or, under CI, a failed one."""
    import pytest

    try:
        yield
    except MissingProgram as missing:
        if os.environ.get("CI") == "true":
            pytest.fail(str(missing), pytrace=False)
        pytest.skip(str(missing))


def require(name):
    """The path of a program without which the calling test can't run."""
    with skip_if_missing():
        return find_program(name)
