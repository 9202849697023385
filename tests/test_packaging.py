"""The package works outside the checkout. Its dependencies come from this environment."""

import shutil
import subprocess
import zipfile

from tests.support.programs import ROOT


def test_a_wheel_built_from_a_git_url_runs_the_demo(sqlite_project):
    project = sqlite_project
    clone, wheels, site = (project.path / name for name in ("clone", "wheels", "site"))
    shutil.copytree(ROOT / "src", clone / "src")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, clone)
    for command in (
        "init",
        "add .",
        "-c user.name=test -c user.email=test@localhost commit -m all",
    ):
        subprocess.run(["git", *command.split()], cwd=clone, check=True, capture_output=True)
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    project.python("-m", "pip", "wheel", *offline, "-w", wheels, f"git+{clone.as_uri()}")
    [wheel] = wheels.iterdir()
    project.python("-m", "pip", "install", *offline, "--target", site, wheel)

    files = [file for file in (ROOT / "src").rglob("*.*") if file.suffix != ".pyc"]
    with zipfile.ZipFile(wheel) as archive:
        assert {file.relative_to(ROOT / "src").as_posix() for file in files} <= {
            *archive.namelist()
        }
    project.env["PYTHONPATH"] = site
    assert str(site) in project.python("-c", "import leveret; print(leveret.__file__)").stdout
    assert project.run("--version").stdout.startswith("leveret 1.")
    story = project.run("demo").stdout
    assert all(part in story for part in ("hung up", "'uploaded'", "timed out", "returned 5050"))
