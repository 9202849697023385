"""A task queue that needs no broker: your database is the queue."""
