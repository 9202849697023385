import socket
import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest
import uvicorn

from leveret import TaskQueue
from leveret.server import create_app
from tests.support import wait_until


@contextmanager
def serving(app):
    """Real uvicorn on a thread. Yields its URL."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        wait_until(lambda: server.started)
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def serve(monkeypatch, sqlite_url):
    """A client of a new server: `serve(tasks, api_key="k")`. With no tasks, it has no APP."""
    with ExitStack() as stack:

        def serve(tasks=None, wrap=lambda app: app, **settings):
            with monkeypatch.context() as patch:
                for name, value in settings.items():
                    patch.setenv(f"LEVERET_{name.upper()}", str(value))
                app = create_app(stack.enter_context(tasks or TaskQueue(sqlite_url)))
            stack.callback(app.state.leveret.result_waiter.close)
            url = stack.enter_context(serving(wrap(app)))
            return stack.enter_context(httpx.Client(base_url=url, timeout=30))

        yield serve
