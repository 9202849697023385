"""An action means what its button said, happens once, and reports what happened."""

import pytest
from playwright.sync_api import expect

from leveret import Queue
from leveret.runtime.engine import Engine
from leveret.runtime.scheduler import Scheduler
from tests.support import wait_until


def test_a_double_click_is_one_action(app, dashboard):
    Scheduler(Engine.of(app.tasks)).tick()
    tomorrow, page, posted = app.echo.options(delay=86_400)(), dashboard.page, []
    page.on("request", lambda request: request.method == "POST" and posted.append(request.url))
    page.clock.install()

    def click_twice(path, label, answered, count):
        """The second click comes once the page shows the first one's effect."""
        dashboard.go(path)
        page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 3)
        dashboard.press(label)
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
    click_twice("/schedules", "Run now", "Enqueued tasks.yearly.", 1)
    actions = [url.partition("?")[0].rpartition("/")[2] for url in posted]
    assert actions == ["cancel", "requeue", "pause", "run-now"]
    dashboard.press("Run now", "Not enqueued: it is unique")


def test_a_button_keeps_its_meaning_under_the_pointer(app, dashboard):
    result = app.echo.options(delay=86_400)()
    dashboard.go(f"/tasks/{result.id}")
    dashboard.page.get_by_role("button", name="Cancel").hover()
    result.cancel()
    dashboard.state_is("Held")
    dashboard.page.mouse.down()
    dashboard.page.mouse.up()
    dashboard.sees("Not cancelled: it has already ended.", "#toast")
    dashboard.page.get_by_role("button", name="Requeue").hover()
    assert result.requeue() and result.cancel()
    dashboard.state_is("Held")
    dashboard.press("Requeue", "it has changed since the page showed it")
    assert result.info().status == "cancelled"


def test_a_cancel_stays_in_view_until_it_takes_effect(project, app, dashboard):
    project.worker()
    result = app.stubborn()
    dashboard.go(f"/tasks/{result.id}")
    dashboard.sees("0.33 of 1 · working")
    dashboard.press("Cancel", "Asked to stop.")
    dashboard.go("/tasks")
    dashboard.sees("cancelling")
    (project.path / "gate").touch()
    expect(dashboard.rows.locator(".badge")).not_to_have_text("cancelling")


def test_requeues_say_what_they_cover_and_what_was_left(project, app, dashboard):
    unique = app.fail.options(unique=True)
    first, _ = unique("a"), app.fail("b")
    project.run("worker", "--burst")
    unique.options(delay=3600)("a")
    dashboard.go("/failures")
    dashboard.press("Requeue all", "Requeued (1 task). Not requeued (1 task): another task holds")
    assert dashboard.questions == ["Requeue 2 tasks of tasks.fail that failed with ValueError?"]
    dashboard.go(f"/tasks/{first.id}")
    dashboard.press("Requeue", "unique key")
    expect(dashboard.toast.locator(".failed")).to_be_visible()


def test_selected_tasks_are_acted_on_together_by_keyboard(app, dashboard):
    results, keys = app.echo.map(range(3)), dashboard.page.keyboard
    results[2].cancel()
    dashboard.go("/tasks")
    dashboard.rows.get_by_role("checkbox").first.focus()
    for key in ("Space", "Tab", "Tab", "Space"):
        keys.press(key)
    dashboard.sees("2 selected")
    dashboard.page.get_by_role("button", name="Cancel").press("Enter")
    dashboard.sees("Cancelled (1 task). Not cancelled (1 task)", "#toast")
    assert dashboard.questions == ["Cancel 1 cancelled, 1 pending tasks?"]
    assert [each.info().status for each in results] == ["pending", "cancelled", "cancelled"]
    expect(dashboard.rows.locator(".badge.cancelled")).to_have_count(2)
    dashboard.page.get_by_label("Select all").check()
    dashboard.press("Delete", "Deleted (3 tasks).")
    assert app.tasks.count() == 0


@pytest.mark.parametrize("store_url", ["sqlite", "mongodb"], indirect=True)
def test_pull_jobs(app, dashboard):
    queue = Queue(app.tasks, "consumer-1", max_attempts=1)
    first = queue.put("first")
    second = queue.put("second", depends_on=[first])
    queue.next().error("no luck")
    dashboard.go("/failures")
    dashboard.press("Requeue all", "Requeued 1 job.")
    job = queue.next()
    assert (job.job_id, queue.next()) == (first, None)
    dashboard.go(f"/tasks/{first}")
    job.progress(7)
    dashboard.sees("7", "#progress")
    job.complete()
    dashboard.sees("completed", "#status")
    wait_until(queue.next)
    dashboard.go(f"/tasks/{second}")
    dashboard.press("Cancel", "The consumer consumer-1 has it locked")


def test_a_tick_stays_with_the_task_as_it_was(app, dashboard):
    result, page = app.echo(), dashboard.page
    result.cancel()
    dashboard.go("/tasks")
    dashboard.rows.get_by_role("checkbox").check()
    assert result.requeue()
    dashboard.sees("pending", "tbody")
    result.cancel()
    dashboard.sees("cancelled", "tbody")
    dashboard.press("Requeue", "it has changed since")
    dashboard.rows.get_by_role("checkbox").check()
    dashboard.rows.get_by_role("link").click()
    app.echo("new")
    page.go_back()
    expect(dashboard.rows).to_have_count(2)
    dashboard.state_is("Live")
    expect(dashboard.rows.get_by_role("checkbox").first).not_to_be_checked()


def test_an_outdated_form_undoes_no_edit(app, dashboard):
    app.tasks.schedule("report", app.echo.s(), every=900)
    dashboard.go("/schedule?name=report")
    app.tasks.schedule("report", app.echo.s(), every=7200)
    dashboard.press("Save", "it was changed since")
    assert next(app.tasks.schedules("report")).rule == "every 7200 s"
