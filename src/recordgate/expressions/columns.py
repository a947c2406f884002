"""Chosen features of a batch's records, as numpy arrays over the scanner's own memory."""

from collections.abc import Callable, Iterator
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


class Pool(NamedTuple):
    """Many features as one, which has a row for each of them that a record holds."""

    found: FeatureColumns
    records: NDArray[np.uint32]  # Of each row, its record's row in the run.
    keys: NDArray[np.uint32]  # Of each row, its feature's key in the gatherer.

    def by_feature(
        self, rows: NDArray[np.int64], name_of: Callable[[int], str]
    ) -> Iterator[tuple[str, NDArray[np.int64]]]:
        """These rows by the names of their features, with one row for a record at most."""
        names = self.keys[rows] >> 1  # A feature and a feature list of one name differ in that bit.
        _, firsts = np.unique(names.astype(np.int64) << 32 | self.records[rows], return_index=True)
        for part in np.split(rows[firsts], np.flatnonzero(np.diff(names[firsts])) + 1):
            if len(part):
                yield name_of(int(self.keys[part[0]])), part


class Run(NamedTuple):
    """Some records of a shard, in order."""

    indexes: NDArray[np.int64]  # Of each record, in its shard.
    features: dict[tuple[str, bool], FeatureColumns]  # By name, and whether it is a feature list.
    place: Callable[[int], "_Place"]
    pools: dict[int, Pool]


def take_columns(gatherer: _native.ColumnGatherer) -> Run:
    """The records gathered since the last call, with each wanted feature that one of them has."""
    gathered, features, pools = gatherer.take()
    run = Run(np.frombuffer(gathered.indexes, np.int64), {}, gathered.place, {})
    one_each = _one_each(len(run.indexes))
    for name, is_list, parts in features:
        run.features[name, is_list] = _feature_columns(one_each, *parts)
    for number, members, parts in pools:
        records, keys = np.frombuffer(members, np.uint32).reshape(-1, 2).T
        run.pools[number] = Pool(_feature_columns(_one_each(len(keys)), *parts), records, keys)
    return run


def _one_each(rows: int) -> dict[str, Any]:
    """The scanner leaves these out where every row holds one value."""
    return {"offsets": np.arange(rows + 1), "held": np.ones(rows, bool)}


def _feature_columns(
    one_each: dict[str, Any], types: dict[str, Any], broken: list[int], nested: Any, lengths: Any
) -> FeatureColumns:
    columns = (_column(type, *parts) for type, parts in types.items())
    return FeatureColumns(
        [column if len(column.held) else column._replace(**one_each) for column in columns],
        broken,
        np.frombuffer(nested, np.int64).reshape(-1, 2),
        np.frombuffer(lengths, np.int64),
    )


def _column(type: str, values: Any, string_ends: Any, offsets: Any, held: Any) -> Column:
    return Column(
        type,
        np.frombuffer(values, np.uint8 if type in ("", "bytes") else type),
        np.frombuffer(string_ends, np.int64),
        np.frombuffer(offsets, np.int64),
        np.frombuffer(held, np.bool_),
    )
