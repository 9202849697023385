import os

from huey import PostgresHuey, RedisHuey, SqliteHuey

from benchmarks.stamps import stamp

url = os.environ["DATABASE_URL"]
if url.startswith("sqlite"):
    huey = SqliteHuey(filename=url.removeprefix("sqlite:///"))
elif url.startswith("redis"):
    huey = RedisHuey(url=url)
else:
    huey = PostgresHuey(dsn=url)


@huey.task()
def noop(number):
    stamp(number)


enqueue = noop
