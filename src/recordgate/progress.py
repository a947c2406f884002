"""How far a job has come."""

from typing import NamedTuple


class Progress(NamedTuple):
    """Bytes of input just read, and bytes newly known to need reading.

    Long stages yield one several times a second: it is also where Ctrl-C takes effect.
    """

    done: int = 0
    expected: int = 0
