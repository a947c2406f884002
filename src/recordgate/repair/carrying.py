"""Copies the files that are no shards into a repaired dataset, and corrects their counts."""

import codecs
import io
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from recordgate import formats, storage
from recordgate.datasets.discovery import Listing
from recordgate.datasets.manifests import tfds as dataset_info
from recordgate.datasets.manifests.checksums import Subjects, is_checksum_file, with_checksums
from recordgate.datasets.manifests.editing import saved_like
from recordgate.datasets.manifests.statement import MALFORMED, Copied
from recordgate.errors import RecordgateError
from recordgate.formats.framed import TFRECORD
from recordgate.formats.jsonl.container import NAMED
from recordgate.formats.reader import Reader
from recordgate.formats.shard import File, Reading, Shard
from recordgate.limits import MAX_CONFIG_BYTES
from recordgate.repair.job import ACCOUNT, Copy
from recordgate.report.words import listing
from recordgate.storage.permissions import audience, write_for

REJECTED = ".rejected"  # Hidden, so that nothing takes its files for shards.
_EARLIER = f"{REJECTED}/.earlier"  # Where the account and the rejects of an earlier repair go.
_TOOLS_OWN = re.compile(r"(.*/)?\.(git|hg|svn|dvc|cache|snapshot|recordgate-\w+\.partial)(?=/|$)")
_INDEX_ENDINGS = (".idx", ".index", ".tfindex", ".tfidx")
_SUMMARY = "_metadata"
_MOST_SEARCHED = 1 << 20  # Bytes of a file of no known kind, for the names of shards.
_TFRECORD_FRAME = 16  # The bytes around a payload.
_CODECS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}

_HISTORY = "Not copied, as they are a tool's history or cache of the source: {}."
_UNCHECKED = "Not copied, as they are shards that were not read, or describe only those: {}."
_NO_FILE = "Not copied, as they are pipes, devices or broken links: {}."
_STALE = "Not copied, as they are checksums or indexes of files that changed; make them anew: {}."
_DOUBTFUL = "These files speak of a shard that changed, so their counts may be out of date: {}."


class Carrier:
    """Copies the other files of a dataset to `folder`, where its shards are already."""

    def __init__(self, found: Listing, copy: Copy, folder: str) -> None:
        self._root, self._folder = found.dataset.folder(), folder
        self._rewrites = {info.name: info.rewrite for info in found.infos if info.rewrite}
        self._changed = set(copy.rewritten)  # The files that are not as in the source.
        self._absent: set[str] = set()
        self._noted: dict[str, set[str]] = defaultdict(set)
        self._shards = {}
        for name, split in ((file.name, file.split) for file in found.files):
            path = os.path.join(folder, name)
            size, is_rewritten = os.path.getsize(path), name in self._changed
            self._shards[name] = Copied(path, split, copy.kept[name], size, is_rewritten)
        self._unchecked = _unchecked_shards(found)
        self.names = _other_files(found)
        self._subjects = Subjects([*self._shards, *self.names])

    def add(self, names: Iterable[str]) -> None:
        """Takes these files too, which a glob or a single shard does not take in."""
        self.names.update(set(names) - self._shards.keys())

    def run(self, texts: Mapping[str, str]) -> list[str]:
        """`texts` are for files to which the caller gives new contents. Returns notes."""
        for name in self._unchecked:
            self._leave_out(name, _UNCHECKED)
        # Checksums come last, since they may be of other side files.
        for name in sorted(
            self.names - self._unchecked, key=lambda name: (is_checksum_file(name), name)
        ):
            source = os.path.join(self._root, name)
            if own := _TOOLS_OWN.match(name):
                self._noted[_HISTORY].add(own[0])
            elif not _is_file(source, name):
                self._leave_out(name, _NO_FILE)
            elif name in (ACCOUNT, f".{ACCOUNT}") or name.startswith(f"{REJECTED}/"):
                self._changed.add(name)
                self._absent.add(name)
                earlier = name.removeprefix(f"{REJECTED}/")
                copy_side_file(source, os.path.join(self._folder, _EARLIER, earlier))
            elif os.path.basename(name) == _SUMMARY:
                self._summarize(name, source)
            else:
                self._carry(name, source, texts.get(name))
        return [note.format(listing(sorted(names))) for note, names in sorted(self._noted.items())]

    def _leave_out(self, name: str, why: str) -> None:
        self._noted[why].add(name)
        self._absent.add(name)
        self._changed.add(name)

    def _carry(self, name: str, source: str, given: str | None) -> None:
        data = None
        if self._changed or given or name in self._rewrites:
            is_index = name.lower().endswith(_INDEX_ENDINGS)
            is_known = is_index or is_checksum_file(name) or name in self._rewrites
            old, codec = _text_of(source, MAX_CONFIG_BYTES if is_known else _MOST_SEARCHED)
            about = self._subjects.of(name, "" if is_index else old) & self._changed
            if (text := given or self._recounted(name, source, old)) is None:
                return self._leave_out(name, _UNCHECKED)
            text = (
                self._index(old, about) if about and is_index else self._checked(name, text, about)
            )
            if text is None:
                return self._leave_out(name, _STALE)
            if text != old:
                self._changed.add(name)
                data = text.encode(codec, "surrogateescape")
        return copy_side_file(source, os.path.join(self._folder, name), data)

    def _checked(self, name: str, text: str, about: set[str]) -> str | None:
        """With the copy's checksums of the files `about`. None if it would still be wrong."""
        copies = {
            os.path.join(self._root, other): os.path.join(self._folder, other)
            for other in about - self._absent
        }
        text, has_all = with_checksums(text, copies)
        if about and is_checksum_file(name):
            has_sizes = name.endswith(".dvc")
            return text if has_all and about.isdisjoint(self._absent) and not has_sizes else None
        if name not in self._rewrites and not about.isdisjoint(self._shards):
            self._noted[_DOUBTFUL].add(name)
        return text

    def _recounted(self, name: str, source: str, old: str) -> str | None:
        if name not in self._rewrites:
            return old
        try:
            text = self._rewrites[name](self._shards)
        except MALFORMED as error:
            raise RecordgateError(f"cannot update the counts in {source}: {error!r}") from error
        return text and saved_like(old, text)

    def _summarize(self, name: str, source: str) -> None:
        """Parquet's _metadata has the row groups of every file below it."""
        inside, data = name.removesuffix(_SUMMARY), None
        changed = self._changed & {*self._shards, *self._unchecked}
        if any(shard.startswith(inside) for shard in changed):
            from recordgate.formats.parquet.copying import summary_of  # Imports pyarrow.

            below = (shard for shard in self._shards if shard.startswith(inside))
            data = summary_of({n.removeprefix(inside): self._shards[n].path for n in below})
            if data is None:
                return self._leave_out(name, _STALE)
            self._changed.add(name)
        return copy_side_file(source, os.path.join(self._folder, name), data)

    def _index(self, old: str, about: set[str]) -> str | None:
        """A new index, if it is as DALI's tfrecord2idx writes one: each frame's offset and size."""
        shards = [self._shards[shard] for shard in about if shard in self._shards]
        if len(shards) != 1 or not re.match(r"0 \d+$", old.partition("\n")[0].strip()):
            return None
        file = File("", shards[0].path, shards[0].size)
        reader = Reader(Shard(file, Reading(container=TFRECORD)))
        lines = "".join(
            f"{batch.offset(at)} {len(batch.payload(at)) + _TFRECORD_FRAME}\n"
            for batch in reader
            for at in range(len(batch))
        )
        is_plain = reader.container == TFRECORD and reader.compression == "none"
        return saved_like(old, lines) if is_plain else None


def account_name(found: Listing) -> str:
    """It is hidden where Hugging Face's reader could take it for one more JSON file of data."""
    is_json = any(NAMED.search(file.name) for file in found.files)
    is_open = any(i.config for i in found.infos) or not any(file.split for file in found.files)
    return f".{ACCOUNT}" if is_json and is_open else ACCOUNT


def copy_side_file(source: str, path: str, data: bytes | None = None) -> None:
    """Writes `data`, or else the source's bytes, for those who can read the source."""
    runs = not storage.is_url(source) and bool(os.stat(source).st_mode & 0o100)
    with (
        storage.open_file(source) if data is None else io.BytesIO(data) as contents,
        write_for(audience([source], path), path, executable=runs) as file,
    ):
        shutil.copyfileobj(contents, file)


def _other_files(found: Listing) -> set[str]:
    """A glob takes in few of the files beside its shards, so those that describe them are added."""
    names = {*found.passed_over, *(info.name for info in found.infos)}
    for name in (info.name for info in found.infos if info.format and found.dataset.glob()):
        folder = os.path.dirname(name)
        beside = storage.list_files(os.path.join(found.dataset.folder(), folder) or os.curdir)
        names |= {os.path.join(folder, n) for n, _ in beside or () if dataset_info.is_companion(n)}
    return names


def _unchecked_shards(found: Listing) -> set[str]:
    """Those that `--pattern` did not choose, and the shards again under another name or format."""
    names = set(found.aliases).union(*(info.twins for info in found.infos))
    if found.dataset.patterns and found.files:
        container = formats.named_by(found.files[0].name)
        format = found.dataset.format or (container.format if container else None)
        with suppress(RecordgateError):
            every = replace(found.dataset, patterns=(), format=format).discover()
            names |= {file.name for file in every.files}
    return names.intersection(found.passed_over)


def _is_file(source: str, name: str) -> bool:
    """An object's name may have parts that no local file can have."""
    is_local = not storage.is_url(source)
    return os.path.isfile(source) if is_local else {"", ".", ".."}.isdisjoint(name.split("/"))


def _text_of(path: str, limit: int) -> tuple[str, str]:
    """A file's text and its encoding. The text is empty if the file is binary or too large."""
    with storage.open_file(path) as file, storage.failing_as("read", path):
        data = file.read(1024)
        codec = _CODECS.get(data[:2], "utf-8")
        if codec != "utf-8" or b"\0" not in data:
            data += file.read(limit)
            with suppress(UnicodeError):
                if len(data) <= limit:
                    return data.decode(codec, "surrogateescape"), codec
    return "", codec
