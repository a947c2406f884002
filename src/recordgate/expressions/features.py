"""The features of a run of records, as checks see them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Protocol

import numpy as np

from recordgate.codecs import Undecodable, decode
from recordgate.expressions.columns import Column, FeatureColumns, Pool, Run
from recordgate.expressions.lists import Array, Lists, Mask, either, offsets_of
from recordgate.expressions.strings import Strings
from recordgate.kinds import KIND_OF, KINDS

_KIND_NAMES = Strings.of([(kind or "").encode() for kind in KINDS])
_MOST_DECODED = 1 << 21  # Elements of tensors in one evaluation, unless one record has more.


class Rule(Protocol):
    """What checks need to know of a feature's rule. contract/model.py has the whole rule."""

    @property
    def name(self) -> str: ...
    @property
    def optional(self) -> bool: ...
    @property
    def min_length(self) -> int: ...
    @property
    def max_length(self) -> int | None: ...
    @property
    def encoding(self) -> str | None: ...
    @property
    def dtype(self) -> str | None: ...
    @property
    def is_unsigned(self) -> bool: ...
    @property
    def is_tensor(self) -> bool: ...


class Contract(Protocol):
    @property
    def features(self) -> Mapping[str, Rule]: ...
    @property
    def feature_lists(self) -> Mapping[str, Rule]: ...


class Feature:
    """A record's row is its position in the run. The first column that holds it counts."""

    def __init__(
        self, name: str, rule: Rule | None, is_list: bool, found: list[FeatureColumns], broken: Mask
    ) -> None:
        self.name, self.rule, self._found = name, rule, found
        columns = [column for part in found for column in part.columns]
        self._rows, self._broken, self._all_columns = len(broken), broken, columns
        # A key with no kind is an absent feature, or the empty list of one that is required.
        keeps_kindless = is_list or (rule is not None and not rule.optional)
        self._columns = [column for column in columns if column.type or keeps_kindless]
        self._is_single = bool(rule and not is_list and rule.min_length == rule.max_length == 1)

    def _held(self, columns: Iterable[Column]) -> Mask:
        held = np.zeros(self._rows, bool)
        for column in columns:
            held |= column.held
        return held

    @cached_property
    def has_key(self) -> Mask:
        return self._held(self._all_columns)

    @cached_property
    def present(self) -> Mask:
        return self._held(self._columns)

    @cached_property
    def readable(self) -> Mask:
        return self.present & ~self._broken

    @cached_property
    def _unreadable(self) -> Mask | None:
        return None if self.readable.all() else ~self.readable

    def lacking(self, is_read: bool) -> Mask | None:
        """The records that cannot give its values, or if they are not read, its length."""
        return self._unreadable if is_read else None

    @cached_property
    def lengths(self) -> Array:
        lengths = np.zeros(self._rows, np.int64)
        for column in reversed(self._columns):
            np.copyto(lengths, np.diff(column.offsets), where=column.held)
        return lengths

    @cached_property
    def inner_lengths(self) -> Lists:
        """The lengths of each record's innermost lists, or steps. A flat list has just its own."""
        pool, starts, counts = self.lengths, np.arange(self._rows), np.ones(self._rows, np.int64)
        for part in self._found:
            rows, lists = part.nested.T
            starts[rows], counts[rows] = len(pool) + offsets_of(lists)[:-1], lists
            pool = np.concatenate([pool, part.inner_lengths])
        return Lists(pool).runs(starts, counts)

    @cached_property
    def kinds(self) -> Lists:
        kinds = np.zeros(self._rows, np.int64)
        for column in reversed(self._columns):
            kinds[column.held] = KINDS.index(KIND_OF.get(column.type))
        return Lists(kinds, strings=_KIND_NAMES)

    @cached_property
    def groups(self) -> Array | None:
        """A number for each record. Those with one number can be evaluated together."""
        held = [column.held for column in self._columns]
        types = np.argmax(held, axis=0) if len(held) > 1 else None
        if self._misshapen is None:
            return types
        return self._misshapen if types is None else 2 * types + self._misshapen

    @cached_property
    def _misshapen(self) -> Mask | None:
        """Where a feature of `length: 1` has another length. There it is a list like any other."""
        if not self._is_single:
            return None
        odd = either(
            *(column.offsets[1:] - column.offsets[:-1] != column.held for column in self._columns)
        )
        return odd if odd is not None and odd.any() else None

    def values(self, rows: Array) -> Lists:
        """`rows` are ascending, readable and of one group."""
        stored = self._stored(rows)
        is_single = self._is_single and (self._misshapen is None or not self._misshapen[rows[0]])
        return Lists(stored.values, strings=stored.strings) if is_single else stored

    def _stored(self, rows: Array) -> Lists:
        column = next(column for column in self._columns if column.held[rows[0]])
        values, strings = column.values, None
        if column.type == "bytes":
            values, strings = np.arange(column.offsets[-1]), Strings(values, column.string_ends)
        elif column.type == "int64" and self.rule and self.rule.is_unsigned:
            values = values.view(np.uint64)
        whole = Lists(values, column.offsets, strings=strings)
        stored = whole if len(rows) == self._rows else whole.of_records(rows)
        stored.values = _widened(stored.values)
        return stored


def _widened(numbers: Array) -> Array:
    """As one of the types that Lists holds."""
    if numbers.dtype.kind == "f":
        return numbers.astype(np.float64 if numbers.itemsize == 8 else np.float32, copy=False)
    is_wide = numbers.dtype == np.uint64 and len(numbers) and numbers.max() >= np.uint64(1 << 63)
    return numbers.astype(object if is_wide else np.int64, copy=False)


class TensorFeature(Feature):
    """A RAW or TENSOR_PROTO feature, which stands for its decoded elements."""

    def __init__(
        self, rule: Rule, is_list: bool, found: list[FeatureColumns], broken: Mask, max_pixels: int
    ) -> None:
        super().__init__(rule.name, rule, is_list, found, broken)
        self._decoding = str(rule.encoding), rule.dtype, max_pixels

    @cached_property
    def _tensors(self) -> dict[int, list[Array]]:
        """By row, for those that decode. Most are views of the stored bytes, or of one value."""
        how = self._decoding
        tensors: dict[int, list[Array]] = {}
        for column in self._columns:
            strings, offsets = Strings(column.values, column.string_ends), column.offsets.tolist()
            for row in np.flatnonzero(column.held & ~self._broken).tolist():
                stored = range(offsets[row], offsets[row + 1])
                if column.type == "bytes" or not stored:
                    with suppress(Undecodable):
                        tensors[row] = [decode(strings.item(i), *how) for i in stored]
        return tensors

    @cached_property
    def readable(self) -> Mask:
        readable = np.zeros(self._rows, bool)
        readable[list(self._tensors)] = True
        return readable

    def lacking(self, is_read: bool) -> Mask | None:
        return self._unreadable if is_read else self.present & ~self.readable

    @cached_property
    def lengths(self) -> Array:
        lengths = np.zeros(self._rows, np.int64)
        lengths[list(self._tensors)] = [sum(t.size for t in ts) for ts in self._tensors.values()]
        return lengths

    @cached_property
    def groups(self) -> Array:
        numbers: dict[object, int] = {}
        groups = np.zeros(self._rows, np.int64)
        parts = ((np.cumsum(self.lengths) - self.lengths) // _MOST_DECODED).tolist()
        for row, tensors in self._tensors.items():
            group = parts[row], frozenset(tensor.dtype for tensor in tensors)
            groups[row] = numbers.setdefault(group, len(numbers))
        return groups

    def values(self, rows: Array) -> Lists:
        tensors = [tensor.reshape(-1) for row in rows.tolist() for tensor in self._tensors[row]]
        offsets, dtypes = offsets_of(self.lengths[rows]), {tensor.dtype for tensor in tensors}
        if len(dtypes) != 1 or tensors[0].dtype.kind == "c":
            return Lists(np.zeros(offsets[-1], np.int64), offsets, np.ones(offsets[-1], bool))
        joined = np.concatenate(tensors)
        if joined.dtype == object:
            return Lists(np.arange(len(joined)), offsets, strings=Strings.of(joined.tolist()))
        return Lists(_widened(joined), offsets)


class Features:
    """`broken` has, by name, the indexes of the records in which a rule found it unreadable."""

    def __init__(
        self, run: Run, contract: Contract, broken: Mapping[str, list[int]], max_pixels: int
    ) -> None:
        self.rows = len(run.indexes)
        self.every_row = np.arange(self.rows)
        self._run, self._contract, self._broken = run, contract, broken
        self._max_pixels = max_pixels
        self._made: dict[str, Feature] = {}
        # The rows that meet a condition, by its text and the name of its `it`.
        self.meeting: dict[tuple[str, str | None], Array] = {}

    def __getitem__(self, name: str) -> Feature:
        if name not in self._made:
            self._made[name] = self._make(name)
        return self._made[name]

    def of_pool(self, pool: Pool, name: str, is_list: bool) -> "Features":
        """The pool's rows as records, each of which has the one feature `name`."""
        indexes, features = self._run.indexes[pool.records], {(name, is_list): pool.found}
        run = self._run._replace(indexes=indexes, features=features)
        return Features(run, self._contract, {}, self._max_pixels)

    def _make(self, name: str) -> Feature:
        is_list = name not in self._contract.features and name in self._contract.feature_lists
        rule = (self._contract.feature_lists if is_list else self._contract.features).get(name)
        parts: list[FeatureColumns] = []
        broken = np.zeros(self.rows, bool)
        for form in (is_list,) if rule else (False, True):  # An unlisted name may be either.
            if found := self._run.features.get((name, form)):
                parts.append(found)
                broken[found.broken] = True
        if name in self._broken:
            broken |= np.isin(self._run.indexes, self._broken[name])
        if rule and rule.is_tensor:
            return TensorFeature(rule, is_list, parts, broken, self._max_pixels)
        return Feature(name, rule, is_list, parts, broken)


def in_groups(rows: Array, features: Sequence[Feature]) -> Iterator[Array | slice]:
    """Parts the rows so that, in each part, each feature's values have one type and layout.

    Each part is an index into `rows`.
    """
    numbers = None
    for groups in (feature.groups[rows] for feature in features if feature.groups is not None):
        pairs = groups if numbers is None else numbers * (int(groups.max()) + 1) + groups
        numbers = np.unique(pairs, return_inverse=True)[1]
    if numbers is None:
        yield slice(None)
    else:
        yield from (numbers == number for number in range(numbers.max() + 1))
