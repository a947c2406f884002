"""A source whose files hold records: TFRecord, RecordIO or RTP rows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from recordgate import _native
from recordgate.conversion.blocks import Block, gather, in_runs, size_of
from recordgate.conversion.values import (
    Array,
    BadCell,
    Cell,
    Survey,
    Value,
    as_objects,
    dense,
    sparse,
)
from recordgate.formats.framed import TFRECORD
from recordgate.formats.reader import Reader
from recordgate.formats.shard import Shard
from recordgate.jobs.local import listener
from recordgate.progress import Progress
from recordgate.report import wording
from recordgate.report.tally import Tally
from recordgate.report.values import Sample

if TYPE_CHECKING:
    from recordgate._native import _Feature

# The features that an Example keeps beside a sparse value or a matrix.
INDICES, SHAPE = "/indices", "/shape"
_ABSENT = BadCell("missing-feature", "the feature is absent")


class Records:
    """Records that have passed validation."""

    def __init__(self, shards: Sequence[Shard]) -> None:
        self._shards = shards
        self.parser = (shards[0].container if shards else TFRECORD).parser
        # `blocks` adds the columns that only later records have.
        self._survey = Survey(laid_out=self.parser == TFRECORD.parser)

    def survey(self, wanted: Sequence[str], tally: Tally) -> Survey:
        scan = _native.Scan()
        profiler, columns = _native.Profiler(scan), self._survey.columns
        for shard in self._shards:
            for batch in Reader(shard):
                scan.feed(batch, [profiler])
                columns.update(name for name, *_ in profiler.profiles())
                if all(name in columns or f"{name}/values" in columns for name in wanted):
                    return self._survey
        return self._survey

    def batches(self, tally: Tally) -> Iterator[tuple[Shard, _native.Batch]]:
        progress = listener.get() or (lambda _: None)
        progress(Progress(expected=sum(shard.file.size for shard in self._shards)))
        for shard in self._shards:
            reader = Reader(shard)
            for batch in reader:
                yield shard, batch
                progress(reader.progress())
            tally.merge([reader.tally])

    def blocks(self, names: Sequence[str] | None, tally: Tally) -> Iterator[Block]:
        for shard, batch in self.batches(tally):
            rows = self._rows(shard, batch, names, tally)
            for run in in_runs(rows, lambda row: sum(map(size_of, row[2].values()))):
                records, offsets, cells = zip(*run, strict=True)
                columns = defaultdict(list)
                for row, own in enumerate(cells):
                    for name, cell in own.items():
                        columns[name].append((row, cell))
                held = {name: gather(len(run), column) for name, column in columns.items()}
                yield Block(held, records, shard.name, offsets)

    def _rows(
        self, shard: Shard, batch: _native.Batch, names: Sequence[str] | None, tally: Tally
    ) -> Iterator[tuple[int, int, dict[str, Cell]]]:
        """Each record's index, offset and cells."""
        for position in range(len(batch)):
            index, offset = batch.index(position), batch.offset(position)
            features = _native.decode(batch.parser, batch.payload(position))
            if isinstance(features, tuple):
                detail = wording.detail(features[0], features[1:])
                tally.add(
                    "unparsable-record", None, Sample(shard.name, index, offset, None, detail)
                )
                continue
            # A feature list yields to a plain feature of its name, and with no steps is absent.
            found = {f[0]: f for f in sorted(features, key=lambda f: not f[1]) if f[2]}
            self._survey.columns.update(found)
            wanted = found if names is None else names
            yield index, offset, {name: self._cell_of(name, found) for name in wanted}

    def _cell_of(self, name: str, found: dict[str, "_Feature"]) -> Cell:
        if name not in found:
            return _ABSENT
        is_laid_out = self._survey.laid_out and (name + SHAPE in found or name + INDICES in found)
        return _laid_out(name, found) if is_laid_out else _cell(found[name])


def _cell(feature: "_Feature") -> Cell:
    _, is_list, lists, shape, keys = feature
    if not lists[0][0]:
        return BadCell(
            "missing-feature", "the feature is present, but has no value that can be read"
        )
    stored, items = lists[0]
    if is_list:
        if any(kind != stored or len(step) != len(items) for kind, step in lists):
            return BadCell("wrong-shape", "the steps of the sequence differ in kind or in length")
        shape = None if len(items) == 1 else [len(lists), len(items)]
        items = [item for _, step in lists for item in step]
    values = as_objects(items) if stored == "bytes" else np.array(items, stored)
    places = None if keys is None else np.array(keys, np.int64)
    return Value(values, tuple(shape or values.shape), places)


def _integers(feature: "_Feature") -> Array | None:
    cell = _cell(feature)
    return cell.values if isinstance(cell, Value) and cell.values.dtype.kind == "i" else None


def _laid_out(name: str, found: dict[str, "_Feature"]) -> Cell:
    """Reads back the sparse values and the matrices that `convert` writes to Examples."""
    cell = _cell(found[name])
    if isinstance(cell, BadCell) or cell.values.dtype.hasobject:
        return cell
    if name + SHAPE not in found:
        return BadCell("bad-tensor", f"there is a {name}{INDICES}, but no {name}{SHAPE} to fill")
    shape = _integers(found[name + SHAPE])
    if shape is None or not len(shape):
        return BadCell("bad-tensor", f"{name}{SHAPE} does not hold integers")
    if name + INDICES not in found:
        return dense(cell.values, tuple(shape.tolist()))
    keys = _integers(found[name + INDICES])
    if keys is None:
        return BadCell("bad-tensor", f"{name}{INDICES} does not hold integers")
    return sparse(cell.values, keys, tuple(shape.tolist()))
