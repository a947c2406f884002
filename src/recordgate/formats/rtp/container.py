"""The container of RTP rows, and the contract that fg.json implies."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

from recordgate.contract.model import Contract, Rule
from recordgate.formats import stream
from recordgate.formats.parquet.container import MAGIC, copy_table
from recordgate.formats.rows import Row, RowContainer, RowEncoder
from recordgate.formats.rtp import text
from recordgate.formats.rtp.layouts import layout_for
from recordgate.formats.rtp.settings import KEYED_COLUMN, Settings
from recordgate.formats.selection import Selection
from recordgate.formats.shard import File, Shard

# Exports have no usual name, and a shard passed over would go unchecked, so these are exceptions.
_OTHER_STARTS = ("_", "readme", "license")
_OTHER_ENDS = (".config", ".html", ".jsonl", ".md", ".py", ".sh", ".sql", ".xml", ".yaml", ".yml")
# The survey of a large dataset ends after this many files and bytes, if this share of rows agree.
_ENOUGH_FILES, _ENOUGH_BYTES, _CLEAR_MAJORITY = 32, 256 << 20, 0.9


@dataclass(frozen=True)
class RtpRows(RowContainer):
    name = "RTP rows"
    needs_flag = True

    settings: Settings
    columns: int | None = None  # How many every text row has. `surveyed` finds it.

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

    def surveyed(self, files: Sequence[File], limit: int) -> "RtpRows":
        """Holds every text file to the number of columns that most rows of the dataset have."""
        counts: Counter[int] = Counter()
        size = 0
        for done, file in enumerate(sorted(files, key=_lot), 1):
            counts += self._count_columns(file, limit)
            size += file.size
            is_clear = max(counts.values(), default=0) >= _CLEAR_MAJORITY * counts.total()
            if is_clear and done >= _ENOUGH_FILES and size >= _ENOUGH_BYTES:
                break
        return replace(self, columns=max(sorted(counts), key=counts.__getitem__, default=None))

    def _count_columns(self, file: File, limit: int) -> Counter[int]:
        with stream.OpenFile(file.path, file.size) as opened:
            contents = stream.Contents(opened)
            if contents.head.startswith(MAGIC) or not text.has_columns(self.settings):
                return Counter()
            return text.count_columns(text.lines(contents, limit, self.settings), self.settings)

    def rows(self, shard: Shard, contents: stream.Contents) -> Iterator[Row]:
        self.settings.require_columns()
        limit = shard.reading.max_record_bytes
        if contents.head.startswith(MAGIC):
            from recordgate.formats.rtp import table  # Imports pyarrow.

            return table.rows(contents.file, limit, self.settings)
        return text.rows(text.lines(contents, limit, self.settings), self.settings, self.columns)

    def copy(
        self, shard: Shard, contents: stream.Contents, selections: Sequence[Selection]
    ) -> Iterator[int]:
        if contents.head.startswith(MAGIC):
            yield from copy_table(contents.file, selections)
            return
        try:
            yield from text.copy(contents, shard.reading.max_record_bytes, selections)
        except stream.Broken as error:
            raise self.unverifiable(shard) from error

    def encoder(self) -> RowEncoder:
        return layout_for(self.settings)


def _lot(file: File) -> float:
    """Orders files as a random draw by size would, and the same way in every run."""
    return Random(os.fsencode(file.name)).expovariate(file.size + 1)
