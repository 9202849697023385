"""Leveret beside other tools: Django, OpenTelemetry, and importers for other queues."""
