"""Spans as Examples artifacts, and the file in which the gate records those that passed."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from google.protobuf import json_format
from ml_metadata.proto import metadata_store_pb2
from tfx.types import Artifact, artifact_utils, standard_artifacts

from recordgate import storage
from recordgate.components import spans
from recordgate.components.examples import path_of
from recordgate.components.spans import Key, Span
from recordgate.errors import RecordgateError
from recordgate.limits import MAX_REPORT_BYTES

# Custom properties of examples that passed: the reason given to `accept`; the folder of the gate's
# record; and the fields of a Span.
ACCEPTED, RECORDED_AT = "accepted", "recorded_at"
STATISTICS, CHANGES, NEW_BASELINE = "statistics_uri", "accepted_changes", "new_baseline"
GATHERED = "gathered_artifacts"  # How many it is a copy of.
OF_ONE_GATE = (ACCEPTED, RECORDED_AT, GATHERED, STATISTICS, CHANGES, NEW_BASELINE)
_FILE, _VERSION = "passed.json", 1
_SPANS_FILE = "spans.json"

Run = list[Artifact]


def _number(artifact: Artifact, name: str) -> int:
    """ExampleGen's driver sets only the custom property."""
    stored = artifact.mlmd_artifact.properties
    if name in stored and stored[name].int_value:
        return int(stored[name].int_value)
    text = artifact.get_string_custom_property(name) or ""  # As old stores have it.
    return int(text) if text.isdecimal() else int(artifact.get_int_custom_property(name))


def key_of(artifact: Artifact) -> Key:
    return _number(artifact, "span") or str(artifact.uri).rstrip("/")


def spans_of(channel: Sequence[Artifact]) -> list[Span]:
    """The spans of a channel, with each version apart. Those with no number keep their order."""
    groups: dict[tuple[int, int, Key], Run] = {}
    for artifact in channel:
        number = _number(artifact, "span")
        place = number, number and _number(artifact, "version"), key_of(artifact)
        groups.setdefault(place, []).append(artifact)
    return [Span(place[2], examples=groups[place]) for place in sorted(groups, key=lambda p: p[:2])]


def passed_in(runs: Iterable[Run]) -> list[Span]:
    """The spans that a gate gave in these runs, which are oldest first, with what it noted."""
    return spans.in_order(_recalled(span) for run in runs for span in spans_of(run))


def examples_of(chosen: Iterable[Span]) -> list[Artifact]:
    return [examples for span in chosen for examples in span.examples]


def _recalled(span: Span) -> Span:
    first = span.examples[0]
    moved, stayed = json.loads(first.get_string_custom_property(CHANGES) or "[[], []]")
    return replace(
        span,
        statistics=first.get_string_custom_property(STATISTICS) or None,
        moved=frozenset(moved),
        stayed=frozenset(stayed),
        restarts=bool(first.get_int_custom_property(NEW_BASELINE)),
    )


def note(span: Span, checked: Artifact) -> None:
    """Puts what drift found of a span on the gate's output."""
    checked.set_string_custom_property(STATISTICS, span.statistics)
    if span.moved or span.stayed:
        changes = json.dumps([sorted(span.moved), sorted(span.stayed)])
        checked.set_string_custom_property(CHANGES, changes)
    if span.restarts:
        checked.set_int_custom_property(NEW_BASELINE, 1)


@dataclass(frozen=True)
class Described:
    """A span of statistics or of a drift report, and the URIs of its examples."""

    span: Span
    uris: Sequence[str]
    passed: bool = True


def write_described(artifact: Artifact, described: Iterable[Described]) -> None:
    document = [
        {
            "span": d.span.key,
            "uris": d.uris,
            "passed": d.passed,
            "statistics": os.path.basename(d.span.statistics or ""),
            "moved": sorted(d.span.moved),
            "stayed": sorted(d.span.stayed),
            "restarts": d.span.restarts,
        }
        for d in described
    ]
    storage.write_text(os.path.join(artifact.uri, _SPANS_FILE), json.dumps(document))


def read_described(artifact: Artifact) -> list[Described]:
    """Empty for an artifact that does not tell its spans apart."""
    path = os.path.join(artifact.uri, _SPANS_FILE)
    if storage.file_size(path) is None:
        return []
    described = []
    for item in json.loads(storage.read_text(path, MAX_REPORT_BYTES)):
        changes = frozenset(item["moved"]), frozenset(item["stayed"])
        statistics = os.path.join(artifact.uri, item["statistics"])
        span = Span(item["span"], statistics, *changes, item["restarts"])
        described.append(Described(span, item["uris"], item["passed"]))
    return described


@dataclass
class Record:
    """What a gate remembers."""

    runs: list[Run] = field(default_factory=list)  # The examples that passed, oldest first.
    reasons: dict[str, Key] = field(default_factory=dict)  # The span that each was given for.
    stopped: set[str] = field(default_factory=set)  # URIs that passed, and were stopped later.
    excused: dict[str, list[str]] = field(default_factory=dict)  # The faults, by reason.

    @staticmethod
    def read(uri: str) -> "Record":
        """It is empty if there is no file yet."""
        path = os.path.join(path_of(uri), _FILE)
        if storage.file_size(path) is None:
            return Record()
        try:
            document = json.loads(storage.read_text(path, MAX_REPORT_BYTES))
            if document["version"] != _VERSION:
                raise ValueError(f"it has version {document['version']}")
            runs = [list(map(_to_examples, run)) for run in document["runs"]]
            reasons, excused = (dict(document.get(key, {})) for key in ("reasons", "excused"))
            return Record(runs, reasons, set(document.get("stopped", ())), excused)
        except (ValueError, KeyError, TypeError, json_format.ParseError) as error:
            raise RecordgateError(f"{path} is not what RecordGate writes: {error!r}") from error

    def write(self, uri: str) -> None:
        """Keeps the last run, and the last version of the newest spans."""
        newest = examples_of(passed_in(self.runs)[-spans.MOST_SPANS :])
        kept = set(map(id, [*newest, *(self.runs[-1] if self.runs else ())]))
        runs = [[examples for examples in run if id(examples) in kept] for run in self.runs]
        document = {
            "version": _VERSION,
            "runs": [list(map(_to_stored, run)) for run in runs if run],
            "reasons": self.reasons,
            "excused": self.excused,
            "stopped": sorted(self.stopped & {examples.uri for run in runs for examples in run}),
        }
        storage.write_text(os.path.join(path_of(uri), _FILE), json.dumps(document, sort_keys=True))


def _to_examples(stored: dict[str, Any]) -> Artifact:
    examples = standard_artifacts.Examples()
    examples.set_mlmd_artifact(json_format.ParseDict(stored, metadata_store_pb2.Artifact()))
    if examples.has_custom_property(artifact_utils.ARTIFACT_TFX_VERSION_CUSTOM_PROPERTY_KEY):
        examples.mlmd_artifact.state = metadata_store_pb2.Artifact.LIVE  # Or TFX ignores that.
    return examples


def _to_stored(examples: Artifact) -> object:
    source = examples.mlmd_artifact
    kept = metadata_store_pb2.Artifact(
        uri=source.uri, properties=source.properties, custom_properties=source.custom_properties
    )
    return json_format.MessageToDict(kept)
