"""A new release beside the ones before it."""
