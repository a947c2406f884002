"""WebDataset: a tar in which neighbouring files with one key are a record."""

import io
import re
import tarfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import NamedTuple

from recordgate import _native
from recordgate.formats import adapters, stream
from recordgate.formats.selection import Selection
from recordgate.formats.shard import Batches, Container, Shard, add_lost
from recordgate.formats.webdataset.tar import Break, Member, members
from recordgate.formats.writing import compressing
from recordgate.report.tally import Tally
from recordgate.report.words import quote

KEY = "__key__"
# As the webdataset package has them: the key ends at the first dot of the file's own name.
_KEY_AND_FIELD = re.compile(r"((?:.*/|)[^.]+)[.]([^/]*)", re.DOTALL)
_METADATA = re.compile(r"__[^/]*__($|/)")
_AGAIN = "Copy or write the shard again."
_NO_CHECKSUMS = "A plain tar has no checksums on its files, so damage inside one can go unseen."
_LINKS = "Some tars hold links, which WebDataset's reader passes over, and so were not read."


@dataclass
class _Sample:
    key: str
    offset: int
    members: list[tuple[str, Member]] = field(default_factory=list)  # Each after its field.
    size: int = 0


class _Seen(NamedTuple):
    record: int
    offset: int
    fields: int  # A hash of their names. 0 once it has been reported.


def _samples(shard: Shard, contents: stream.Contents, tally: Tally) -> Iterator[_Sample | Break]:
    """A sample beside a break may have lost files to it, so is left out."""
    sample, is_whole, limit = None, True, shard.reading.max_record_bytes
    for item in members(contents, limit):
        if isinstance(item, Break):
            if sample and is_whole and item.is_between_archives:
                yield sample
            yield item
            sample, is_whole = None, item.is_between_archives
            continue
        if item.info.issym() or item.info.islnk():
            tally.notes.add(_LINKS)
        named = _KEY_AND_FIELD.fullmatch(item.info.name)
        if not named or not item.info.isreg() or _METADATA.match(item.info.name):
            continue
        if sample and sample.key != named[1]:
            if is_whole:
                yield sample
            sample, is_whole = None, True
        sample = sample or _Sample(named[1], item.info.offset)
        sample.size += item.info.size
        if sample.size <= limit:
            sample.members.append((named[2].lower(), item))
    if sample and is_whole:
        yield sample


def _features(sample: _Sample) -> tuple[dict[str, bytes | int], str]:
    """Or else why the sample is no record."""
    features: dict[str, bytes | int] = {KEY: sample.key.encode(errors="surrogateescape")}
    for name, (info, data) in sample.members:
        if not name.isascii():
            name = name.encode(errors="surrogateescape").decode(errors="backslashreplace")
        if name in features:
            return {}, f"the key has a second file {quote(info.name)}"
        if info.issparse():
            return {}, f"{quote(info.name)} is a sparse file, which is not read"
        features[name] = data
        if name == "cls" or name.endswith(".cls"):
            if not re.fullmatch(rb"\s*[-+]?\d{1,18}\s*", data):
                return {}, f"{quote(info.name)} holds {quote(data, 30)}, and not an integer"
            features[name] = int(data)
    return features, ""


@dataclass(frozen=True)
class _WebDataset(Container):
    name, format, parser = "WebDataset", "webdataset", "row"
    default_id, has_members = (KEY,), True

    def is_shard(self, name: str) -> bool:
        return bool(re.search(r"\.(tar(\.(xz|bz2|zstd?))?|t(gz|xz|bz2?|zst))$", name))

    def recognizes(self, contents: stream.Contents) -> bool:
        return stream.is_tar(contents.start)

    def read(self, shard: Shard, contents: stream.Contents, tally: Tally) -> Batches:
        batch: list[tuple[dict[str, bytes | int], str, int, int]] = []
        seen: dict[int, _Seen] = {}  # By the hash of a key.
        index, size, limit = -1, 0, shard.reading.max_record_bytes
        if contents.compression == "none":
            tally.notes.add(_NO_CHECKSUMS)
        for index, item in enumerate(_samples(shard, contents, tally)):
            if not shard.span.first <= index < shard.span.stop:
                continue
            if isinstance(item, Break):
                sample = shard.sample(index, item.offset, item.detail)
                tally.add(item.code, None, sample, hint=item.hint or _AGAIN)
            elif item.size > limit:
                detail = f"the sample is past the limit of {limit:,} bytes (see --max-record-bytes)"
                add_lost(tally, shard.sample(index, item.offset, detail), 1)
            else:
                features, reason = _features(item)
                this = _Seen(index, item.offset, hash(frozenset(features)))
                if (first := seen.setdefault(hash(item.key), this)) is not this:
                    _add_scattered(shard, item.key, first, this, tally)
                    seen[hash(item.key)] = first._replace(fields=0)
                batch.append((features, reason, index, item.offset))
                size += item.size + 64 * len(features)
            if size >= stream.CHUNK:
                yield _native.batch_of_dicts(batch, size)
                batch, size = [], 0
        yield _native.batch_of_dicts(batch, size)
        return index + 1

    def copy(
        self, shard: Shard, contents: stream.Contents, selections: Sequence[Selection]
    ) -> Iterator[int]:
        with ExitStack() as stack:
            archives = []
            for indexes, file in selections:
                write = stack.enter_context(compressing(file, contents.compression))
                archive = tarfile.open(mode="w|", fileobj=adapters.CallWriter(write))  # noqa: SIM115
                archives.append((indexes, stack.enter_context(archive)))
            for index, item in enumerate(_samples(shard, contents, Tally())):
                if isinstance(item, Break):
                    if item.is_in_stream and item.code == "corrupt-data":
                        raise self.unverifiable(shard)
                    continue
                for archive in (archive for indexes, archive in archives if index in indexes):
                    for _, (info, data) in item.members:
                        info.type, info.size = tarfile.REGTYPE, len(data)
                        archive.addfile(info, io.BytesIO(data))
                    archive.members.clear()  # type: ignore[attr-defined]
                    yield 1


def _add_scattered(shard: Shard, key: str, first: _Seen, this: _Seen, tally: Tally) -> None:
    """If the two have other fields, the first is only a part of the sample too."""
    samples = [
        shard.sample(*this[:2], f"the key {quote(key)} came before, at record {first.record}")
    ]
    if first.fields not in (0, this.fields):
        detail = f"the key {quote(key)} has more files at record {this.record}"
        samples.append(shard.sample(*first[:2], detail))
    tally.add("scattered-sample", None, *samples, count=len(samples))


WEBDATASET = _WebDataset()
