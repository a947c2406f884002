"""WebDataset: a tar in which neighbouring files with one key are a record.

The scanner walks the tar, in native/tar.cc, and groups its files, in native/webdataset.cc.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from recordgate import _native
from recordgate.formats import stream
from recordgate.formats.selection import Selection
from recordgate.formats.shard import Batches, Container, Shard, Span, add_lost
from recordgate.formats.writing import compressing
from recordgate.report.tally import Tally
from recordgate.report.words import quote

KEY = "__key__"
_END = 1024  # An archive ends in two blocks of zeros, and is padded to a multiple of 20 blocks.
_PADDED_TO = 10240
_AGAIN = "Copy or write the shard again."
_JOINED = (
    "A reader stops at the first end. `recordgate repair` writes one archive with all samples."
)
_NO_CHECKSUMS = "A plain tar has no checksums on its files, so damage inside one can go unseen."
# The code, the detail and the hint of each problem that the scanner reports.
_PROBLEMS = {
    "cut-file": ("truncated-file", "the archive ends inside a file", _AGAIN),
    "no-end": ("truncated-file", "the archive lacks its end: two blocks of zeros", _AGAIN),
    "joined": ("corrupt-data", "the archive ends, and more files follow at byte {stop:,}", _JOINED),
    "bad-header": ("corrupt-data", "a header is damaged; {n:,} bytes were skipped", _AGAIN),
    "stray-bytes": (
        "corrupt-data",
        "the last {n:,} bytes are neither files nor the archive's end",
        _AGAIN,
    ),
    "unfilled": (
        "corrupt-data",
        "the archive ends in {n:,} zeros, as one that was not filled does",
        _AGAIN,
    ),
    "key-again": ("scattered-sample", "the key {key} came before, at record {n}", None),
    "first-part": ("scattered-sample", "the key {key} has more files at record {n}", None),
}
# Why a sample is no record.
_REFUSALS = {
    "second-file": "the key has a second file {file}",
    "link": "{file} is a link, which WebDataset skips; use `tar --dereference --hard-dereference`",
    "sparse": "{file} is a sparse file, which is not read",
    "no-class": "{file} holds {data}, and not an integer",
}


def _feature(ending: bytes) -> str:
    return ending.decode(errors="backslashreplace").lower()


def _refusal(why: str, file: bytes, data: bytes) -> str:
    return _REFUSALS[why].format(file=quote(file), data=quote(data, 30))


def _samples(
    shard: Shard, contents: stream.Contents, span: Span, tally: Tally, *, as_stored: bool = False
) -> Batches:
    limit = shard.reading.max_record_bytes
    reader = _native.SampleReader(limit, span.first, span.stop, as_stored, _feature, _refusal)
    try:
        for chunk in contents.chunks():
            batch = reader.feed(chunk)
            _add_problems(reader, shard, tally)
            yield batch
    except stream.Broken as error:
        if as_stored and error.code == "corrupt-data":
            raise shard.container.unverifiable(shard) from None
        reader.abandon()
        for _, index, offset, *_ in reader.take_problems():
            tally.add(error.code, None, shard.sample(index, offset, str(error)), hint=_AGAIN)
    else:
        batch = reader.finish()
        _add_problems(reader, shard, tally)
        yield batch
    return reader.count


def _add_problems(reader: _native.SampleReader, shard: Shard, tally: Tally) -> None:
    for why, index, offset, figure, key in reader.take_problems():
        if why == "too-large":
            detail = f"the sample is past the limit of {figure:,} bytes (see --max-record-bytes)"
            add_lost(tally, shard.sample(index, offset, detail), 1)
        else:
            code, detail, hint = _PROBLEMS[why]
            detail = detail.format(n=figure, stop=offset + figure, key=quote(key))
            tally.add(code, None, shard.sample(index, offset, detail), hint=hint)


@dataclass(frozen=True)
class _WebDataset(Container):
    name, format, parser = "WebDataset", "webdataset", "row"
    default_id, has_members = (KEY,), True

    def is_shard(self, name: str) -> bool:
        return bool(re.search(r"\.(tar(\.(xz|bz2|zstd?))?|t(gz|xz|bz2?|zst))$", name))

    def recognizes(self, contents: stream.Contents) -> bool:
        return stream.is_tar(contents.start)

    def read(self, shard: Shard, contents: stream.Contents, tally: Tally) -> Batches:
        if contents.compression == "none":
            tally.notes.add(_NO_CHECKSUMS)
        return _samples(shard, contents, shard.span, tally)

    def copy(
        self, shard: Shard, contents: stream.Contents, selections: Sequence[Selection]
    ) -> Iterator[int]:
        """A sample keeps its bytes, with its files' headers."""
        with ExitStack() as stack:
            writers = [
                stack.enter_context(compressing(file, contents.compression))
                for _, file in selections
            ]
            sizes = [_END] * len(selections)
            for batch in _samples(shard, contents, Span(), Tally(), as_stored=True):
                for number, (indexes, _) in enumerate(selections):
                    kept = [
                        batch.payload(n) for n in range(len(batch)) if batch.index(n) in indexes
                    ]
                    writers[number](data := b"".join(kept))
                    sizes[number] += len(data)
                    yield len(kept)
            for write, size in zip(writers, sizes, strict=True):
                write(bytes(_END + -size % _PADDED_TO))


WEBDATASET = _WebDataset()
