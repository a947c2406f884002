"""The `RowFormat` of RTP rows: the contract that fg.json implies, and a file's Examples."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

from recordgate import _native
from recordgate.contract.model import Contract, Rule
from recordgate.records import stream
from recordgate.records.discovery import Dataset
from recordgate.records.rtp import text
from recordgate.records.rtp.layouts import layout_for
from recordgate.records.rtp.settings import KEYED_COLUMN, Settings
from recordgate.records.rtp.values import Fault
from recordgate.records.shard import Shard
from recordgate.report.tally import MAX_SAMPLES, Tally

_PARQUET = b"PAR1"
_ROWS_A_BATCH = 4096
# Exports have no usual name, and a shard passed over would go unchecked, so these are exceptions.
_OTHER_STARTS = ("_", "readme", "license")
_OTHER_ENDS = (".config", ".html", ".jsonl", ".md", ".py", ".sh", ".sql", ".xml", ".yaml", ".yml")


@dataclass(frozen=True)
class RtpRows:
    settings: Settings
    columns: int | None = None  # How many every text row has. If None, each file decides.

    def contract(self) -> Contract:
        """Every feature is optional: any field may be empty, and the reader judges the labels."""
        settings = self.settings
        verified = settings.layout != KEYED_COLUMN  # If not, the reader warns of lengths.
        features = {name: Rule(name, "INT64", optional=True) for name in settings.labels}
        lists: dict[str, Rule] = {}
        sequences = defaultdict(list)
        for field in settings.fields:
            width = field.width if verified else None
            (lists if field.sequence else features)[field.name] = Rule(
                field.name,
                field.kind,
                optional=True,
                no_kind_is_null=bool(field.sequence),  # Steps that the reader could not read.
                min_length=width or 0,
                max_length=width,
                finite=field.kind == "FLOAT",
                min=0 if field.buckets else None,
                max=field.buckets - 1 if field.buckets else None,
            )
            if field.weight_separator:
                features[field.weights] = Rule(field.weights, "FLOAT", optional=True, finite=True)
            if field.sequence and verified:
                sequences[field.sequence].append(field.name)
        return Contract(
            os.path.basename(settings.config.path),
            features,
            lists,
            same_length=tuple(tuple(names) for names in sequences.values() if names[1:]),
            not_checked=settings.config.doubts,
        )

    def is_shard(self, name: str) -> bool:
        return not name.startswith(_OTHER_STARTS) and not name.endswith(_OTHER_ENDS)

    def survey(self, dataset: Dataset) -> Dataset:
        """Holds every text file to the first one's number of columns, as EasyRec does."""
        self.settings.require_columns()
        for file in dataset.discover().files:
            with stream.Source(file.path, file.size) as source:
                head = source.read(stream.CHUNK)
                if head.startswith(_PARQUET):
                    break
                lines = text.lines(source, head, dataset.reading.max_record_bytes, self.settings)
                if first := next(lines, None):
                    columns = text.usual_columns(chain([first], lines), self.settings)
                    rows = replace(self, columns=columns)
                    return replace(dataset, reading=replace(dataset.reading, rows=rows))
        return dataset

    def read(self, shard: Shard, source: stream.Source, tally: Tally) -> Iterator[_native.Batch]:
        """A record's index is its line's, from 0, so blank lines leave gaps."""
        self.settings.require_columns()
        rows, is_text = self._rows(source, shard.reading.max_record_bytes)
        layout = layout_for(self.settings)
        faults, span = layout.faults, shard.span
        # Pairing by position takes a gap for damage and skips its partner, so it gets no gaps.
        gapless = shard.partners is not None
        records: list[tuple[bytes, int, int]] = []
        index, size, parsed = -1, 0, 0
        for count, (number, offset, content) in enumerate(rows):
            index = count if gapless else number
            if index != number:
                tally.notes.add(_blank_lines(shard))
            if not span.first <= index < span.stop:
                continue
            if isinstance(content, Fault):
                faults.append(content)
            elif (payload := layout.parse(content)) is not None:
                records.append((payload, index, offset))
                size += len(payload)
                parsed += 1
            if faults:
                _report(faults, tally, shard, index, (number + 1, offset) if is_text else None)
                faults.clear()
            if size >= stream.CHUNK or count % _ROWS_A_BATCH == _ROWS_A_BATCH - 1:
                yield _native.Batch(_native.Format.ROW, records)
                records, size = [], 0
        tally.counts["frames"] = index + 1
        for code, feature, detail, hint, severity in layout.never_seen() if parsed else ():
            sample = shard.sample(detail=detail)
            tally.add(code, feature, sample, count=parsed, severity=severity, hint=hint)
        source.seek(source.size)  # Progress is the position, and Parquet is not read in order.
        yield _native.Batch(_native.Format.ROW, records)

    def _rows(self, source: stream.Source, limit: int) -> tuple[Iterator[text.Row], bool]:
        head = source.read(stream.CHUNK)
        if head.startswith(_PARQUET):
            from recordgate.records.rtp import table  # Imports pyarrow.

            return table.rows(source, limit, self.settings), False
        lines = text.lines(source, head, limit, self.settings)
        return text.rows(lines, self.settings, self.columns), True


def _report(
    faults: list[Fault], tally: Tally, shard: Shard, index: int, line: tuple[int, int] | None
) -> None:
    """Counts a row once for each code and feature. `line` is its number and offset."""
    worst: dict[tuple[str, str | None], Fault] = {}
    for fault in sorted(faults, key=lambda fault: fault.severity):
        worst.setdefault((fault.code, fault.feature), fault)
    for code, feature, detail, hint, severity in worst.values():
        samples = []
        if tally.count(code, feature) < MAX_SAMPLES:
            offset, detail = (line[1], f"line {line[0]}: {detail}") if line else (None, detail)
            samples.append(shard.sample(index, offset, detail))
        tally.add(code, feature, *samples, severity=severity, hint=hint)


def _blank_lines(shard: Shard) -> str:
    return (
        f"The {shard.side} has blank lines. Pairing by position does not count them, "
        "so find its records by their byte offsets."
    )
