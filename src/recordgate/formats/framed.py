"""TFRecord and RecordIO: payloads one after another, each in a frame that the scanner checks."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from recordgate import _native
from recordgate.formats import damage, stream
from recordgate.formats.selection import Selection
from recordgate.formats.shard import Batches, Container, Extents, Shard
from recordgate.formats.writing import compressing
from recordgate.report.tally import Tally

_EMPTY_MEMBER = (
    "Leave out empty parts when you join gzip files. `recordgate repair` writes the shard again "
    "with every record."
)


class _Framed(Container):
    framing: str
    has_checksums = False
    stops_at_empty_member = False  # Whether its trainers take an empty gzip member for the end.

    def recognizes(self, contents: stream.Contents) -> bool:
        return _native.sniff(contents.start) == self.framing

    def recognizes_damaged(self, contents: stream.Contents) -> bool:
        framer = _native.Framer(self.framing, self.parser, len(contents.start))
        return bool(len(framer.feed(contents.start)) or len(framer.finish()))

    def frame(self, payloads: Sequence[bytes]) -> bytes:
        """These records as they are stored."""
        return _native.frame(self.framing, payloads)

    def copy(
        self, shard: Shard, contents: stream.Contents, selections: Sequence[Selection]
    ) -> Iterator[int]:
        found, compression = Tally(), contents.compression
        with ExitStack() as stack:
            writers = [
                (indexes, stack.enter_context(compressing(file, compression)))
                for indexes, file in selections
            ]
            for batch in self.read(shard, contents, found):
                numbers = list(enumerate(map(batch.index, range(len(batch)))))
                for indexes, write in writers:
                    payloads = [batch.payload(at) for at, index in numbers if index in indexes]
                    write(self.frame(payloads))
                    yield len(payloads)
        if not self.has_checksums and compression != "none" and found.count("corrupt-data"):
            raise self.unverifiable(shard)

    def read(self, shard: Shard, contents: stream.Contents, tally: Tally) -> Batches:
        span, limit = shard.span, shard.reading.max_record_bytes
        framer = _native.Framer(self.framing, self.parser, limit, span.offset, span.record)
        size, broken = 0, None
        try:
            for count, chunk in enumerate(contents.chunks()):
                if isinstance(chunk, stream.EmptyMember) and self._ends_at_empty_member(contents):
                    sample = shard.sample(framer.frames_seen, size, chunk.detail)
                    tally.add("corrupt-data", None, sample, hint=_EMPTY_MEMBER)
                    tally[Extents].measured += 1  # It holds no record.
                size += len(chunk)
                batch = framer.feed(chunk)
                # Most chunks of a large record end no frame, and are not worth the threads' turns.
                if count % 4 and not len(batch) and not batch.damage:
                    continue
                yield self._settle(batch, shard, contents, tally)
                # Damage is reported when the next frame is found, so go one frame further.
                if framer.frames_seen > span.stop:
                    return framer.frames_seen
        except stream.Broken as error:
            broken = error
        last = framer.finish()
        if broken:  # The break explains the frame that it cuts, and takes its place.
            cut = [place[1:3] for place in last.damage if place[0].startswith("cut-")]
            record, offset = cut[0] if cut else (framer.frames_seen, size)
            tally.add(broken.code, None, shard.sample(record, offset, str(broken)))
        yield self._settle(last, shard, contents, tally, skip_cuts=bool(broken))
        return framer.frames_seen

    def _is_own(self, contents: stream.Contents) -> bool:
        """False for a file that is read as this container only because the dataset's first is."""
        return self.recognizes(contents) or self.recognizes_damaged(contents)

    def _ends_at_empty_member(self, contents: stream.Contents) -> bool:
        return self.stops_at_empty_member and self._is_own(contents)

    def _settle(
        self,
        batch: _native.Batch,
        shard: Shard,
        contents: stream.Contents,
        tally: Tally,
        skip_cuts: bool = False,
    ) -> _native.Batch:
        """Cuts the batch to the shard's span, and reports its damage."""
        batch.restrict(shard.span.first, shard.span.stop)
        for why, record, offset, declared, extent in batch.damage:
            if skip_cuts and why.startswith("cut-"):
                continue
            code = damage.code(why)
            if damage.is_one_record(why, declared, extent, self.framing):
                tally[Extents].measured += 1
                tally[Extents].records += 1
            if not tally.wants_sample(code, None):
                tally.add(code, None)
                continue
            limit = shard.reading.max_record_bytes
            detail = damage.detail(why, declared, extent, limit, self.framing)
            hint = None
            if why == "too-large":
                hint = "If the record is meant to be so large, raise --max-record-bytes."
            elif why == "bad-magic" and (mishap := damage.handled_as_text(contents.start)):
                hint = mishap[1]
                detail += "" if offset else f": {mishap[0]}"
            tally.add(code, None, shard.sample(record, offset, detail), hint=hint)
        return batch


@dataclass(frozen=True)
class _TFRecord(_Framed):
    name, parser = "TFRecord", "example"
    format = framing = "tfrecord"
    has_checksums = stops_at_empty_member = True

    def read(self, shard: Shard, contents: stream.Contents, tally: Tally) -> Batches:
        misnamed = re.search(r"\.(pbr|recordio)(\.gz)?$", shard.file.name.lower())
        if misnamed and shard.container == self and self._is_own(contents):
            tally.notes.add("Shards named as RecordIO hold TFRecord; SageMaker would refuse them.")
        return super().read(shard, contents, tally)


@dataclass(frozen=True)
class _RecordIO(_Framed):
    name, parser = "RecordIO", "sagemaker"
    format = framing = "recordio"
    first_record_is_schema = True

    def recognizes_damaged(self, contents: stream.Contents) -> bool:
        return bool(damage.handled_as_text(contents.start)) or super().recognizes_damaged(contents)


TFRECORD, RECORDIO = _TFRecord(), _RecordIO()
