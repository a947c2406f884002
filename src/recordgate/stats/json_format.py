"""The stored form of statistics, version 2. Version 1 has fewer fields."""

import json
import re
from dataclasses import asdict
from typing import Any

from recordgate.errors import RecordgateError
from recordgate.stats.values import (
    VERSION,
    Damage,
    FeatureStatistics,
    SplitStatistics,
    StatisticsValues,
)

JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"\w+"\s*:')  # No shard starts so.
_NEEDS = {"BYTES": ("top", "sizes", "distinct"), None: ()} | dict.fromkeys(
    ("FLOAT", "INT64"), ("nonzero", "zeros", "nan", "distinct", "records_with_nonzero")
)


def to_json(statistics: StatisticsValues, *, with_hidden: bool = False) -> str:
    """One line for each feature. `with_hidden` is for a result on its way from a worker."""
    splits = _object({n: _split(s, 2, with_hidden) for n, s in statistics.splits.items()}, 1)
    rules = "" if statistics.rules is None else f',\n "rules": {json.dumps(statistics.rules)}'
    damage = json.dumps(list(map(asdict, statistics.damage)))
    rest = f',\n "damage": {damage}' if statistics.damage else ""
    return f'{{"version": {statistics.version}, "splits": {splits}{rules}{rest}}}\n'


def _object(members: dict[str, str], depth: int) -> str:
    lines = (f"\n{' ' * depth}{json.dumps(name)}: {text}" for name, text in members.items())
    return f"{{{','.join(lines)}}}"


def _split(split: SplitStatistics, depth: int, with_hidden: bool) -> str:
    def fields(feature: FeatureStatistics) -> dict[str, Any]:
        found = {k: value for k, value in vars(feature).items() if value is not None or k == "kind"}
        if not with_hidden:
            del found["hidden"]
        return found

    features = {
        n: json.dumps(f, default=fields, allow_nan=False) for n, f in split.features.items()
    }
    text = f'"records": {split.records}, "features": {_object(features, depth)}'
    if split.fingerprints:
        text += f',\n{" " * depth}"fingerprints": {json.dumps(split.fingerprints)}'
    if split.slices:
        slices = {
            by: _object({v: _split(s, depth + 3, with_hidden) for v, s in own.items()}, depth + 2)
            for by, own in split.slices.items()
        }
        text += f',\n{" " * depth}"slices": {_object(slices, depth + 1)}'
    return f"{{{text}}}"


def from_json(text: str) -> StatisticsValues:
    try:
        document = json.loads(text)
        if "verdict" in document:
            raise RecordgateError("it is a report, and not statistics; `stats --json` writes those")
        if document["version"] not in (1, VERSION):
            found = f"the statistics have version {document['version']}"
            raise RecordgateError(f"{found}, and this recordgate reads 1 and {VERSION}")
        splits = {name: _read_split(split) for name, split in document["splits"].items()}
        damage = [Damage(**item) for item in document.get("damage", ())]
        rules = tuple(map(str, document["rules"])) if "rules" in document else None
        return StatisticsValues(splits, damage, rules, document["version"])
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise RecordgateError(f"not recordgate's statistics: {error!r}") from error


def _read_split(document: dict[str, Any]) -> SplitStatistics:
    records = int(document["records"])
    features = {n: _read_feature(n, fields, records) for n, fields in document["features"].items()}
    slices = {
        by: {value: _read_split(split) for value, split in own.items()}
        for by, own in document.get("slices", {}).items()
    }
    return SplitStatistics(records, features, slices, _read_hashes(document.get("fingerprints")))


def _read_hashes(counts: dict[str, int] | None) -> dict[str, int] | None:
    return None if counts is None else {hash: int(count) for hash, count in counts.items()}


def _read_feature(name: str, fields: dict[str, Any], records: int) -> FeatureStatistics:
    feature = FeatureStatistics(**fields)
    if lacking := [field for field in _NEEDS[feature.kind] if getattr(feature, field) is None]:
        raise ValueError(f"{name} has no {lacking[0]}")
    if not 0 <= feature.present <= records:
        raise ValueError(f"{name} is in more records than there are")
    feature.sample = _read_hashes(feature.sample)
    if "positions" in fields:
        feature.positions = [_read_feature(name, own, records) for own in fields["positions"]]
    if "elements" in fields:
        feature.elements = _read_feature(name, fields["elements"], records)
    return feature
