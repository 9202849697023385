import re

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect


def socket_opens(client, **options):
    try:
        with connect(f"{client.base_url}/ws".replace("http", "ws"), **options) as socket:
            return "Overview" in socket.recv(10)
    except InvalidStatus:
        return False


def test_the_key_guards_all_but_health(serve):
    client = serve(api_key="sesame")
    guarded = ["/api/v1/queues", "/metrics", "/dashboard", "/dashboard/tasks", "/openapi.json"]
    for path in guarded:
        assert client.get(path).status_code == 401
        assert client.get(path, headers={"X-API-Key": "sesam"}).status_code == 401
        assert client.get(path, headers={"X-API-Key": "sesame"}).status_code == 200
    assert client.get("/metrics", headers={"Authorization": "Bearer sesame"}).status_code == 200
    assert client.get("/health").status_code == 200
    assert not socket_opens(client)
    assert socket_opens(client, additional_headers={"X-API-Key": "sesame"})


def test_a_login_gives_a_cookie_that_needs_a_csrf_token(serve):
    client = serve(api_key="sesame")
    assert client.post("/dashboard/login", data={"key": "no"}).status_code == 401
    response = client.post("/dashboard/login?next=//elsewhere.example", data={"key": " sesame "})
    assert response.headers["location"] == "/dashboard"
    assert re.search("HttpOnly.*SameSite", response.headers["set-cookie"])
    token = re.search('name="csrf_token" value="(.*?)"', client.get("/dashboard").text)[1]
    pause = "/dashboard/actions/pause?queue=q"
    assert client.post(pause).status_code == 403
    assert "Paused q" in client.post(pause, headers={"X-CSRF-Token": token}).text
    assert client.get("/api/v1/queues").status_code == 401
    client.post("/dashboard/logout", data={"csrf_token": token})
    assert client.get("/dashboard").status_code == 401


def test_with_no_key_other_web_pages_are_kept_out(serve):
    client = serve(cors_origins="https://Friend.example/")
    pause, other = "/api/v1/queues/q/pause", {"Origin": "https://other.example"}
    assert client.post(pause, headers=other).status_code == 403
    assert client.get("/api/v1/tasks", headers={"Host": "other.example"}).status_code == 403
    assert not socket_opens(client, origin=other["Origin"]) and socket_opens(client)
    allowed = client.post(pause, headers={"Origin": "https://friend.example"})
    assert allowed.headers["access-control-allow-origin"] == "https://friend.example"


def test_the_rate_limit_the_prefix_and_request_ids(serve):
    client = serve(rate_limit=2, api_prefix="v2/")
    answers = [client.get("/v2/queues", headers={"X-Request-ID": "mine"}) for _ in range(3)]
    assert [each.status_code for each in answers] == [200, 200, 429]
    assert 0 < int(answers[2].headers["Retry-After"]) <= 60
    assert {each.headers["X-Request-ID"] for each in answers} == {"mine"}
    assert client.get("/health").status_code == 200


@pytest.mark.parametrize("key", ["", "sesame"])
def test_binding_wide_without_a_key_warns_loudly(sqlite_project, key):
    server = sqlite_project.server("--host", "0.0.0.0", env={"LEVERET_API_KEY": key})
    server.wait_for_line("Serving on")
    assert server.stop() == 0
    assert ("NO API KEY" in server.output) == (not key) and "sesame" not in server.output
