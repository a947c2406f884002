"""Checks rows, and gives those that pass the types and the layout of the output."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from recordgate.conversion.casting import Caster, DType, stored_type
from recordgate.conversion.options import Columns, Options
from recordgate.conversion.values import BadCell, Row, Survey, Value
from recordgate.errors import RecordgateError
from recordgate.report import wording
from recordgate.report.codes import WARNING
from recordgate.report.tally import MAX_SAMPLES, Tally
from recordgate.report.values import Sample
from recordgate.report.words import plural, quote, sample_line

# Up to this many elements, a sparse value goes into an Example dense, which is simpler to parse.
WIDEST_EXPANDED = 4096
_LARGEST_RECORDIO = (1 << 29) - 1
_ABSENT = BadCell("missing-feature", "the feature is absent")
_FIX_SOURCE = "Fix these rows in the source, or leave them out of it."
_NAN_POLICY = "Both formats allow these, and they are written as they are."


class _First(NamedTuple):
    """A column's first value. A reader has one schema, so nothing is written unless all agree."""

    dtype: DType
    shape: tuple[int, ...]
    sparse: bool


# A value's type, and its shape if the output needs one shape throughout.
_Form = tuple[DType, tuple[int, ...]]


def _type_name(dtype: DType) -> str:
    return "bytes" if dtype.hasobject else dtype.name


class Converter:
    """With no `columns`, rows are records that passed validation, and keep every feature."""

    def __init__(
        self, options: Options, columns: Columns | None, survey: Survey, tally: Tally
    ) -> None:
        self.caster = Caster()
        self.failed = False
        self.count = 0
        self._options, self._columns, self._survey, self._tally = options, columns, survey, tally
        self._first: dict[str, _First] = {}
        self._forms: dict[str, Counter[_Form]] = defaultdict(Counter)  # By column.
        self._places: dict[tuple[str, _Form], list[Sample]] = defaultdict(list)
        self._renamed: dict[str | None, str] = {}
        self._all_zero = 0
        self._max_bytes = options.max_record_bytes
        if options.to == "recordio":
            assert columns
            self._renamed = {columns.features: "features/values", columns.label: "label/values"}
            self._max_bytes = min(self._max_bytes, _LARGEST_RECORDIO)

    def convert(self, rows: Iterable[Row]) -> Iterator[dict[str, Value]]:
        """Once a row has failed, the rest are only checked, so that the counts are exact."""
        names = self._columns.names if self._columns else []
        for row in rows:
            self.count += 1
            for name in names or row.cells:
                cell = row.cells.get(name, _ABSENT)
                if isinstance(cell, BadCell):
                    self._fail(cell.code, name, row, cell.detail)
                elif names:
                    self._check(name, cell, row)
            if not self.failed:
                yield {
                    self._renamed.get(name, name): self._convert(name, cell, row)
                    for name, cell in row.cells.items()
                    if isinstance(cell, Value)
                }
        for name, forms in self._forms.items():
            self._report_odd_forms(name, forms)

    def _stored_type(self, value: Value) -> DType:
        return stored_type(value.values.dtype, self._options.to, self._options.dtype)

    def _first_of(self, name: str, value: Value) -> _First:
        if name not in self._first:
            sparse = value.keys is not None or name in self._survey.sparse
            if self._options.storage and self._columns and name == self._columns.features:
                sparse = self._options.storage == "sparse"
            elif self._options.to == "tfrecord":
                sparse &= math.prod(value.shape) > WIDEST_EXPANDED
            if value.values.dtype.hasobject and (sparse or self._options.dtype):
                raise RecordgateError(
                    f"{quote(name)} holds strings: it takes no --storage or --dtype"
                )
            if value.values.dtype.hasobject and value.shape[1:] and self._options.to == "recordio":
                raise RecordgateError(
                    f"{quote(name)} is a matrix of strings, which no Record holds"
                )
            self._first[name] = _First(self._stored_type(value), value.shape, sparse)
        return self._first[name]

    def _check(self, name: str, cell: Value, row: Row) -> None:
        self._first_of(name, cell)
        fixed = self._options.to == "recordio" or name in self._survey.fixed
        forms, form = self._forms[name], (self._stored_type(cell), cell.shape if fixed else ())
        forms[form] += 1
        if forms[form] <= MAX_SAMPLES:
            self._places[name, form].append(row.sample())
        self.failed |= len(forms) > 1
        if cell.values.dtype.kind == "f":
            finite = np.isfinite(cell.values)
            if np.count_nonzero(finite) < len(finite):
                at = finite.argmin()
                place = at if cell.keys is None else cell.keys[at]
                sample = row.sample(f"value {place} is {wording.number(float(cell.values[at]))}")
                self._tally.add("non-finite", name, sample, severity=WARNING, hint=_NAN_POLICY)

    def _report_odd_forms(self, name: str, forms: Counter[_Form]) -> None:
        """Blames the rows that are unlike most, wherever they stand."""
        ((usual_type, usual_shape), _), *others = forms.most_common()
        for (dtype, shape), count in others:
            if dtype != usual_type:
                code, here, usual = (
                    "wrong-kind",
                    f"{_type_name(dtype)} here",
                    _type_name(usual_type),
                )
            else:
                code = "wrong-length" if len(shape) == len(usual_shape) == 1 else "wrong-shape"
                here, usual = f"the shape is {list(shape)}", str(list(usual_shape))
            detail = f"{here}, and {usual} in most rows"
            samples = (replace(at, detail=detail) for at in self._places[name, (dtype, shape)])
            self._tally.add(code, name, *samples, count=count, hint=_FIX_SOURCE)

    def _fail(self, code: str, name: str, row: Row, detail: str) -> None:
        self.failed = True
        samples = [row.sample(detail)] if self._tally.count(code, name) < MAX_SAMPLES else []
        self._tally.add(code, name, *samples, hint=_FIX_SOURCE)

    def _convert(self, name: str, value: Value, row: Row) -> Value:
        values = self.caster.cast(value.values, self._stored_type(value), name, row)
        sparse, keys = self._first_of(name, value).sparse, value.keys
        if sparse and keys is None:
            keys = np.flatnonzero(values)
            values = values[keys]
        elif not sparse and keys is not None:
            size = math.prod(value.shape)
            if size * values.itemsize > self._max_bytes:
                detail = (
                    f"{name} has {size:,} elements, too many for a dense record of at most "
                    f"{self._max_bytes:,} bytes; give --storage sparse"
                )
                raise RecordgateError(sample_line(row.sample(detail)))
            expanded = np.zeros(size, values.dtype)
            expanded[keys] = values
            values, keys = expanded, None
        self._all_zero += sparse and not len(values)
        return Value(values, value.shape, keys)

    def notes(self) -> list[str]:
        """What a reader of the output needs to know."""
        notes = []
        for name, (dtype, shape, sparse) in sorted(self._first.items()):
            if self._options.to == "tfrecord" and sparse:
                notes.append(
                    f"{name} is sparse, of shape {list(shape)}: parse it with "
                    f"tf.io.SparseFeature, whose index_key is {name}/indices."
                )
            elif self._options.to == "recordio" and dtype.hasobject:
                notes.append(f"{name} holds strings. That is valid, but ml-io cannot read it.")
        if self._options.to == "recordio" and self._all_zero:
            notes.append(
                f"{plural(self._all_zero, 'record')} with an all-zero sparse value. That is valid, "
                "but some versions of the XGBoost container cannot read it; see --storage dense."
            )
        return notes
