"""Records, options, the codec and every rule of the queue, as pure functions with no I/O."""
