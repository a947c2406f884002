"""Checks rows, and gives those that pass the types and the layout of the output."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from recordgate.conversion.blocks import Block, Cells, Tensors
from recordgate.conversion.casting import Caster, DType, stored_type
from recordgate.conversion.options import Columns, Options
from recordgate.conversion.values import Survey
from recordgate.errors import RecordgateError
from recordgate.expressions.lists import offsets_of
from recordgate.report import wording
from recordgate.report.codes import WARNING
from recordgate.report.tally import MAX_SAMPLES, Tally
from recordgate.report.values import Sample
from recordgate.report.words import plural, quote, sample_line

# Up to this many elements, a sparse value goes into an Example dense, which is simpler to parse.
WIDEST_EXPANDED = 4096
_LARGEST_RECORDIO = (1 << 29) - 1
_MOST_EXPANDED = 1 << 19  # Elements of sparse values that are made dense at a time.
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


def _rows_by_shape(tensors: Tensors) -> dict[tuple[int, ...], Any]:
    if (tensors.shapes == tensors.shapes[0]).all():
        return {tuple(tensors.shapes[0].tolist()): tensors.rows}
    found = defaultdict(list)
    for row, shape in zip(tensors.rows.tolist(), tensors.shapes.tolist(), strict=True):
        found[tuple(shape)].append(row)
    return found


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

    def convert(self, blocks: Iterable[Block]) -> Iterator[Block]:
        """Once a row has failed, the rest are only checked, so that the counts are exact."""
        for block in blocks:
            self.count += len(block.records)
            for name, cells in block.columns.items():
                for row, cell in cells.bad:
                    self._fail(cell.code, name, block.sample(row, cell.detail))
                for tensors in cells.tensors if self._columns else ():
                    self._check(name, tensors, block)
            for part in () if self.failed else self._parts(block):
                columns = {
                    self._renamed.get(name, name): Cells(
                        cells.height, [self._convert(name, own, part) for own in cells.tensors], []
                    )
                    for name, cells in part.columns.items()
                }
                yield part._replace(columns=columns)
        for name, forms in self._forms.items():
            self._report_odd_forms(name, forms)

    def _parts(self, block: Block) -> Iterator[Block]:
        """The block, cut so that making its sparse values dense takes little memory."""
        elements = np.zeros(len(block.records))
        for name, cells in block.columns.items():
            for own in cells.tensors:
                if not self._first_of(name, own).sparse and own.keys is not None:
                    elements[own.rows] += own.shapes.prod(axis=1)
        cuts = np.flatnonzero(np.diff(elements.cumsum() // _MOST_EXPANDED)) + 1
        for start, stop in pairwise([0, *cuts.tolist(), len(elements)]):
            yield block.part(start, stop) if len(cuts) else block

    def _stored_type(self, tensors: Tensors) -> DType:
        return stored_type(tensors.values.dtype, self._options.to, self._options.dtype)

    def _first_of(self, name: str, tensors: Tensors) -> _First:
        if name not in self._first:
            shape, is_strings = tuple(tensors.shapes[0].tolist()), tensors.values.dtype.hasobject
            sparse = tensors.keys is not None or name in self._survey.sparse
            if self._options.storage and self._columns and name == self._columns.features:
                sparse = self._options.storage == "sparse"
            elif self._options.to == "tfrecord":
                sparse &= math.prod(shape) > WIDEST_EXPANDED
            if is_strings and (sparse or self._options.dtype):
                raise RecordgateError(
                    f"{quote(name)} holds strings: it takes no --storage or --dtype"
                )
            if is_strings and shape[1:] and self._options.to == "recordio":
                raise RecordgateError(
                    f"{quote(name)} is a matrix of strings, which no Record holds"
                )
            self._first[name] = _First(self._stored_type(tensors), shape, sparse)
        return self._first[name]

    def _check(self, name: str, tensors: Tensors, block: Block) -> None:
        self._first_of(name, tensors)
        is_fixed = self._options.to == "recordio" or name in self._survey.fixed
        forms, dtype = self._forms[name], self._stored_type(tensors)
        for shape, rows in _rows_by_shape(tensors).items() if is_fixed else [((), tensors.rows)]:
            room = max(0, MAX_SAMPLES - forms[dtype, shape])
            self._places[name, (dtype, shape)] += map(block.sample, rows[:room])
            forms[dtype, shape] += len(rows)
        self.failed |= len(forms) > 1
        if tensors.values.dtype.kind == "f" and not (finite := np.isfinite(tensors.values)).all():
            positions = np.flatnonzero(~finite)
            owners, firsts = np.unique(tensors.owners(positions), return_index=True)
            samples = []
            for owner, at in zip(owners[:MAX_SAMPLES], positions[firsts], strict=False):
                place = at - tensors.ends[owner] if tensors.keys is None else tensors.keys[at]
                detail = f"value {place} is {wording.number(float(tensors.values[at]))}"
                samples.append(block.sample(tensors.rows[owner], detail))
            self._tally.add(
                "non-finite", name, *samples, count=len(owners), severity=WARNING, hint=_NAN_POLICY
            )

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

    def _fail(self, code: str, name: str, sample: Sample) -> None:
        self.failed = True
        self._tally.add(code, name, sample, hint=_FIX_SOURCE)

    def _convert(self, name: str, tensors: Tensors, block: Block) -> Tensors:
        rows, _, ends, shapes, keys = tensors
        values = self.caster.cast(tensors, self._stored_type(tensors), name, block)
        sparse = self._first_of(name, tensors).sparse
        if sparse and keys is None:
            kept = np.flatnonzero(values)
            values, keys = values[kept], kept - ends[tensors.owners(kept)]
            ends = np.searchsorted(kept, ends)
        elif not sparse and keys is not None:
            sizes = shapes.prod(axis=1)
            for at in np.flatnonzero(sizes > self._max_bytes // values.itemsize):
                detail = (
                    f"{name} has {sizes[at]:,} elements, too many for a dense record of at most "
                    f"{self._max_bytes:,} bytes; give --storage sparse"
                )
                raise RecordgateError(sample_line(block.sample(rows[at], detail)))
            counts, ends = np.diff(ends), offsets_of(sizes)
            expanded = np.zeros(ends[-1], values.dtype)
            expanded[np.repeat(ends[:-1], counts) + keys] = values
            values, keys = expanded, None
        self._all_zero += np.count_nonzero(np.diff(ends) == 0) if sparse else 0
        return Tensors(rows, values, ends, shapes, keys)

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
