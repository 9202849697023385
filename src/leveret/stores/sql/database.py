"""What the shared logic needs of a SQL database: transactions that run named statements."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from importlib.resources import files
from typing import Any, NamedTuple, TypeVar

from leveret.core.errors import SchemaError
from leveret.core.records import Hint
from leveret.core.settings import Settings

T = TypeVar("T")
Row = Any  # a tuple of whatever its statement selects

# A caller's open transaction may be the very thing that a migration waits for.
_PATIENCE_BESIDE_A_CALLER = 2.0
CREATE_LEDGER = (
    "CREATE TABLE IF NOT EXISTS leveret_migrations (version integer PRIMARY KEY, name text);\n"
)


class Session(ABC):
    """One transaction."""

    borrowed = False  # it is the caller's, and may stay open for long

    def __init__(self) -> None:
        self.hints: set[Hint] = set()  # sent with the commit

    @abstractmethod
    def run(self, name: str, /, **values: Any) -> list[Row]: ...

    def send(self, name: str, /, **values: Any) -> None:
        """Run a statement whose rows nobody needs. It may travel with the next."""
        self.run(name, **values)

    def finish(self, name: str, /, **values: Any) -> list[Row]:
        """Run the last statement. The commit may travel with it."""
        return self.run(name, **values)

    def column(self, name: str, /, **values: Any) -> list[Any]:
        return [row[0] for row in self.run(name, **values)]


class Migration(NamedTuple):
    version: int
    name: str
    script: str


class Database(ABC):
    description: str
    package: str  # holds the dialect's statements and migrations

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._schema_is_current = False

    @abstractmethod
    def atomically(self, work: Callable[[Session], T], *, by_index: bool = True) -> T:
        """Run `work` in a transaction; again, if the database undid it to end a deadlock.

        `by_index` keeps the planner to index lookups, whatever its statistics say.
        """

    @abstractmethod
    def joining(self, connection: Any, work: Callable[[Session], T]) -> T:
        """Run `work`, all or nothing, in the transaction of the caller's connection."""

    @abstractmethod
    def read(self, name: str, /, *, by_index: bool = True, **values: Any) -> list[Row]:
        """Run one statement that writes nothing."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def applied_versions(self) -> Collection[int]: ...

    @abstractmethod
    def _migrate(self, patience: float) -> list[Migration] | None:
        """Apply what is missing under a lock; None if the wait for it ran out."""

    def write(self, name: str, /, *hints: Hint, **values: Any) -> list[Row]:
        def work(session: Session) -> list[Row]:
            session.hints.update(hints)
            return session.finish(name, **values)

        return self.atomically(work)

    def migrations(self) -> list[Migration]:
        found = []
        for file in (files(self.package) / "migrations").iterdir():
            name = file.name.removesuffix(".sql")
            version = int(name.partition("_")[0])
            record = f"INSERT INTO leveret_migrations VALUES ({version}, '{name}');"  # noqa: S608
            found.append(Migration(version, name, f"{file.read_text('utf-8')}\n{record}\n"))
        return sorted(found)

    def migration_script(self) -> str:
        steps = [f"BEGIN;\n\n{migration.script}\nCOMMIT;\n" for migration in self.migrations()]
        return "\n".join([CREATE_LEDGER, *steps])

    def missing(self, applied: Collection[int]) -> list[Migration]:
        known = self.migrations()
        if max(applied, default=0) > known[-1].version:
            raise SchemaError(
                f"{self.description} has schema version {max(applied)}, and this Leveret knows "
                f"only up to {known[-1].version}. Upgrade Leveret."
            )
        return [migration for migration in known if migration.version not in applied]

    def migrate(self, patience: float | None = None) -> list[str]:
        applied = self._migrate(patience or self.settings.db_timeout)
        if applied is None:
            raise SchemaError(
                f"{self.description} needs migrating, which would have to wait for an open "
                "transaction. Run `leveret migrate` first."
            )
        return [migration.name for migration in applied]

    def require_schema(self, *, beside_a_caller: bool = False) -> None:
        if self._schema_is_current:
            return
        if self.missing(self.applied_versions()):
            if not self.settings.auto_migrate:
                raise SchemaError(
                    f"{self.description} needs migrating, and LEVERET_AUTO_MIGRATE is off. "
                    "Run `leveret migrate`."
                )
            self.migrate(_PATIENCE_BESIDE_A_CALLER if beside_a_caller else None)
        self._schema_is_current = True
