"""One pass over a shard: batches of intact records, with the damage set aside as findings."""

import re
from collections.abc import Iterator
from itertools import chain

from recordgate import _native
from recordgate.jobs import Progress
from recordgate.records import compressions, damage, stream
from recordgate.records.dataset_info import FILE as INFO_FILE
from recordgate.records.shard import NO_END, Shard
from recordgate.report.tally import MAX_SAMPLES, Tally
from recordgate.report.words import plural

_FORMAT_NAMES = {"EXAMPLE": "TFRecord", "RECORDIO": "RecordIO"}
_EMPTY_MEMBER = (
    "Leave out empty parts when you join gzip files. `recordgate repair` writes the shard again "
    "with every record."
)
_MISCOUNTED = (
    "Copy or generate the dataset again. To keep it as it is, `recordgate repair` writes a copy "
    "with the true counts."
)


class Reader:
    """Iterate it once. `tally` and `frames_seen` are complete when the iteration ends."""

    def __init__(self, shard: Shard) -> None:
        self.shard = shard
        self.tally = Tally()
        self.frames_seen = 0
        self.compression = "none"
        self.format: _native.Format | None = None  # None if the first bytes do not tell.
        self._source: stream.Source | None = None
        self._reported = shard.span.offset

    def progress(self) -> Progress:
        """The bytes read since the last call."""
        before = self._reported
        self._reported = max(before, self._source.position if self._source else 0)
        return Progress(self._reported - before)

    def __iter__(self) -> Iterator[_native.Batch]:
        shard, counts = self.shard, self.tally.counts
        records = 0
        for batch in self._batches():
            records += len(batch)
            yield batch
        self.frames_seen = counts.pop("frames", self.frames_seen)
        counts["read"] = counts["records", shard.side] = records
        counts["in_split", (shard.side, shard.split, shard.split_number)] = records
        if self.frames_seen or self.tally.findings():
            counts["frames", shard.side] = 1
        else:
            self.tally.add("empty-file", None, shard.sample(detail="the shard holds no records"))
        listed = shard.listed_records
        if listed not in (None, self.frames_seen) and shard.span.stop == NO_END:
            detail = f"it has {plural(self.frames_seen, 'record')}, and {INFO_FILE} says {listed:,}"
            self.tally.add("count-mismatch", None, shard.sample(detail=detail), hint=_MISCOUNTED)

    def _batches(self) -> Iterator[_native.Batch]:
        shard = self.shard
        if shard.memory is not None:
            self.frames_seen = shard.memory[-1][1] + 1
            yield _native.Batch(getattr(_native.Format, shard.format), shard.memory)
            return
        with stream.Source(shard.path, shard.size, shard.span.offset) as self._source:
            if shard.reading.rows:
                yield from shard.reading.rows.read(shard, self._source, self.tally)
            else:
                yield from self._frame(self._source)

    def _frame(self, source: stream.Source) -> Iterator[_native.Batch]:
        span = self.shard.span
        head = source.read(stream.CHUNK)
        self.compression = "none" if span.offset else stream.compression_of(head, source.path)
        broken: list[stream.Broken] = []
        chunks = _until_broken(stream.chunks(source, head, self.compression), broken)
        head, first_chunks = b"", []
        while len(head) < stream.HEADER and (chunk := next(chunks, None)) is not None:
            first_chunks.append(chunk)
            head += chunk
        framer = self._start(head)
        size = 0
        for count, chunk in enumerate(chain(first_chunks or [head], chunks)):
            if isinstance(chunk, stream.EmptyMember) and self.format == _native.Format.EXAMPLE:
                sample = self.shard.sample(framer.frames_seen, size, chunk.detail)
                self.tally.add("corrupt-data", None, sample, hint=_EMPTY_MEMBER)
            size += len(chunk)
            batch = framer.feed(chunk)
            # Most chunks of a large record end no frame, and are not worth the threads' turns.
            if count % 4 and not len(batch) and not batch.damage:
                continue
            yield self._settle(batch, head)
            self.frames_seen = framer.frames_seen
            # Damage is reported when the next frame is found, so go one frame further.
            if self.frames_seen > span.stop:
                return
        last = framer.finish()
        self.frames_seen = framer.frames_seen
        if broken:  # The break explains the frame that it cuts, and takes its place.
            cut = [place[1:3] for place in last.damage if place[0].startswith("cut-")]
            record, offset = cut[0] if cut else (self.frames_seen, size)
            self.tally.add(broken[0].code, None, self.shard.sample(record, offset, str(broken[0])))
        yield self._settle(last, head, skip_cuts=bool(broken))

    def _start(self, head: bytes) -> _native.Framer:
        shard = self.shard
        expected = getattr(_native.Format, shard.format)
        self.format = _native.sniff(head) or _format_after_damage(head)
        if shard.span.first == 0 and head:
            self._describe_file(expected)
        limit, span = shard.reading.max_record_bytes, shard.span
        return _native.Framer(self.format or expected, limit, span.offset, span.record)

    def _describe_file(self, expected: _native.Format) -> None:
        name = self.shard.name or ""
        if self.format is None and self.compression == "none":
            return
        compressions.count(self.tally, self.shard, self.compression)
        if self.format is None:
            return
        found = _FORMAT_NAMES[self.format.name]
        if self.format != expected:
            detail = f"the shard is {found}, and the first is {_FORMAT_NAMES[expected.name]}"
            self.tally.add("mixed-formats", None, self.shard.sample(detail=detail))
        elif found == "TFRecord" and re.search(r"\.(pbr|recordio)(\.gz)?$", name.lower()):
            self.tally.notes.add(
                "Shards named as RecordIO hold TFRecord; SageMaker would refuse them."
            )

    def _settle(self, batch: _native.Batch, head: bytes, skip_cuts: bool = False) -> _native.Batch:
        shard = self.shard
        batch.restrict(shard.span.first, shard.span.stop)
        for why, record, offset, declared, extent in batch.damage:
            if skip_cuts and why.startswith("cut-"):
                continue
            code = damage.code(why)
            if self.tally.count(code) >= MAX_SAMPLES:
                self.tally.add(code, None)
                continue
            limit = shard.reading.max_record_bytes
            detail = damage.detail(why, declared, extent, limit, batch.format)
            hint = None
            if offset == 0 and self.format is None and (other := damage.other_format(head)):
                detail += f". The file is not TFRecord or RecordIO: it looks like {other.name}"
                hint = other.hint
            elif why == "too-large":
                hint = "If the record is meant to be so large, raise --max-record-bytes."
            self.tally.add(code, None, shard.sample(record, offset, detail), hint=hint)
        return batch


def _format_after_damage(head: bytes) -> _native.Format | None:
    """The format of a file whose first header is bad. Checksums outweigh a magic number."""
    for kind in (_native.Format.EXAMPLE, _native.Format.RECORDIO):
        framer = _native.Framer(kind, len(head))
        if len(framer.feed(head)) or len(framer.finish()):
            return kind
    return None


def _until_broken(chunks: Iterator[bytes], broken: list[stream.Broken]) -> Iterator[bytes]:
    try:
        yield from chunks
    except stream.Broken as error:
        broken.append(error)
