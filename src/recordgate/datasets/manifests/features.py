"""Turns the features of a Hugging Face dataset into a contract."""

import glob
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from recordgate.contract.model import Check, Contract, Rule
from recordgate.datasets.manifests.statement import MALFORMED, Statement
from recordgate.expressions.parsing import in_backticks
from recordgate.formats import peeking
from recordgate.formats.shard import ClassNames, Shard
from recordgate.formats.stored_schemas import Stated
from recordgate.limits import MAX_FEATURES

_KINDS = {
    "bool": "INT64",
    "u?int.*": "INT64",
    "float.*|double": "FLOAT",
    ".*(string|binary)": "BYTES",
}
_ENCODINGS = {"image": "ANY_IMAGE", "audio": "ANY_SOUND"}
_NO_DECODER = re.compile(rb"(?s)....ftyp|\x1a\x45\xdf\xa3|\xff[\xf1\xf9]")  # MP4, WebM and AAC.
_UNLABELLED = "Label every record of a split, or none: -1 stands for no label."


class Feature(NamedTuple):
    """One column, or one field of a column."""

    path: tuple[str, ...]
    type: str  # Such as "int64" or "image". Empty for one that gives no rule.
    shape: tuple[int, ...] = ()  # Of the lists around it. -1 is any length.
    classes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return "/".join(self.path)


def from_card(
    node: Any, path: tuple[str, ...] = (), shape: tuple[int, ...] = ()
) -> Iterator[Feature]:
    if isinstance(node, list):
        for field in node:
            yield from from_card(field, (*path, str(field["name"])), shape)
    elif isinstance(node, str):
        yield Feature(path, node.lower(), shape)
    elif key := next((k for k in ("list", "large_list", "sequence") if k in node), None):
        yield from from_card(node[key], path, (*shape, int(node.get("length", -1))))
    elif key := next((k for k in ("struct", "dtype") if k in node), None):
        yield from from_card(node[key], path, shape)
    else:
        kind, said = next(item for item in node.items() if item[0] != "name")
        yield _leaf(path, kind.replace("_", ""), said or {}, shape)


def from_json(
    node: Any, path: tuple[str, ...] = (), shape: tuple[int, ...] = ()
) -> Iterator[Feature]:
    if isinstance(node, list):
        yield from from_json(node[0], path, (*shape, -1))
    elif not isinstance(kind := node.get("_type"), str):
        for name, field in node.items():
            yield from from_json(field, (*path, name), shape)
    elif "feature" in node:
        yield from from_json(node["feature"], path, (*shape, int(node.get("length", -1))))
    else:
        yield _leaf(path, node["dtype"] if kind == "Value" else kind.lower(), node, shape)


def _leaf(path: tuple[str, ...], kind: str, said: Any, shape: tuple[int, ...]) -> Feature:
    if kind == "classlabel":
        names = said.get("names") or ()
        names = [names[key] for key in sorted(names, key=int)] if isinstance(names, dict) else names
        return Feature(path, "class", shape, tuple(map(str, names)))
    if re.fullmatch(r"array\dd", kind):
        sizes = (-1 if size is None else int(size) for size in said["shape"])
        return Feature(path, said["dtype"], (*shape, *sizes))
    return Feature(path, kind, shape)


def _listed(found: Iterator[Feature]) -> list[Feature]:
    """A few lines of YAML can stand for any number of features, through aliases."""
    features = [feature for feature, _ in zip(found, range(MAX_FEATURES + 1), strict=False)]
    if len(features) > MAX_FEATURES:
        raise ValueError(f"it has more than {MAX_FEATURES:,} features, the limit")
    return features


def classes_of(features: Sequence[Feature]) -> ClassNames:
    return tuple((feature.name, feature.classes) for feature in features if feature.classes)


def described(said: Statement, found: Iterator[Feature], *, of_tars: bool = False) -> Statement:
    """The statement, with these features. Those of tars are of the decoded files."""
    features = [f for f in _listed(found) if f.classes or not of_tars]
    if not features:
        return said
    names = () if of_tars else tuple(dict.fromkeys(feature.path[0] for feature in features))
    stated = Stated(names, classes_of(features))
    return said._replace(columns=stated, contract=partial(to_contract, features))


def in_files(shards: Sequence[Shard]) -> list[Feature]:
    """The features that `datasets` stored in the first shard's schema."""
    with suppress(*MALFORMED):
        stored = peeking.metadata(shards[0])[b"huggingface"]
        return _listed(from_json(json.loads(stored)["info"]["features"]))
    return []


def to_contract(features: Sequence[Feature], shards: list[Shard]) -> Contract:
    """Any column may be null, and the shards may have others."""
    by_split: dict[str | None, Shard] = {}
    for shard in (shard for shard in shards if shard.file.size):
        by_split.setdefault(shard.file.split, shard)
    looked_at = [f.name for f in features if f.classes and not f.shape]
    looked_at += [f"{f.name}/bytes" for f in features if f.type == "audio"]
    firsts: dict[str, dict[str | None, list[Any]]] = defaultdict(dict)
    for split, shard in by_split.items() if looked_at else ():
        for name, values in peeking.first_values(shard, looked_at).items():
            firsts[name][split] = values
    rules, checks = [], []
    for feature in features:
        if feature.classes:
            rule, own = _of_classes(feature, firsts[feature.name], set(by_split))
            checks += own
        elif encoding := _ENCODINGS.get(feature.type):
            rule = Rule(f"{feature.name}/bytes", "BYTES", encoding=encoding)
            starts = (value for values in firsts[rule.name].values() for value in values)
            if any(isinstance(value, bytes) and _NO_DECODER.match(value) for value in starts):
                continue
        else:
            rule = rule_for(
                feature.name, feature.type, feature.shape, is_field=len(feature.path) > 1
            )
        rules.append(replace(rule, optional=True))
    named = {rule.name: rule for rule in rules if rule.kind}
    silent = tuple(glob.escape(name) for name in named)
    return Contract("", named, allow_unexpected=True, checks=tuple(checks), silent_if_unused=silent)


def rule_for(name: str, type: str, shape: tuple[int, ...], *, is_field: bool = False) -> Rule:
    """A field of a list's items may be null in any of them, so its length is not known."""
    kind = next((kind for types, kind in _KINDS.items() if re.fullmatch(types, type)), None)
    rule = Rule(name, kind)
    if narrow := re.fullmatch(r"(u?)int(8|16|32)", type):
        least = 0 if narrow[1] else -(1 << int(narrow[2]) - 1)
        rule = replace(rule, min=least, max=least + (1 << int(narrow[2])) - 1)
    if max(shape, default=0) < 0 or (shape and is_field):
        return rule
    if len(shape) > 1:
        return replace(rule, shape=shape)
    return replace(rule, min_length=max(shape, default=1), max_length=max(shape, default=1))


def _of_classes(
    feature: Feature, firsts: dict[str | None, list[Any]], splits: set[str | None]
) -> tuple[Rule, list[Check]]:
    """A split whose first labels are all -1 must have no other. JSON Lines may hold the names."""
    name, last = feature.name, len(feature.classes) - 1
    if any(isinstance(value, bytes) for values in firsts.values() for value in values):
        return Rule(name, "BYTES", allowed=frozenset(feature.classes)), []
    rule = replace(rule_for(name, "int64", feature.shape, is_field=len(feature.path) > 1), max=last)
    unlabelled = {split for split, values in firsts.items() if set(values) == {-1}}
    if feature.shape or not unlabelled:  # In a list, -1 marks an item that has no label.
        return replace(rule, min=-1 if feature.shape else 0), []
    checks = [
        Check(
            label,
            f"{in_backticks(name)} {test}",
            hint=_UNLABELLED,
            not_in_split=tuple(sorted(filter(None, skipped))),
        )
        for label, test, skipped in (
            (name, ">= 0", unlabelled),
            (f"unlabelled {name}", "== -1", splits - unlabelled),
        )
        if skipped != splits
    ]
    return replace(rule, min=-1), checks
