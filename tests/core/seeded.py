from hypothesis import HealthCheck, settings

# The same examples on every run, and no clock that a loaded machine could trip.
seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=80,
    suppress_health_check=list(HealthCheck),
)
