def test_the_fixture_isolates_every_queue_in_a_user_s_suite(sqlite_project):
    sqlite_project.write(
        "shop.py",
        """
        from leveret import TaskQueue
        tasks = TaskQueue("postgresql://127.0.0.1:1/production")

        @tasks.task(retry_delay=60)
        async def share(total: int, people: int) -> float:
            return total / people
        """,
    )
    sqlite_project.write(
        "test_shop.py",
        """
        import asyncio, sys, pytest

        def test_unused_it_loads_nothing_heavy():
            assert not {"sqlite3", "psycopg", "leveret.testing.isolation"} & set(sys.modules)

        def test_one(leveret_queue):
            from shop import share
            result = share(6, 3)
            assert [task.args for task in leveret_queue.enqueued(share)] == [[6, 3]]
            with pytest.raises(TimeoutError, match="drain"):
                result.get()

            async def inside_a_loop():
                return leveret_queue.drain()

            assert asyncio.run(inside_a_loop()) == 1 and result.get() == 2
            share(1, 0)
            with pytest.raises(ZeroDivisionError):
                leveret_queue.drain()

        def test_with_an_app_of_its_own(leveret_queue):
            from leveret import TaskQueue
            TaskQueue().periodic_task(every=10, name="tick")(lambda: None)

        def test_two(leveret_queue):
            leveret_queue.advance(60)
            assert leveret_queue.enqueued() == []
        """,
    )
    only_ours = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    report = sqlite_project.python("-m", "pytest", "-p", "leveret", "-W", "error", env=only_ours)
    assert "4 passed" in report.stdout
