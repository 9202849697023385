"""What enqueues and runs tasks, beneath the public classes: workers and servers share it."""
