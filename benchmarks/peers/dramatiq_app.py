import os

import dramatiq
from dramatiq.brokers.redis import RedisBroker

from benchmarks.stamps import stamp

dramatiq.set_broker(RedisBroker(url=os.environ["DATABASE_URL"]))


@dramatiq.actor
def noop(number):
    stamp(number)


enqueue = noop.send
