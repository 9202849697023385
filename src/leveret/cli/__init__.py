"""The `leveret` command."""

from leveret.cli.main import main

__all__ = ["main"]
