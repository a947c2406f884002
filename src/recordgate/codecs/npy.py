"""The header of numpy's file format."""

from tokenize import TokenError
from typing import IO, Any

import numpy as np

_FORMAT: Any = np.lib.format  # Only some versions of numpy give it types.
_LONGEST_HEADER = 10_000  # numpy refuses a longer one too, but only after reading it.


class _Capped:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def read(self, size: int) -> bytes:
        if size > _LONGEST_HEADER:
            raise ValueError(f"the header declares {size:,} bytes")
        return self._file.read(size)


def read_header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """The shape, whether the values are column-major, and their type. Raises ValueError."""
    try:
        old = _FORMAT.read_magic(file) == (1, 0)
        read = _FORMAT.read_array_header_1_0 if old else _FORMAT.read_array_header_2_0
        shape, fortran, dtype = read(_Capped(file))
    # The header is a Python literal, so these come from Python's parser.
    except (TypeError, IndexError, SyntaxError, TokenError, RecursionError, MemoryError) as error:
        raise ValueError("the header does not parse") from error
    return shape, fortran, dtype
