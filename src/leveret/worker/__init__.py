"""The worker: one supervisor that talks to the store, and executor processes that run tasks.

A claim goes from `claimer` to `dispatcher`, through `process` to an `executor`, and its outcome
comes back the same way to `settler`.
"""
