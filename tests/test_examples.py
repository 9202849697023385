import shutil
import sys

import httpx
import pytest

from tests.support import wait_until
from tests.support.programs import ROOT
from tests.support.servers import free_port, is_listening


@pytest.fixture
def examples(sqlite_project):
    shutil.copytree(ROOT / "examples", sqlite_project.path, dirs_exist_ok=True)
    return sqlite_project


def test_video(examples):
    worker = examples.worker("video.py")
    assert examples.python("video.py").stdout == "done: playlist of 20\n"
    assert "video.transcode" in examples.python("video.py", "broken").stdout
    worker.wait_for_line("failed: ValueError: broken.mov is not a video")
    assert worker.stop() == 0 and worker.output.count("failed: ValueError") == 1


def test_orders(examples):
    worker = examples.worker("orders.py")
    assert float(examples.python("orders.py").stdout.split()[-2]) >= 2
    assert worker.stop() == 0 and worker.output.count("Mailed") == 12


def test_web(examples):
    examples.spawn(sys.executable, "-m", "uvicorn", "web:app", "--port", port := free_port())
    wait_until(lambda: is_listening(port))
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", follow_redirects=True) as client:
        report = f"/reports/{client.post('/reports?title=Sales').json()['id']}"
        wait_until(lambda: client.get(report).json()["file"] == "Sales.pdf")
        assert client.get(report).json()["progress"]["count"] == 10
        assert "web.render" in client.get("/queue/dashboard/tasks").text
        assert client.get("/queue").url.path == "/queue/dashboard"


def test_tenants(examples):
    examples.worker("tenants.py")
    assert int(examples.python("tenants.py").stdout.split()[5]) > 200


def test_documents(examples):
    worker = examples.worker("documents.py")
    assert "3 pages published" in examples.python("documents.py").stdout
    assert worker.stop() == 0 and worker.output.count("Splitting") == 1


def test_embeddings(examples):
    worker = examples.worker("embeddings.py")
    assert examples.python("embeddings.py").stdout == "[3, 4, 1, 1, 1]\n64 vectors\n"
    assert worker.stop() == 0 and worker.output.count("got 32 texts") == 2


def test_reports(examples):
    worker = examples.worker("reports.py")
    examples.spawn(sys.executable, "reports.py", "runserver", "--noreload", port := free_port())
    wait_until(lambda: is_listening(port))
    url = f"http://127.0.0.1:{port}/customers/42/report"
    assert "Mars" in httpx.post(url, data={"cron": "@daily", "timezone": "Mars"}).json()["error"]
    assert httpx.post(url, data={"cron": "* * * * * *"}).json()["next"]
    worker.wait_for_line("The report for customer 42")
