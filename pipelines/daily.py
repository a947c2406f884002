"""Checks the newest span against the contract and the last week, and trains on those that passed.

DATA holds a folder for each day: span-1, span-2 and so on. Further flags go to Beam.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

from tfx import v1 as tfx

from recordgate.components import (
    RecordDrift,
    RecordGate,
    RecordStatistics,
    RecordValidator,
    passed_spans,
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
    accept_features: Sequence[str] | None = None
    train_spans: int = 7
    options: str | None = None


def create_pipeline(
    settings: Settings, beam_args: Sequence[str], metadata: str | None
) -> tfx.dsl.Pipeline:
    """`metadata` is the path of a SQLite file, or None where the orchestrator has its own store."""
    globs = (f"span-{{SPAN}}/{glob}" for glob in (settings.train_files, settings.eval_files))
    example_gen = gated.import_examples(settings.data, *globs)
    examples = example_gen.outputs["examples"]
    numbers = *settings.features, settings.label
    contract_gen = gated.contract_for(settings.data, settings.contract, settings.options, numbers)
    contract = contract_gen.outputs["contract"]
    validator = RecordValidator(examples=examples, contract=contract)
    statistics = RecordStatistics(examples=examples, contract=contract)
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
        accept_features=settings.accept_features,
    )
    window = passed_spans(gate, settings.train_spans)
    schema = contract_gen.outputs["parsing_schema"]
    trainer = gated.trainer_of(
        window.outputs["examples"], schema, settings.features, settings.label
    )
    nodes = [example_gen, contract_gen, validator, statistics, drift, gate, window, trainer]
    return gated.assemble("recordgate-daily", settings.root, nodes, beam_args, metadata)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--data", required=True, help="the folder of the spans")
    parser.add_argument("--root", required=True, help="where artifacts and the baseline go")
    parser.add_argument("--contract", action="append", required=True)
    parser.add_argument("--options", help="the generator's, if the contract has blocks")
    parser.add_argument("--features", nargs="+", required=True, help="numeric inputs")
    parser.add_argument("--label", required=True, help="the number to predict")
    parser.add_argument("--train-files", default=Settings.train_files, metavar="GLOB")
    parser.add_argument("--eval-files", default=Settings.eval_files, metavar="GLOB")
    parser.add_argument("--spans", type=int, default=Settings.spans, help="in the baseline")
    parser.add_argument("--accept", default="", metavar="REASON", help="let one span's drift pass")
    parser.add_argument("--accept-features", nargs="+", metavar="GLOB", help="in these only")
    parser.add_argument("--train-spans", type=int, default=Settings.train_spans, metavar="N")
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
