"""Mixed work under random faults, judged by a log that the tasks themselves write."""
