"""Reports shards whose stored schemas differ. A reader uses one schema for them all."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from recordgate.formats.shard import ClassNames, Shard
from recordgate.report.parts import NamedCounts, Part
from recordgate.report.tally import Tally
from recordgate.report.values import Sample
from recordgate.report.words import listing, plural, quote

# A feature's name, its type (None for the null type), and its class names if it has any.
Column = tuple[str, str | None, tuple[str, ...]]
_Key = tuple[str | None, frozenset[Column]]  # A split, and a schema.
_Variants = dict[object, list[_Key]]  # The shards that say each thing of one column.
_MOST_NAMES = 1000
_REWRITE = "Write every shard with one schema"
_APART = "If the shards are different tables, check each table by itself."


class Stated(NamedTuple):
    """What a manifest says of the columns."""

    names: tuple[str, ...] = ()
    classes: ClassNames = ()
    may_grow: bool = False  # Whether older shards may lack a column.


@dataclass
class _Schemas(Part):
    shards: NamedCounts[_Key] = field(default_factory=NamedCounts)
    names: set[str] = field(default_factory=set)  # Of the outermost columns, of JSON Lines too.
    stated: dict[str, Stated] = field(default_factory=dict)  # By the manifest's name.


def count(tally: Tally, shard: Shard, columns: Collection[Column]) -> None:
    tally[_Schemas].shards.add((shard.file.split, frozenset(columns)), shard.file.name)


def add_names(tally: Tally, names: Iterable[str]) -> None:
    tally[_Schemas].names.update(islice(dict.fromkeys(names), _MOST_NAMES))


def state(tally: Tally, manifest: str, stated: Stated) -> None:
    tally[_Schemas].stated[manifest] = stated


def _contradictions(seen: _Schemas, stated: Stated) -> Iterator[tuple[str, str]]:
    """Each column that is not as a manifest says, and how."""
    if stated.names and 0 < len(seen.names) < _MOST_NAMES:
        for name in sorted(seen.names.symmetric_difference(stated.names)):
            if name in seen.names:
                yield name, "it does not list this column of the shards"
            else:
                yield name, "it lists this column, and no shard has it"
    classes = dict(stated.classes)
    for name, _, own in {column for _, columns in seen.shards.counts for column in columns}:
        if own and (said := classes.get(name, own)) != own:
            yield name, f"it has {_worded(said, own)}; in a shard there is {_worded(own, said)}"


def columns_seen(tally: Tally) -> set[Column]:
    return {column for _, columns in tally[_Schemas].shards.counts for column in columns}


def conclude(tally: Tally, optional: Collection[str]) -> None:
    """A shard may lack the `optional` columns."""
    shards = tally[_Schemas].shards
    for manifest, stated in tally[_Schemas].stated.items():
        for name, detail in sorted(_contradictions(tally[_Schemas], stated)):
            tally.add("bad-metadata", name, Sample(manifest, detail=detail))
    types: dict[str, _Variants] = defaultdict(lambda: defaultdict(list))
    classes: dict[str, _Variants] = defaultdict(lambda: defaultdict(list))
    by_split = defaultdict(list)
    for key in shards.counts:
        by_split[key[0]].append(key)
        for name, kind, class_names in key[1]:
            if kind:
                types[name][kind].append(key)
            if class_names:
                classes[name][class_names].append(key)
    odd: dict[str, list[tuple[_Key, str]]] = defaultdict(list)
    may_grow = any(stated.may_grow for stated in tally[_Schemas].stated.values())
    for keys in () if may_grow else by_split.values():
        for name, variants in _presence(keys):
            if name not in optional:
                odd[name] += _odd_ones(shards, variants)
    hints = dict.fromkeys(odd, f"{_REWRITE}, or make the column `optional: true` in the contract.")
    for name, variants in (*types.items(), *classes.items()):
        if len(variants) > 1:
            odd[name] += _odd_ones(shards, variants)
            hints[name] = f"{_REWRITE}."
    for name, found in odd.items():
        for key, detail in dict(found).items():
            samples = (Sample(file, detail=detail) for file in shards.names[key])
            hint, files = f"{hints[name]} {_APART}", shards.counts[key]
            tally.add_in(key[0], "mixed-schemas", name, *samples, count=files, hint=hint)


def _presence(keys: list[_Key]) -> Iterator[tuple[str, _Variants]]:
    """Each column that only some of these schemas have."""
    held = Counter(name for _, columns in keys for name, _, _ in columns)
    named = {key: {name: kind for name, kind, _ in key[1]} for key in keys}
    for name in (name for name, schemas in held.items() if schemas < len(keys)):
        variants: _Variants = defaultdict(list)
        for key, own in named.items():
            variants[name in own].append(key)
        # The null type stands for any other, so for a struct with any fields too.
        is_null = all(named[key][name] is None for key in variants[True])
        parents = [name[:at] for at, letter in enumerate(name) if letter == "/"]
        variants[False] = [
            key
            for key in variants[False]
            if all(named[key].get(parent, "") is not None for parent in parents)
            and not (is_null and any(other.startswith(f"{name}/") for other in named[key]))
        ]
        if variants[False]:
            yield name, variants


def _odd_ones(shards: NamedCounts[_Key], variants: _Variants) -> Iterator[tuple[_Key, str]]:
    """The schemas that differ from that of most shards, each with how."""
    sizes = {said: sum(shards.counts[key] for key in keys) for said, keys in variants.items()}
    firsts = {said: min(shards.names[key][0] for key in keys) for said, keys in variants.items()}
    usual, *others = sorted(variants, key=lambda said: (-sizes[said], firsts[said]))
    where = firsts[usual] + (f" and {plural(sizes[usual] - 1, 'other')}" * (sizes[usual] > 1))
    for said in others:
        detail = f"the shard has {_worded(said, usual)}; in {where} there is {_worded(usual, said)}"
        yield from ((key, detail) for key in variants[said])


def _worded(said: object, other: object) -> str:
    if isinstance(said, tuple) and isinstance(other, tuple):
        pairs = enumerate(zip(said, other, strict=False))
        first = next((n for n, (ours, theirs) in pairs if ours != theirs), None)
        if first is None:
            return f"a list of {plural(len(said), 'class name')}"
        return f"a list of classes that goes {listing([*map(quote, said[first:])])} from {first}"
    if isinstance(said, bool):
        return "this column" if said else "no such column"
    return f"the type {said}"
