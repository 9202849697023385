"""The dashboard in a real browser."""

import pytest
from fastapi import FastAPI
from playwright.sync_api import expect, sync_playwright

from leveret.runtime.engine import Engine
from leveret.runtime.scheduler import Scheduler
from tests.support.programs import require

expect.set_options(timeout=20_000)
SCRIPT = "<script>alert(1)</script><img src=x>"


@pytest.fixture
def page():
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=require("chromium"), args=quiet)
        page, problems = browser.new_page(), []
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("dialog", lambda d: d.accept() if d.type == "confirm" else problems.append(d))
        yield page
        browser.close()
    assert problems == []


def under_a_prefix(app):
    outer = FastAPI()
    outer.mount("/queue", app)
    return outer


def test_logging_in_live_updates_and_every_action(sqlite_project, serve, page):
    zoo = sqlite_project.copy_app("zoo")
    source = zoo.__loader__.get_source("tasks")
    zoo = sqlite_project.app(f"{source}\n@tasks.periodic_task('@yearly')\ndef yearly(): ...")
    base = f"{serve(zoo.tasks, under_a_prefix, api_key='sesame').base_url}/queue"

    def go(section):
        page.get_by_role("navigation", name="Sections").get_by_text(section).click()
        expect(page.locator("#connection")).to_have_text("Live")

    def press(label):
        page.get_by_role("button", name=label).click()

    page.goto(f"{base}/")
    page.get_by_label("API key").fill("sesame")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No tasks yet")).to_be_visible()
    failing = zoo.fail.options(queue_name=SCRIPT)(SCRIPT)
    expect(page.locator("#total-pending b")).to_have_text("1")
    expect(page.locator("#unserved")).to_contain_text(f"tasks.fail in {SCRIPT}")

    press("Pause")
    expect(page.locator("tbody .badge")).to_have_text("paused")
    sqlite_project.worker()
    expect(page.get_by_role("button", name="Resume")).to_be_enabled()
    page.get_by_role("button", name="Resume").focus()
    zoo.echo.options(queue_name="!first")().get(timeout=30)  # A new row comes in above it.
    expect(page.locator("#total-completed b")).to_have_text("1")
    page.keyboard.press("Enter")
    expect(page.locator("#total-failed b")).to_have_text("1")

    go("Failures")
    expect(page.locator("tbody")).to_contain_text(f"ValueError: {SCRIPT}")
    press("Requeue all")
    expect(page.locator("#toast")).to_have_text("Requeued 1 of tasks.fail.")
    page.goto(f"{base}/dashboard/tasks/{failing.id}")
    expect(page.locator("details")).to_have_count(2)
    expect(page.locator("details[open] pre").first).to_contain_text("Traceback")
    press("Requeue")
    expect(page.locator("details")).to_have_count(3)

    steps = zoo.tasks.enqueue(zoo.echo.s().then(zoo.report.si(40)).then(zoo.echo))
    go("Workers")
    page.get_by_role("link", name="tasks.report").click()
    expect(page.locator("#progress")).to_contain_text("40 of 40 · working")
    expect(page.locator(".graph .state")).to_have_text(["completed", "running", "pending"])
    page.locator(".graph a.pending").click()
    expect(page.locator("#waiting")).to_contain_text("1 parent task")
    page.goto(f"{base}/dashboard/tasks/{steps[1].id}")
    press("Cancel")
    expect(page.locator(".graph .state")).to_have_text(["completed", "cancelled", "cancelled"])

    go("Schedules")
    press("Run now")
    expect(page.locator("#toast")).to_have_text("Enqueued tasks.yearly.")
    zoo.echo.map(range(60))
    go("Tasks")
    page.get_by_text("Older").click()
    expect(page.locator("tbody")).to_contain_text("tasks.yearly")
    page.keyboard.press("/")
    page.keyboard.type("ALERT(1)")
    expect(page.locator("tbody tr")).to_have_count(1)
    zoo.echo("alert(1)")
    expect(page.locator("tbody tr")).to_have_count(2)

    page.set_viewport_size({"width": 360, "height": 700})
    for section in ("Overview", "Tasks", "Failures", "Workers", "Schedules"):
        go(section)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    press("Switch between light and dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(14, 16, 23)")
    press("Log out")
    expect(page.get_by_label("API key")).to_be_visible()


def test_the_demo_serves_live_traffic(sqlite_project, page):
    demo = sqlite_project.start("demo", "--serve", "--port", 0)
    page.goto(demo.wait_for_line("Serving on").split()[-1])
    expect(page.locator("#total-completed b")).not_to_have_text("0")
    page.goto("about:blank")
    assert demo.stop() == 0 and not demo.children()


def test_a_double_click_is_one_action(sqlite_project, serve, page):
    zoo = sqlite_project.copy_app("zoo")
    zoo.tasks.periodic_task("@yearly", name="yearly")(lambda: None)
    Scheduler(Engine.of(zoo.tasks)).tick()
    tomorrow = zoo.echo.options(delay=86_400)()
    base, posted = f"{serve(zoo.tasks).base_url}/dashboard", []
    page.on("request", lambda request: request.method == "POST" and posted.append(request.url))
    page.clock.install()

    def click_twice(path, label, answered, count):
        """The second click comes once the page shows the first one's effect."""
        page.goto(base + path)
        expect(page.locator("#connection")).to_have_text("Live")
        page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)
        page.get_by_role("button", name=label).click()
        expect(page.get_by_text(answered, exact=True)).to_be_visible()
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        page.keyboard.press("Enter")
        page.clock.resume()
        expect(page.locator("#live button").first).to_be_enabled()

    click_twice(f"/tasks/{tomorrow.id}", "Cancel", "Requeue", 2)
    assert tomorrow.info().status == "cancelled"
    click_twice(f"/tasks/{tomorrow.id}", "Requeue", "Cancel", 1)
    click_twice("", "Pause", "Resume", 2)
    click_twice("/schedules", "Run now", "Enqueued yearly.", 1)
    actions = [url.partition("?")[0].rpartition("/")[2] for url in posted]
    assert actions == ["cancel", "requeue", "pause", "run-now"]
