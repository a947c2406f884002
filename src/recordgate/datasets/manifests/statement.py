"""What a manifest says of a dataset's shards: their splits and their counts."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from recordgate.datasets.manifests.tfds import Copied, Listed

MALFORMED = (TypeError, ValueError, KeyError, AttributeError, RecursionError, OverflowError)

Copy = Mapping[str, Copied]  # By name.
# The text for a copy, or None if the file is only about shards that the copy lacks.
Rewrite = Callable[[Copy], str | None]


class Total(NamedTuple):
    """Some shards, with their split and the number of records in them all."""

    label: str
    names: frozenset[str]
    split: str | None
    records: int | None
    config: str = ""  # Of a Hugging Face dataset.


class Statement(NamedTuple):
    """What one side file says. Its names are relative to the folder that it describes."""

    shards: tuple[Listed, ...] = ()
    totals: tuple[Total, ...] = ()
    rewrite: Rewrite | None = None
    has_splits: bool = False  # Whether a total with no split means that its shards have none.
    absent: tuple[str, ...] = ()  # The configs that it describes, and that have no shard here.


Read = Callable[[str, Collection[str]], Statement | None]  # From its text, and the shards' names.
