"""Records the examples that passed the gate in each run, and chooses a baseline from them."""

import json
import os
from collections.abc import Sequence
from typing import Any

from google.protobuf import json_format
from ml_metadata.proto import metadata_store_pb2
from tfx.orchestration.data_types import RuntimeParameter
from tfx.types import Artifact, standard_artifacts

from recordgate import storage
from recordgate.components.examples import path_of
from recordgate.errors import RecordgateError

# Custom properties of examples that passed: the reason given to `accept`; whether that let drift
# through, so that earlier spans are no longer a baseline; and where their statistics are.
ACCEPTED, NEW_BASELINE, STATISTICS = "accepted", "new_baseline", "statistics_uri"
OF_ONE_GATE = (ACCEPTED, NEW_BASELINE, STATISTICS)
MOST_RUNS = 100
_FILE, _VERSION = "passed.json", 1

Run = list[Artifact]


def each_run() -> RuntimeParameter:
    """A parameter that differs in each run, as TFX's cache cannot see the file at a URI change."""
    return RuntimeParameter("pipeline-run-id", ptype=str, default="unset")


def check_spans(spans: int) -> int:
    if not 1 <= spans <= MOST_RUNS:
        raise RecordgateError(f"spans is from 1 to {MOST_RUNS}, not {spans}")
    return spans


def _uris(run: Run) -> list[str]:
    return sorted(examples.uri for examples in run)


def latest(runs: Sequence[Run], spans: int) -> list[Artifact]:
    """The examples of the last `spans` runs. `runs` is oldest first, and a rerun counts once."""
    chosen: list[Run] = []
    for run in reversed(runs):
        if _uris(run) not in map(_uris, chosen):
            chosen.append(run)
        if len(chosen) == spans or any(e.get_int_custom_property(NEW_BASELINE) for e in run):
            break
    return [examples for run in reversed(chosen) for examples in run]


def read_runs(uri: str) -> list[Run]:
    """The runs that passed the gate, oldest first. There are none if there is no file yet."""
    path = os.path.join(path_of(uri), _FILE)
    if storage.file_size(path) is None:
        return []
    try:
        document = json.loads(storage.read_text(path))
        if document["version"] != _VERSION:
            raise ValueError(f"it has version {document['version']}")
        return [list(map(_to_examples, run)) for run in document["runs"]]
    except (ValueError, KeyError, TypeError, json_format.ParseError) as error:
        raise RecordgateError(f"{path} is not what RecordGate writes: {error!r}") from error


def _to_examples(stored: dict[str, Any]) -> Artifact:
    examples = standard_artifacts.Examples()
    examples.set_mlmd_artifact(json_format.ParseDict(stored, metadata_store_pb2.Artifact()))
    return examples


def _to_stored(examples: Artifact) -> object:
    source = examples.mlmd_artifact
    kept = metadata_store_pb2.Artifact(
        uri=source.uri, properties=source.properties, custom_properties=source.custom_properties
    )
    return json_format.MessageToDict(kept)


def record_run(uri: str, passed: Run) -> None:
    runs = [*read_runs(uri), passed][-MOST_RUNS:]
    document = {"version": _VERSION, "runs": [list(map(_to_stored, run)) for run in runs]}
    storage.write_text(os.path.join(path_of(uri), _FILE), json.dumps(document, sort_keys=True))
