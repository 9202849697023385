"""`manage.py leveret …`: every `leveret` command, on the project's tasks and database."""

from __future__ import annotations

import argparse
import os
from typing import Any

from django.core.management.base import BaseCommand


class Command(BaseCommand):
    help = "Run a Leveret command, such as `worker`, `server` or `status`. Give none for the list."
    requires_system_checks = ()

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("command", nargs=argparse.REMAINDER)

    def handle(self, *args: Any, command: list[str], **options: Any) -> None:
        from leveret.cli import main

        # Django has acted on its own options, wherever they stood.
        djangos = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
        djangos.add_argument("--settings")
        djangos.add_argument("--pythonpath")
        os.environ["LEVERET_APP"] = "leveret.contrib.django.app"
        try:
            main(djangos.parse_known_args(command)[1])
        except SystemExit as ending:
            if ending.code:
                raise
