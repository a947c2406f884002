"""The pipeline: ExampleGen, then the validator and the diff, the gate, Transform and Trainer.

The diff is for a dataset that is generated again. A new span has new records, and every one would
be a difference, so daily.py compares it by its statistics.
"""

import argparse
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, fields, replace
from typing import Any

from tfx import v1 as tfx

from recordgate.components import ContractGen, RecordDiff, RecordGate, RecordValidator, last_passed
from recordgate.contract.load import Contracts, find_contract
from recordgate.contract.model import Rule
from recordgate.errors import RecordgateError

_MODULE = "recordgate.pipelines.trainer"


@dataclass(frozen=True, kw_only=True)
class Settings:
    data: str
    root: str
    control: str | None = None  # By default, the last dataset that passed the gate.
    contract: str | Sequence[str] | None = None  # Several are layers, the last on top.
    options: str | None = None
    train_files: str = "train/*"
    eval_files: str = "val/*"
    features: Sequence[str] = ("hero_velocity",)
    label: str = "hero_yaw_rate"
    diff: bool = True  # False for a new span, or to accept an intended change.
    skip: bool = False  # On bad data, skip Trainer and end normally instead of failing.


def parse_arguments(
    description: str | None, argv: Sequence[str] | None
) -> tuple[Settings, list[str]]:
    """The settings, and the remaining flags, which are Beam's."""
    parser = argparse.ArgumentParser(description=description, allow_abbrev=False)
    parser.add_argument("--data", required=True, help="the dataset to check and train on")
    parser.add_argument("--root", required=True, help="where artifacts go")
    compared = parser.add_mutually_exclusive_group()
    compared.add_argument(
        "--control",
        help="an earlier version of the same records; by default, the last that passed the gate",
    )
    compared.add_argument(
        "--no-diff",
        dest="diff",
        action="store_false",
        help="only validate: for a new span, whose records are all new, or to accept a change",
    )
    parser.add_argument(
        "--contract", action="append", help="by default, the data's contract.pbtxt or SafetyNet's"
    )
    parser.add_argument("--options", help="by default, the data's options file")
    parser.add_argument("--train-files", default=Settings.train_files, metavar="GLOB")
    parser.add_argument("--eval-files", default=Settings.eval_files, metavar="GLOB")
    parser.add_argument("--features", nargs="+", default=Settings.features, help="numeric inputs")
    parser.add_argument("--label", default=Settings.label, help="the number to predict")
    parser.add_argument("--skip", action="store_true", help="on bad data, skip Trainer and exit 0")
    parsed, rest = parser.parse_known_args(argv)
    return Settings(**{field.name: getattr(parsed, field.name) for field in fields(Settings)}), rest


def import_examples(folder: str, train: str, held_out: str) -> tfx.components.ImportExampleGen:
    globs = {"train": train, "eval": held_out}
    splits = [tfx.proto.Input.Split(name=name, pattern=glob) for name, glob in globs.items()]
    return tfx.components.ImportExampleGen(
        input_base=folder, input_config=tfx.proto.Input(splits=splits)
    )


def contract_for(
    data: str, paths: Contracts | None, options: str | None, numbers: Sequence[str]
) -> ContractGen:
    """The data's contract. Any of the model's `numbers` that it gives no kind is a float."""
    contract = find_contract(None if options else lambda: data, paths, options)
    if contract is None:
        raise RecordgateError(f"{data} has no contract and no options; give --contract")
    features = dict(contract.features)
    for name in numbers:
        rule = features.get(name, Rule(name, optional=True))
        if rule.kind == "BYTES" or name in contract.feature_lists:
            raise RecordgateError(f'the model takes numbers, and "{name}" is none')
        features[name] = replace(rule, kind=rule.kind or "FLOAT")
    return ContractGen(replace(contract, features=features))


def create_pipeline(
    settings: Settings, beam_args: Sequence[str], metadata: str | None
) -> tfx.dsl.Pipeline:
    """`metadata` is the path of a SQLite file, or None where the orchestrator has its own store."""
    globs = settings.train_files, settings.eval_files
    example_gen = import_examples(settings.data, *globs)
    examples = example_gen.outputs["examples"]
    numbers = *settings.features, settings.label
    contract_gen = contract_for(settings.data, settings.contract, settings.options, numbers)
    contract = contract_gen.outputs["contract"]
    validator = RecordValidator(examples=examples, contract=contract)
    nodes = [example_gen, contract_gen, validator]
    reports = {"validation": validator.outputs["report"]}
    if settings.diff:
        if settings.control:
            control_node = import_examples(settings.control, *globs).with_id("ControlExampleGen")
            control = control_node.outputs["examples"]
        else:
            control_node = last_passed()
            control = control_node.outputs["control"]
        differ = RecordDiff(control=control, candidate=examples, contract=contract)
        nodes += [control_node, differ]
        reports["diff"] = differ.outputs["report"]

    with ExitStack() as conditions:
        if settings.skip:
            for report in reports.values():
                blessed = report.future()[0].custom_property("blessed") == 1
                conditions.enter_context(tfx.dsl.Cond(blessed))
        gate = RecordGate(examples=examples, **reports)
        checked, schema = gate.outputs["checked_examples"], contract_gen.outputs["parsing_schema"]
        transform = tfx.components.Transform(
            examples=checked,
            schema=schema,
            preprocessing_fn=f"{_MODULE}.preprocessing_fn",
            custom_config={"features": list(settings.features)},
            materialize=False,  # Trainer applies the graph.
            disable_analyzer_cache=True,
            disable_statistics=True,
        )
        graph = transform.outputs["transform_graph"]
        nodes += [
            gate,
            transform,
            trainer_of(checked, schema, settings.features, settings.label, graph),
        ]
    return assemble("recordgate", settings.root, nodes, beam_args, metadata)


def trainer_of(
    examples: Any, schema: Any, features: Sequence[str], label: str, transform_graph: Any = None
) -> tfx.components.Trainer:
    return tfx.components.Trainer(
        examples=examples,
        schema=schema,
        transform_graph=transform_graph,
        run_fn=f"{_MODULE}.run_fn",
        train_args=tfx.proto.TrainArgs(num_steps=300),
        custom_config={"features": list(features), "label": label},
    )


def assemble(
    name: str, root: str, nodes: list[Any], beam_args: Sequence[str], metadata: str | None
) -> tfx.dsl.Pipeline:
    connect = tfx.orchestration.metadata.sqlite_metadata_connection_config
    return tfx.dsl.Pipeline(
        pipeline_name=name,
        pipeline_root=root,
        components=nodes,
        metadata_connection_config=connect(metadata) if metadata else None,
        beam_pipeline_args=list(beam_args),
        enable_cache=True,
    )
