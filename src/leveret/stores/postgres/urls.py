"""A URL as hosts and other tools print it, in libpq's terms."""

from __future__ import annotations

import re
from typing import Any
from urllib.parse import quote, unquote

import psycopg
from psycopg.conninfo import conninfo_to_dict

from leveret.core.errors import InvalidValue

# What Supabase, Prisma and SQLAlchemy's asyncpg dialect add for their own use.
_NOT_FOR_LIBPQ = {"supa", "pgbouncer", "connection_limit", "pool_timeout", "workaround"}
_NOT_FOR_LIBPQ |= {"prepared_statement_cache_size", "statement_cache_size"}
_SSL_MODES = {"true": "require", "false": "disable"}
_HOST_AND_PORT = re.compile(r"\[?(.*?)\]?(?:(?<!:):(\d+))?")
_SEARCH_PATH = re.compile(r"search[_-]path=((?:\\.|\S)+)")


def parse(url: str) -> dict[str, Any]:
    credentials, at, rest = url.removeprefix("postgresql://").rpartition("@")
    if re.search(r"/.*\?.*=", credentials):  # The @ is in an option.
        credentials, at, rest = "", "", url.removeprefix("postgresql://")
    place, _, query = rest.partition("?")
    options = "&".join(f"{name}={quote(value, safe='')}" for name, value in _options(query).items())
    try:
        given = conninfo_to_dict(f"postgresql://{place}?{options}")
    except psycopg.ProgrammingError as error:
        unknown = re.search(r'invalid URI query parameter: ("\w+")', str(error))
        problem = f"has the unknown option {unknown[1]}" if unknown else "is malformed"
        raise InvalidValue(
            f"The database URL {problem}. Use postgresql://user:password@host:5432/database."
        ) from None
    if not re.fullmatch(r"[0-9,]*", str(given.get("port") or "")):
        raise InvalidValue("The port in the database URL must be a number.")
    # Split here, since people paste passwords with a bare @, / or %, which libpq misreads.
    user, _, password = credentials.partition(":")
    named = {"user": unquote(user), "password": unquote(password)} if at else {}
    return {key: value for key, value in named.items() if value} | given


def search_path(parameters: dict[str, Any]) -> str | None:
    found = _SEARCH_PATH.findall(str(parameters.get("options") or ""))
    return re.sub(r"\\(.)", r"\1", found[-1]) if found else None


def _options(query: str) -> dict[str, str]:
    options: dict[str, str] = {}
    hosts, settings = [], []
    for option in filter(None, query.split("&")):
        name, _, value = map(unquote, option.partition("="))
        if name == "ssl":
            options["sslmode"] = _SSL_MODES.get(value.lower(), value)
        elif name == "host":  # SQLAlchemy repeats it, each with its port.
            hosts += [_HOST_AND_PORT.fullmatch(each) for each in value.split(",")]
        elif name == "options":  # Python's urlencode spells a space as +.
            settings.append(unquote(option.partition("=")[2].replace("+", " ")))
        elif name in ("schema", "currentSchema"):
            if value != "public":  # Prisma always gives that, and a pooler would refuse it.
                quoted = '"{}"'.format(value.replace('"', '""'))
                settings.append("-csearch_path=" + re.sub(r"[\\ ]", r"\\\g<0>", quoted))
        elif name not in _NOT_FOR_LIBPQ:
            options[name] = value
    if found := [host for host in hosts if host]:
        options["host"] = ",".join(host[1] for host in found)
        if any(host[2] for host in found):
            options["port"] = ",".join(host[2] or "" for host in found)
    return options | ({"options": " ".join(settings)} if settings else {})
