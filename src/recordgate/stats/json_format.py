"""The stored form of statistics, version 1."""

import json
import re
from dataclasses import asdict
from typing import Any

from recordgate.errors import RecordgateError
from recordgate.stats.values import Damage, FeatureStatistics, SplitStatistics, StatisticsValues

VERSION = 1
JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"\w+"\s*:')  # No shard starts so.
_NEEDS = {"BYTES": ("top", "sizes", "distinct"), None: ()} | dict.fromkeys(
    ("FLOAT", "INT64"), ("nonzero", "zeros", "nan", "distinct", "records_with_nonzero")
)


def to_json(statistics: StatisticsValues, *, with_hidden: bool = False) -> str:
    """One line for each feature. `with_hidden` is for a result on its way from a worker."""
    splits = []
    for name, split in statistics.splits.items():
        lines = (
            f"\n  {json.dumps(n)}: {_feature(f, with_hidden)}" for n, f in split.features.items()
        )
        head = f'{json.dumps(name)}: {{"records": {split.records}, "features": '
        splits.append(f"\n {head}{{{','.join(lines)}}}}}")
    damage = json.dumps(list(map(asdict, statistics.damage)))
    rest = f',\n "damage": {damage}' if statistics.damage else ""
    return f'{{"version": {VERSION}, "splits": {{{",".join(splits)}}}{rest}}}\n'


def _feature(feature: FeatureStatistics, with_hidden: bool) -> str:
    fields = {k: value for k, value in vars(feature).items() if value is not None or k == "kind"}
    if not with_hidden:
        del fields["hidden"]
    return json.dumps(fields, allow_nan=False)


def from_json(text: str) -> StatisticsValues:
    try:
        document = json.loads(text)
        if "verdict" in document:
            raise RecordgateError("it is a report, and not statistics; `stats --json` writes those")
        if document["version"] != VERSION:
            found = f"the statistics have version {document['version']}"
            raise RecordgateError(f"{found}, and this recordgate reads {VERSION}")
        splits = {name: _read_split(split) for name, split in document["splits"].items()}
        return StatisticsValues(splits, [Damage(**item) for item in document.get("damage", ())])
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise RecordgateError(f"not recordgate's statistics: {error!r}") from error


def _read_split(document: dict[str, Any]) -> SplitStatistics:
    features = {name: FeatureStatistics(**fields) for name, fields in document["features"].items()}
    for name, feature in features.items():
        if lacking := [field for field in _NEEDS[feature.kind] if getattr(feature, field) is None]:
            raise ValueError(f"{name} has no {lacking[0]}")
        if not 0 <= feature.present <= document["records"]:
            raise ValueError(f"{name} is in more records than there are")
    return SplitStatistics(int(document["records"]), features)
