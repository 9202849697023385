"""The pull queue: jobs that a program takes itself, with no worker."""

from leveret.app.pull.job import Job
from leveret.app.pull.queue import Queue

__all__ = ["Job", "Queue"]
