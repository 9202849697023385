"""What a program touches: the queue, its tasks, their results and workflows."""
