"""`passed_spans`, a node that gives a trainer the last spans that passed the gate."""

import logging
from collections.abc import Mapping
from typing import Any, ClassVar

from tfx import types
from tfx.dsl.components.base import base_component, base_executor, executor_spec
from tfx.orchestration.portable.outputs_utils import RESOLVED_AT_RUNTIME
from tfx.types import Artifact, standard_artifacts
from tfx.types.component_spec import ChannelParameter

from recordgate.components import digests, handing, history, parameters
from recordgate.components.artifacts import Artifacts
from recordgate.components.examples import split_names, split_of
from recordgate.components.gate import RecordGate
from recordgate.components.spans import Span, check_count, latest
from recordgate.errors import RecordgateError


class Spec(parameters.Spec):
    PARAMETERS: ClassVar = {**parameters.optional(int, "spans"), **parameters.UNCACHED}
    INPUTS: ClassVar = {"checked_examples": ChannelParameter(type=standard_artifacts.Examples)}
    OUTPUTS: ClassVar = {"examples": ChannelParameter(type=standard_artifacts.Examples)}


class Executor(base_executor.BaseExecutor):
    def Do(
        self, input_dict: Artifacts, output_dict: Artifacts, exec_properties: Mapping[str, Any]
    ) -> None:
        checked, outputs = input_dict["checked_examples"], output_dict["examples"]
        uri = checked[0].get_string_custom_property(history.RECORDED_AT)
        if not uri:
            raise RecordgateError(
                "the gate has nowhere to record what passed on this orchestrator, and "
                "passed_spans() needs that; give RecordDrift or the gate a `baseline_uri`"
            )
        record = history.Record.read(uri)
        today = record.runs[-1] if checked[0].has_custom_property(history.GATHERED) else checked
        own = set(map(history.key_of, today))
        passed = history.passed_in([*record.runs, today])
        window = latest(passed, int(exec_properties["spans"]), own)
        channel = history.examples_of(s for s in window if s.key in own or _still_holds(s, record))
        handing.hand_on(channel, [handing.alias(e, outputs[0]) for e in channel], outputs)


def _still_holds(span: Span, record: history.Record) -> bool:
    if any(examples.uri in record.stopped for examples in span.examples):
        cause = "a later run stopped it"
    elif not all(map(_is_as_it_passed, span.examples)):
        cause = "its files were changed or deleted after it passed"
    else:
        return True
    logging.getLogger("recordgate").warning("passed_spans() leaves out %s: %s", span.name, cause)
    return False


def _is_as_it_passed(examples: Artifact) -> bool:
    passed = digests.passed_with(examples)
    names = [name for name in split_names(examples) if name in passed]
    return bool(names) and all(digests.digest(split_of(examples, n)) == passed[n] for n in names)


class PassedSpans(base_component.BaseComponent):
    """The node that `passed_spans` makes."""

    SPEC_CLASS = Spec
    EXECUTOR_SPEC = executor_spec.ExecutorClassSpec(Executor)


def passed_spans(gate: RecordGate, spans: int = 7) -> PassedSpans:
    """A node whose `examples` are the last `spans` that passed `gate`, this run's included.

    Each is there once, in its last version that passed. One whose files have changed is left out.
    """
    if not isinstance(gate, RecordGate):
        raise RecordgateError("passed_spans() takes the RecordGate itself, and not its output")
    spec = Spec(
        checked_examples=gate.outputs["checked_examples"],
        spans=check_count(spans),
        **parameters.uncached(),
        examples=types.Channel(type=standard_artifacts.Examples),
    )
    node = PassedSpans(spec=spec)
    node.outputs["examples"].set_external([RESOLVED_AT_RUNTIME])
    return node
