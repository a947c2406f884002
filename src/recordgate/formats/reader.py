"""One pass over a shard: batches of intact records, with the damage set aside as findings."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from recordgate import _native, formats
from recordgate.formats import compressions, foreign, stream
from recordgate.formats.framed import RECORDIO
from recordgate.formats.jsonl.fields import JsonFields
from recordgate.formats.shard import Batches, Container, Shard, Span
from recordgate.formats.totals import MISCOUNTED, Totalled
from recordgate.formats.webdataset import WEBDATASET
from recordgate.limits import NO_END
from recordgate.progress import Progress
from recordgate.report.parts import Part, Totals
from recordgate.report.tally import Tally
from recordgate.report.values import Finding
from recordgate.report.words import plural, quote


@dataclass
class RecordCounts(Part):
    by_split: Counter[tuple[str | None, str | None]] = field(default_factory=Counter)  # And side.
    with_data: set[tuple[str | None, str | None]] = field(default_factory=set)  # Damaged, too.

    def of_splits(self, side: str | None) -> dict[str | None, int]:
        """The intact records of each split that has a shard. None is the shards with no split."""
        return {split: count for (split, of), count in self.by_split.items() if of == side}

    def total(self, side: str | None) -> int:
        return sum(self.of_splits(side).values())


class Reader:
    """Iterate it once. `tally` and `frames_seen` are complete when the iteration ends."""

    def __init__(self, shard: Shard, failures: list[Finding] | None = None) -> None:
        self.shard = shard
        self.tally = Tally(shard.file.split, failures)
        self.frames_seen = 0
        self.compression = "none"
        self.recognized: Container | None = None  # None if the first bytes do not tell.
        self._contents: stream.Contents | None = None
        self._reported = shard.span.offset

    @property
    def container(self) -> Container:
        """The file's own, or else the dataset's."""
        return self.recognized or self.shard.container

    def progress(self) -> Progress:
        """The bytes read since the last call."""
        before = self._reported
        if contents := self._contents:
            position = contents.file.position if contents.done is None else contents.done
            self._reported = max(before, position)
        return Progress(self._reported - before)

    def with_progress(self) -> Iterator[tuple[_native.Batch, Progress]]:
        return ((batch, self.progress()) for batch in self)

    def __iter__(self) -> Iterator[_native.Batch]:
        shard, counts = self.shard, self.tally[RecordCounts]
        records = 0
        payload, limit = shard.reading.payload, shard.reading.max_record_bytes
        convert = payload and payload.converter(limit, self.tally, shard.name, shard.side)
        has_json = shard.reading.has_json_features
        for batch in self._batches():
            records += len(batch)
            batch = convert(batch) if convert and batch.parser != "row" else batch
            yield JsonFields(shard)(batch) if has_json and batch.parser != "sagemaker" else batch
        self.tally[Totals].records = counts.by_split[shard.file.split, shard.side] = records
        if self.frames_seen or self.tally.findings():
            counts.with_data.add((shard.file.split, shard.side))
        else:
            self.tally.add("empty-file", None, shard.sample(detail="the shard holds no records"))
        if shard.span.stop == NO_END:  # Then the frames seen are those of the whole file.
            self._check_count()

    def _check_count(self) -> None:
        shard, listed = self.shard, self.shard.file.listed_records
        if listed not in (None, self.frames_seen) and not self.tally.count("unsupported-format"):
            detail = f"it has {plural(self.frames_seen, 'record')}, and {shard.file.listed_in}"
            sample = shard.sample(detail=f"{detail} says {listed:,}")
            self.tally.add("count-mismatch", None, sample, hint=MISCOUNTED)
        for total in shard.file.totals:
            self.tally[Totalled].found[shard.side, total] += self.frames_seen

    def _batches(self) -> Iterator[_native.Batch]:
        shard = self.shard
        if shard.memory is None:
            self.frames_seen = yield from self._read_file()
        else:
            yield _native.Batch(shard.container.parser, shard.memory)
            self.frames_seen = shard.memory[-1][1] + 1

    def _read_file(self) -> Batches:
        shard = self.shard
        with stream.OpenFile(shard.file.path, shard.file.size, shard.span.offset) as file:
            if is_hashed := shard.file.listed_md5 and shard.span == Span():
                file.start_md5()
            contents = self._contents = stream.Contents(file)
            if not shard.container.needs_flag:
                self.compression = contents.compression
                self.recognized = formats.recognize(contents, damaged_too=True)
                if shard.span.offset == 0 and (other := self._other_format(contents)):
                    at = shard.sample(0, 0, f"the file is no shard: it looks like {other.name}")
                    self.tally.add(other.code, None, at, hint=other.hint)
                    return 0
                # An empty gzip stream, too, stops a trainer that is told of no compression.
                if shard.span.first == 0 and (contents.start or contents.head):
                    self._describe_file()
            frames = yield from self.container.read(shard, contents, self.tally)
            # Another finding says more of what is wrong.
            if is_hashed and shard.file.listed_records == frames and not self.tally.findings():
                self._check_md5(file.md5())
            return frames

    def _check_md5(self, found: str) -> None:
        file = self.shard.file
        if found != file.listed_md5.lower():
            detail = f"its MD5 is {found}, and {file.listed_in} says {quote(file.listed_md5, 40)}"
            hint = "Copy the shard again. If it was changed on purpose, write the index again."
            self.tally.add("bad-metadata", None, self.shard.sample(detail=detail), hint=hint)

    def _other_format(self, contents: stream.Contents) -> foreign.OtherFormat | None:
        if self.recognized == RECORDIO and not self.shard.reading.payload:
            return foreign.mxnet_format(contents.start)
        if self.recognized or not self.container.is_binary:
            return None
        other = foreign.other_format(contents.start)
        # A tar of no files is all zeros.
        return None if other and other.name == "zeros" and self.container == WEBDATASET else other

    def _describe_file(self) -> None:
        shard = self.shard
        if self.container.framing and (self.recognized or self.compression != "none"):
            compressions.count(self.tally, shard, self.compression)
        if self.container != shard.container:
            detail = f"the shard is {self.container.name}, and the dataset {shard.container.name}"
            self.tally.add("mixed-formats", None, shard.sample(detail=detail))
