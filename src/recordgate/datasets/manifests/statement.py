"""What a manifest says of a dataset, and the folder that it is read from."""

import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, cast

from recordgate import formats
from recordgate.contract.model import Contract
from recordgate.formats.shard import Shard
from recordgate.formats.stored_schemas import Stated

_Value = TypeVar("_Value")
MALFORMED = (TypeError, ValueError, LookupError, AttributeError, RecursionError, OverflowError)


class Listed(NamedTuple):
    """A shard that must be there."""

    name: str
    split: str = ""  # Empty if the manifest does not say.
    records: int | None = None
    md5: str = ""


class Total(NamedTuple):
    """Some shards, with their split and the number of records in them all."""

    label: str
    names: frozenset[str]
    split: str | None
    records: int | None


class Fault(NamedTuple):
    code: str
    name: str  # Of the file that it is about.
    detail: str


class Copied(NamedTuple):
    """A shard of a repaired copy."""

    path: str
    split: str | None
    records: int
    size: int
    is_rewritten: bool


Copy = Mapping[str, Copied]  # By name.
# The manifest's text for a copy, or None if it is only about shards that the copy lacks.
Rewrite = Callable[[Copy], str | None]


class Statement(NamedTuple):
    """What one manifest says. A module gives names relative to its `Folder`."""

    shards: Mapping[str, Listed] = {}
    totals: tuple[Total, ...] = ()  # Their files are shards too.
    # A feature, and for each shard how many records have each of its values.
    counts_by: tuple[str, Mapping[str, Mapping[int, int]]] = ("", {})
    has_splits: bool = False  # Whether a total with no split means that its shards have none.
    is_complete: bool = False  # Whether the folder has no other shards.
    is_one_of_many: bool = False  # Whether other shards have manifests of their own.
    format: str | None = None  # Of the shards, if TFDS has them in one.
    others: frozenset[str] = frozenset()  # Files that are rightly no shards.
    twins: frozenset[str] = frozenset()  # Those with the same records again, or older ones.
    faults: tuple[Fault, ...] = ()
    notes: tuple[str, ...] = ()
    config: str | None = None  # The one that was read, of a Hugging Face dataset.
    columns: Stated | None = None
    contract: Callable[[list[Shard]], Contract] | None = None  # For a dataset that has none.
    rewrite: Rewrite | None = None
    name: str = ""  # The manifest's own, and its folder's. `read_manifests` fills these in.
    folder: str = ""

    def files(self) -> set[str]:
        return set(self.shards).union(*(total.names for total in self.totals))


def listed(*shards: Listed) -> dict[str, Listed]:
    return {shard.name: shard for shard in shards}


@dataclass(frozen=True)
class Folder:
    """The folder that a manifest describes."""

    root: str
    names: Collection[str]  # Of all the files in it and below it.
    text: Callable[[str], str]
    is_wanted: Callable[[str], bool]  # False for a file that a glob or `--pattern` leaves out.
    usual: Callable[[], set[str]]  # The shards, by their names alone.
    format: str | None = None  # As the flags say.
    config: str | None = None
    _memos: dict[Any, Any] = field(default_factory=dict, init=False)

    def memo(self, work: Callable[["Folder"], _Value]) -> _Value:
        """What `work` makes of the folder, which is worked out once for all of its manifests."""
        if work not in self._memos:
            self._memos[work] = work(self)
        return cast(_Value, self._memos[work])

    def path(self, name: str) -> str:
        return os.path.join(self.root, name)

    @cached_property
    def has_tars(self) -> bool:
        return self.format in (None, "webdataset") and any(map(is_tar, self.names))


def is_tar(name: str) -> bool:
    return bool((container := formats.named_by(name)) and container.has_members)
