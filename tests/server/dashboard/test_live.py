"""Pages hold still, say when they are not current, and end with the login."""

import signal

import httpx
from playwright.sync_api import expect

from leveret import TaskQueue
from tests.support.nginx import Nginx
from tests.support.programs import skip_if_missing

KEY = {"LEVERET_API_KEY": "sesame"}


def test_rows_hold_still_behind_a_count_of_the_new(app, dashboard):
    results = app.echo.map(range(60))
    dashboard.go("/tasks")
    row = dashboard.rows.nth(3)
    key, box = row.get_attribute("data-key"), row.bounding_box()
    app.echo.map(range(3))
    results[-1].cancel()
    dashboard.sees("3 new")
    dashboard.sees("Cancelled on request")
    assert (row.get_attribute("data-key"), row.bounding_box()) == (key, box)
    dashboard.press("3 new")
    expect(dashboard.rows.nth(6)).to_have_attribute("data-key", key)
    dashboard.page.get_by_role("link", name="Older").click()
    expect(dashboard.rows).to_have_count(13)


def test_what_is_pointed_at_or_selected_stays(app, dashboard):
    app.echo.options(queue_name="m")()
    dashboard.go()
    page, row = dashboard.page, dashboard.page.locator("tr[data-key=m]")
    row.get_by_role("link", name="m", exact=True).hover()
    top = row.bounding_box()["y"]
    app.echo.options(queue_name="a")()
    dashboard.sees("2", "#total-pending b")
    dashboard.state_is("Held")
    assert row.bounding_box()["y"] == top
    page.mouse.move(0, 0)
    expect(dashboard.rows).to_have_count(2)
    page.locator("#total-pending b").select_text()
    app.echo()
    dashboard.state_is("Held")
    assert page.evaluate("getSelection().toString()") == "2"


def test_a_search_goes_on_until_it_finds(app, dashboard):
    wanted = app.echo('C:\\temp "quoted"')
    app.echo.map(range(45_000))
    dashboard.go("/tasks?since=2h&error=")
    expect(dashboard.page.get_by_label("Enqueued")).to_have_value("2h")
    dashboard.page.keyboard.press("/")
    dashboard.page.keyboard.type('c:\\temp "Q')
    expect(dashboard.rows).to_have_count(1)
    dashboard.sees("1 task", ".news")
    expect(dashboard.rows).to_have_attribute("data-key", wanted.id)
    dashboard.go("/tasks?error=boom")
    expect(dashboard.page.get_by_label("Error has")).to_have_value("boom")


def test_a_frozen_server_and_a_new_key(project, app, operator):
    app.echo.map(["apple", "pear"])
    server = project.server(env=KEY)
    operator.base = server.url
    operator.log_in("sesame")
    operator.go("/tasks")
    server.signal(signal.SIGSTOP)
    operator.page.get_by_role("searchbox").fill("pear")
    operator.state_is("Stale")
    operator.sees("Not updated since", "#warning")
    expect(operator.rows).to_have_count(2)
    server.kill()
    server = project.server(env=KEY, port=server.port)
    expect(operator.rows).to_have_count(1)
    operator.state_is("Live")
    server.kill()
    project.server(env={"LEVERET_API_KEY": "another"}, port=server.port)
    expect(operator.page.get_by_label("API key")).to_be_visible()


def test_the_content_is_kept_while_the_database_is_down(own_postgres, serve, operator, monkeypatch):
    monkeypatch.setenv("LEVERET_DB_TIMEOUT", "1")
    monkeypatch.setenv("LEVERET_API_KEY", "sesame")
    with own_postgres.database() as url:
        tasks = TaskQueue(url)
        tasks.task("job")(lambda: None)()
        operator.base = str(serve(tasks).base_url)
        operator.log_in("sesame")
        own_postgres.stop()
        operator.state_is("Stale")
        operator.sees("1", "#total-pending b")
        other = operator.page.context.new_page()
        other.goto(f"{operator.base}/dashboard/tasks")
        expect(other.locator("main")).to_contain_text("The database does not answer")
        own_postgres.start()
        operator.state_is("Live")
        expect(other.locator("tbody")).to_contain_text("job")
        operator.page.context.close()


def test_behind_nginx_a_logout_ends_the_login_on_every_server(project, app, operator):
    server, second = project.server("--root-path", "/queue", env=KEY), project.server(env=KEY)
    with skip_if_missing(), Nginx(server.port) as nginx:
        operator.base = f"https://127.0.0.1:{nginx.port}/queue"
        operator.log_in("sesame")
        app.echo()
        operator.press("Pause", "Paused default.")
        [cookie] = operator.page.context.cookies()
        assert (cookie["secure"], cookie["path"]) == (True, "/queue")
        copy = {"Cookie": f"{cookie['name']}={cookie['value']}"}
        assert httpx.get(f"{second.url}/dashboard", headers=copy).status_code == 200
        other = operator.page.context.new_page()
        other.goto(f"{operator.base}/dashboard/tasks")
        expect(other.locator("#connection")).to_have_text("Live")
        operator.press("Log out")
        expect(other.get_by_label("API key")).to_be_visible()
        assert httpx.get(f"{second.url}/dashboard", headers=copy).status_code == 401


def test_the_demo_serves_live_traffic(project, operator):
    demo = project.start("demo", "--serve", "--port", 0)
    operator.page.goto(demo.wait_for_line("Serving on").split()[-1])
    expect(operator.page.locator("#total-completed b")).not_to_have_text("0")
    operator.page.goto("about:blank")
    assert demo.stop() == 0 and not demo.children()
