"""The databases under comparison: emptied between examples, and all on one clock."""

import sqlite3

import psycopg
import pymongo


class Clock:
    """Stands in for the `time` module. It moves only when told to, so load changes no result."""

    START = 1_000_000.0

    def __init__(self):
        self.now = self.START

    def time(self):
        return self.now

    monotonic = thread_time = time


class Database:
    """Made once its schema is in place. What the migrations themselves stored is kept."""

    def __init__(self, url):
        self.url = url
        self.connection = self.connect()
        self._kept = {table for table in self.tables() if self.has_rows(table)}

    def empty(self):
        for table in set(self.tables()) - self._kept:
            self.delete_rows(table)

    def has_rows(self, table):
        return bool(self.connection.execute(f"SELECT 1 FROM {table}").fetchall())

    def delete_rows(self, table):
        self.connection.execute(f"DELETE FROM {table}")

    def set_time(self, now):
        """Only for a store that reads the time in its server."""

    def close(self):
        self.connection.close()


class Sqlite(Database):
    def connect(self):
        return sqlite3.connect(self.url.removeprefix("sqlite:///"), isolation_level=None)

    def tables(self):
        found = self.connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        return [name for (name,) in found]


class Postgres(Database):
    def connect(self):
        connection = psycopg.connect(self.url, autocommit=True)
        # With pg_catalog last in the path, these functions hide the built-in ones.
        connection.execute(
            f"ALTER DATABASE {connection.info.dbname} SET search_path = public, pg_catalog; "
            "CREATE SEQUENCE test_clock"
        )
        for name in ("now", "statement_timestamp", "transaction_timestamp", "clock_timestamp"):
            connection.execute(
                f"CREATE FUNCTION public.{name}() RETURNS timestamptz STABLE LANGUAGE plpgsql "
                "AS $$ BEGIN RETURN to_timestamp(pg_sequence_last_value('test_clock')); END $$"
            )
        return connection

    def tables(self):
        query = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
        return [name for (name,) in self.connection.execute(query)]

    def set_time(self, now):
        self.connection.execute("SELECT setval('test_clock', %s)", [int(now)])


class Mongodb(Database):
    def connect(self):
        return pymongo.MongoClient(self.url)

    def tables(self):
        return self.connection.get_database().list_collection_names()

    def has_rows(self, table):
        return self.connection.get_database()[table].find_one() is not None

    def delete_rows(self, table):
        self.connection.get_database()[table].delete_many({})


KINDS = {"sqlite": Sqlite, "postgres": Postgres, "mongodb": Mongodb}
