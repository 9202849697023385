"""A whole store as text, and back, with the database's own means and none of Leveret's."""

import sqlite3
import subprocess
from contextlib import closing

import psycopg
import pymongo
from bson import json_util

from tests.support.programs import find_program

FILES = {"sqlite": "sqlite.sql", "postgresql": "postgres.sql", "mongodb": "mongodb.json"}


def file_for(url):
    return FILES[url.partition(":")[0]]


def dump(url):
    if url.startswith("sqlite"):
        with _sqlite(url) as connection:
            return "\n".join([*connection.iterdump(), ""])
    if url.startswith("postgresql"):
        program = find_program("postgres").resolve().with_name("pg_dump")
        text = subprocess.check_output([program, "--inserts", "--no-owner", url], text=True)
        # Without its comments, and its commands to psql.
        lines = [line for line in text.splitlines() if line and not line.startswith(("--", "\\"))]
        return "\n".join([*lines, ""])
    with pymongo.MongoClient(url) as client:
        database = client.get_database()
        collections = {
            name: {
                "options": database[name].options(),
                "indexes": list(database[name].list_indexes()),
                "documents": list(database[name].find()),
            }
            for name in sorted(database.list_collection_names())
        }
    return json_util.dumps(collections, json_options=json_util.CANONICAL_JSON_OPTIONS) + "\n"


def restore(url, text):
    if url.startswith("sqlite"):
        with _sqlite(url) as connection:
            connection.executescript(text)
    elif url.startswith("postgresql"):
        with psycopg.connect(url) as connection:
            connection.execute(text)
    else:
        with pymongo.MongoClient(url) as client:
            database = client.get_database()
            for name, saved in json_util.loads(text).items():
                database.create_collection(name, **saved["options"])
                database.command("createIndexes", name, indexes=saved["indexes"])
                if saved["documents"]:
                    database[name].insert_many(saved["documents"])


def _sqlite(url):
    return closing(sqlite3.connect(url.removeprefix("sqlite:///")))
