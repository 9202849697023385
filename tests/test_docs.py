"""The README and the tutorials are run as a reader would run them."""

import re
import shlex
import sys
from dataclasses import fields

import pytest
import yaml

from leveret.core.settings import Settings
from tests.support import wait_until
from tests.support.programs import ROOT
from tests.support.servers import free_port, is_listening

FILE = re.compile(r'```python title="(.+?)"\n(.*?)```', re.DOTALL)
SESSION = re.compile(r"```console\n\$ python (\S+)\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md", "docs/es/tutorial.md"])
def test_a_page_s_programs_print_what_it_says(sqlite_project, page):
    project, text = sqlite_project, (ROOT / page).read_text("utf-8")
    project.env["LEVERET_DATABASE_URL"] = None
    for name, source in FILE.findall(text):
        project.write(name, source)
    project.worker()
    sessions = SESSION.findall(text)
    assert sessions and [(name, project.python(name).stdout) for name, _ in sessions] == sessions
    if (project.path / "test_tasks.py").exists():
        only_ours = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        assert "1 passed" in project.python("-m", "pytest", "-p", "leveret", env=only_ours).stdout


def test_the_pull_queue_s_example(sqlite_project):
    [program] = re.findall(
        "```python\n(.*?)```", (ROOT / "docs/pull-queue.md").read_text(), re.DOTALL
    )
    assert sqlite_project.python("-c", program).stdout.count("example.com") == 2


def test_every_setting_is_documented():
    documented = re.findall(r"^\| `LEVERET_(\w+)`", (ROOT / "docs/settings.md").read_text(), re.M)
    assert sorted(documented) == sorted(each.name.upper() for each in fields(Settings))


def test_the_containers_commands_run_natively(postgres_project):
    project, dockerfile = postgres_project, (ROOT / "Dockerfile").read_text()
    services = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
    project.write("video.py", (ROOT / "examples/video.py").read_text())
    project.env |= {"LEVERET_APP": re.search("ARG APP=(.*)", dockerfile)[1], "LEVERET_API_KEY": "k"}
    probe, default = map(yaml.safe_load, re.findall(r"CMD (\[.*\])", dockerfile))
    for command, check in [
        (default, probe),
        (services["server"]["command"], probe),
        (services["worker"]["command"], services["worker"]["healthcheck"]["test"][1:]),
    ]:
        port, is_server = free_port(), "server" in command
        process = project.spawn(sys.executable, "-m", *command, *["--port", port] * is_server)
        if "worker" in shlex.join(command):
            process.wait_for_line("Worker ready")
        wait_until(lambda port=port, is_server=is_server: not is_server or is_listening(port))
        assert project.python("-m", *check).stdout == "ok\n"
        assert process.stop() == 0


def test_a_page_that_shows_an_example_shows_it_as_it_is():
    pages = [page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md")]
    shown = [each for page in pages for each in FILE.findall(page) if "examples/" in each[0]]
    assert shown and all(source in (ROOT / name).read_text() for name, source in shown)
