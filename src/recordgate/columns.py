"""Chosen features of a batch's records, as numpy arrays over the scanner's own memory."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recordgate import _native


class Column(NamedTuple):
    """The values of one feature that are stored as one type, over a run of records.

    Record `i` of the run has the values from `offsets[i]` up to `offsets[i + 1]`. A feature list's
    steps are joined, and a sparse tensor gives the values that it stores. As in Arrow, string `j`
    is the bytes of `values` from `string_ends[j]` up to `string_ends[j + 1]`.
    """

    type: str  # "bytes", "int64", "float32" or "float64"; empty for a list with no kind.
    values: NDArray[Any]
    string_ends: NDArray[np.int64]
    offsets: NDArray[np.int64]
    held: NDArray[np.bool_]  # Whether each record has the feature as this type.

    def records_of(self, positions: NDArray[np.int64]) -> NDArray[np.int64]:
        """The record of the run that each of these values belongs to."""
        return np.searchsorted(self.offsets, positions, side="right") - 1


def take_columns(gatherer: _native.ColumnGatherer) -> tuple[NDArray[np.int64], list[list[Column]]]:
    """The index of each record gathered since the last call, and each feature's columns.

    A feature has a column for each type that it is stored as, so good data gives one.
    """
    indexes, features = gatherer.take()
    columns = [[_column(type, *parts) for type, parts in by_type.items()] for by_type in features]
    return np.frombuffer(indexes, np.int64), columns


def _column(type: str, values: Any, string_ends: Any, offsets: Any, held: Any) -> Column:
    return Column(
        type,
        np.frombuffer(values, np.uint8 if type in ("", "bytes") else type),
        np.frombuffer(string_ends, np.int64),
        np.frombuffer(offsets, np.int64),
        np.frombuffer(held, np.bool_),
    )
