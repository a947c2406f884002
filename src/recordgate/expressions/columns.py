"""Chosen features of a batch's records, as numpy arrays over the scanner's own memory."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recordgate import _native

if TYPE_CHECKING:
    from recordgate._native import _Place


class Column(NamedTuple):
    """The values of one feature that are stored as one type, over a run of records.

    Record `i` of the run has the values from `offsets[i]` up to `offsets[i + 1]`. A feature list's
    steps are joined, and a sparse tensor has its zeros filled in. As in Arrow, string `j`
    is the bytes of `values` from `string_ends[j]` up to `string_ends[j + 1]`.
    """

    type: str  # "bytes", "int64", "uint64", "float32" or "float64"; empty if it has no kind.
    values: NDArray[Any]
    string_ends: NDArray[np.int64]
    offsets: NDArray[np.int64]
    held: NDArray[np.bool_]  # Whether each record has the feature as this type.

    def records_of(self, positions: NDArray[np.int64]) -> NDArray[np.int64]:
        """The record of the run that each of these values belongs to."""
        return np.searchsorted(self.offsets, positions, side="right") - 1


class FeatureColumns(NamedTuple):
    columns: list[Column]  # One for each type that it is stored as, so good data has one.
    broken: list[int]  # The records of the run in which it breaks one of the scanner's rules.
    nested: NDArray[np.int64]  # Pairs: a record that has inner lists or steps, and how many.
    inner_lengths: NDArray[np.int64]  # The lengths of all of those.


class Run(NamedTuple):
    """Some records of a shard, in order."""

    indexes: NDArray[np.int64]  # Of each record, in its shard.
    features: dict[tuple[str, bool], FeatureColumns]  # By name, and whether it is a feature list.
    place: Callable[[int], "_Place"]


def take_columns(gatherer: _native.ColumnGatherer) -> Run:
    """The records gathered since the last call, with each wanted feature that one of them has."""
    gathered, taken = gatherer.take()
    indexes, features = np.frombuffer(gathered.indexes, np.int64), {}
    # The scanner leaves these out where every record holds one value.
    one_each: dict[str, Any] = {
        "offsets": np.arange(len(indexes) + 1),
        "held": np.ones(len(indexes), bool),
    }
    for name, is_list, types, broken, nested, lengths in taken:
        columns = [_column(type, *parts) for type, parts in types.items()]
        columns = [
            column if len(column.held) else column._replace(**one_each) for column in columns
        ]
        features[name, is_list] = FeatureColumns(
            columns,
            broken,
            np.frombuffer(nested, np.int64).reshape(-1, 2),
            np.frombuffer(lengths, np.int64),
        )
    return Run(indexes, features, gathered.place)


def _column(type: str, values: Any, string_ends: Any, offsets: Any, held: Any) -> Column:
    return Column(
        type,
        np.frombuffer(values, np.uint8 if type in ("", "bytes") else type),
        np.frombuffer(string_ends, np.int64),
        np.frombuffer(offsets, np.int64),
        np.frombuffer(held, np.bool_),
    )
