"""Sorts more rows than fit in memory."""

import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from recordgate.errors import RecordgateError

Row = tuple[Any, ...]  # Of integers, text and bytes.


class Sorter:
    def __init__(self, database: sqlite3.Connection, width: int) -> None:
        self._database, self._width = database, width
        self._columns = ", ".join(f"c{number}" for number in range(width))
        database.execute(f"CREATE TABLE items ({self._columns})")

    def add(self, rows: Sequence[Row]) -> None:
        slots = ", ".join("?" * self._width)
        self._database.executemany(f"INSERT INTO items VALUES ({slots})", rows)

    def rows(self) -> Iterator[Row]:
        return self._database.execute(f"SELECT * FROM items ORDER BY {self._columns}")


@contextmanager
def sorter(width: int) -> Iterator[Sorter]:
    """For rows of `width` columns. SQLite keeps them in temporary files that have no names."""
    # A generator that stops early may be closed by another thread.
    database = sqlite3.connect("", check_same_thread=False)
    try:
        yield Sorter(database, width)
    except sqlite3.OperationalError as error:
        where = f"{tempfile.gettempdir()} (see TMPDIR)"
        raise RecordgateError(f"cannot write a temporary file in {where}: {error}") from error
    finally:
        database.close()
