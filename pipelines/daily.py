"""Trains on the newest span, unless it breaks the contract or has drifted from the last week's.

DATA holds a folder for each day: span-1, span-2 and so on. Further flags go to Beam.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

from tfx import v1 as tfx

from recordgate.components import (
    ContractGen,
    RecordDrift,
    RecordGate,
    RecordStatistics,
    RecordValidator,
)
from recordgate.errors import RecordgateError
from recordgate.pipelines import gated, local


@dataclass(frozen=True, kw_only=True)
class Settings:
    data: str
    root: str
    contract: str | Sequence[str]  # Several are layers, the last on top.
    features: Sequence[str]
    label: str
    train_files: str = "train/*"
    eval_files: str = "val/*"
    spans: int = 7  # A whole week, since days differ by weekday.
    accept: str = ""


def create_pipeline(
    settings: Settings, beam_args: Sequence[str], metadata: str | None
) -> tfx.dsl.Pipeline:
    """`metadata` is the path of a SQLite file, or None where the orchestrator has its own store."""
    globs = (f"span-{{SPAN}}/{glob}" for glob in (settings.train_files, settings.eval_files))
    example_gen = gated.import_examples(settings.data, *globs)
    examples = example_gen.outputs["examples"]
    contract_gen = ContractGen(contract_path=settings.contract)
    contract = contract_gen.outputs["contract"]
    validator = RecordValidator(examples=examples, contract=contract)
    statistics = RecordStatistics(examples=examples)
    # A URI, and not `last_passed()`, so that the pipeline also compiles for Kubeflow V2.
    baseline_uri = os.path.join(settings.root, "baseline")
    drift = RecordDrift(
        current=statistics.outputs["statistics"],
        contract=contract,
        baseline_uri=baseline_uri,
        spans=settings.spans,
    )
    gate = RecordGate(
        examples=examples,
        validation=validator.outputs["report"],
        drift=drift.outputs["report"],
        accept=tfx.dsl.experimental.RuntimeParameter("accept", ptype=str, default=settings.accept),
        baseline_uri=baseline_uri,
    )
    trainer = gated.trainer_after(gate, settings.features, settings.label)
    nodes = [example_gen, contract_gen, validator, statistics, drift, gate, trainer]
    return gated.assemble("recordgate-daily", settings.root, nodes, beam_args, metadata)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--data", required=True, help="the folder of the spans")
    parser.add_argument("--root", required=True, help="where artifacts and the baseline go")
    parser.add_argument("--contract", action="append", required=True)
    parser.add_argument("--features", nargs="+", required=True, help="float inputs")
    parser.add_argument("--label", required=True, help="the float to predict")
    parser.add_argument("--train-files", default=Settings.train_files, metavar="GLOB")
    parser.add_argument("--eval-files", default=Settings.eval_files, metavar="GLOB")
    parser.add_argument("--spans", type=int, default=Settings.spans, help="in the baseline")
    parser.add_argument("--accept", default="", metavar="REASON", help="let this run's drift pass")
    parsed, beam_args = parser.parse_known_args(argv)
    settings = Settings(**{field.name: getattr(parsed, field.name) for field in fields(Settings)})
    settings = replace(settings, root=os.path.abspath(settings.root))
    try:
        metadata = os.path.join(settings.root, "metadata.sqlite")
        pipeline = create_pipeline(settings, beam_args or local.BEAM_ARGS, metadata)
        tfx.orchestration.LocalDagRunner().run(pipeline)
    except RecordgateError as error:
        sys.exit(f"recordgate: {error}")


if __name__ == "__main__":
    main()
