import os

from celery import Celery

from benchmarks.stamps import stamp

app = Celery(broker=os.environ["DATABASE_URL"])


@app.task
def noop(number):
    stamp(number)


enqueue = noop.delay
