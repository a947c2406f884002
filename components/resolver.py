"""`last_passed`, a resolver that finds the examples that last passed the gate."""

import os
from collections.abc import Mapping
from itertools import groupby
from typing import Any

from ml_metadata.proto import metadata_store_pb2
from tfx import types
from tfx.dsl.components.base.base_node import BaseNode
from tfx.dsl.components.common.resolver import RESOLVER_CONFIG, Resolver, ResolverStrategy
from tfx.types import standard_artifacts

from recordgate.components import history, parameters
from recordgate.components.artifacts import Artifacts
from recordgate.components.gate import RecordGate
from recordgate.components.spans import MOST_SPANS, check_count, latest
from recordgate.errors import RecordgateError
from recordgate.report.tally import Tally
from recordgate.report.values import Sample
from recordgate.report.words import listing
from recordgate.storage import PathLike

_DEFAULT_ID = "RecordGate"
_OUTPUT = "checked_examples"
# The inputs of RecordDiff and RecordDrift that hold the new examples.
_CANDIDATES = ("candidate", "current", "current_statistics")
PARAMETERS = {
    # Set if the control is from `last_passed()`.
    **parameters.optional(str, "gate_id"),
    **parameters.optional(int, "gate_is_absent"),
    # Set if it is from a URI.
    **parameters.optional(str, "baseline_uri"),
    **parameters.UNCACHED,
}


class LastPassedStrategy(ResolverStrategy):
    """`control` is the gate's last run, even from TFX's cache, and as many more spans as asked.

    `history` is all the spans that RecordDrift may need.

    Kubeflow's compiler refuses a strategy that it does not know. That is good: it ignores a
    channel's producer, and would take the candidate for its own control.
    """

    def __init__(self, spans: int = 1) -> None:
        self._spans = spans

    def resolve_artifacts(self, store: Any, input_dict: Artifacts) -> Artifacts:
        passed = {examples.id: examples for examples in input_dict.get("control", ())}
        events = [
            event
            for event in (store.get_events_by_artifact_ids(list(passed)) if passed else ())
            # An Importer of the same folder gives the gate's artifact as its own output.
            if event.type == metadata_store_pb2.Event.OUTPUT and event.path.steps[0].key == _OUTPUT
        ]
        outputs = sorted((event.execution_id, event.artifact_id) for event in events)
        runs = [[passed[id] for _, id in run] for _, run in groupby(outputs, lambda item: item[0])]
        spans, last = history.passed_in(runs), set(map(history.key_of, runs[-1] if runs else ()))
        control = latest(spans, max(self._spans, len(last)), last)
        remembered = spans[-MOST_SPANS:]
        return {"control": history.examples_of(control), "history": history.examples_of(remembered)}


class GateChannel(types.Channel):
    """A gate's output in any run.

    The gate is made after its resolver and may be renamed, so its id is looked up only when the
    pipeline is compiled. By then each node knows its neighbours.
    """

    resolver: Resolver

    def __init__(self, gate_id: str | None) -> None:
        super().__init__(type=standard_artifacts.Examples, output_key=_OUTPUT)
        self._gate_id = gate_id

    @property
    def producer_component_id(self) -> str:
        ids = self._gate_ids()
        if len(ids) > 1:
            raise RecordgateError(
                f'last_passed() seeks the gate "{_DEFAULT_ID}", and the gates are {listing(ids)}; '
                "name one with `gate_id`"
            )
        return ids[0]

    def parameters(self) -> dict[str, str | int]:
        """What a consumer's executor needs to know of the gate."""
        gate_id = self._gate_ids()[0]
        # A resolver has no neighbours outside a pipeline, as in a notebook.
        absent = self.resolver.downstream_nodes and all(g.id != gate_id for g in self._gates())
        return {"gate_id": gate_id, "gate_is_absent": int(bool(absent))}

    def _gate_ids(self) -> list[str]:
        """The gates that could be meant."""
        if self._gate_id is not None:
            return [self._gate_id]
        users = [
            (n, key)
            for n in self.resolver.downstream_nodes
            for key in _CANDIDATES
            if key in n.inputs
        ]
        gates = self._gates()
        reporting = [
            gate
            for gate in gates
            for node, _ in users
            if any(gate.inputs.get(key) in node.outputs.values() for key in ("diff", "drift"))
        ]
        guarding = [
            g for g in gates for node, key in users if g.inputs["examples"] is node.inputs[key]
        ]
        ids = sorted({gate.id for gate in reporting or guarding or gates})
        return [_DEFAULT_ID] if not ids or _DEFAULT_ID in ids else ids

    def _gates(self) -> list[RecordGate]:
        seen: set[BaseNode] = set()
        waiting = {self.resolver}
        while waiting:
            seen.add(node := waiting.pop())
            waiting |= (node.upstream_nodes | node.downstream_nodes) - seen
        return [node for node in seen if isinstance(node, RecordGate)]


def last_passed(gate_id: str | None = None, *, spans: int = 1) -> Resolver:
    """A resolver whose `control` output is the last `spans` that passed the gate, or its last run.

    By default that is the gate that takes the report of RecordDiff or RecordDrift, whatever its id.
    """
    passed = GateChannel(gate_id)
    config = {"spans": spans} if check_count(spans) > 1 else None
    passed.resolver = Resolver(
        strategy_class=LastPassedStrategy, config=config, control=passed, history=passed
    )
    return passed.resolver.with_id(f"LastPassed{spans if config else ''}{gate_id or _DEFAULT_ID}")


def is_resolved(channel: types.BaseChannel | None) -> bool:
    return isinstance(getattr(channel, "producer_component", None), Resolver)


def history_of(channel: Any) -> dict[str, Any]:
    """For the output of `last_passed()`, what lets RecordDrift look further back."""
    if not is_resolved(channel):
        return {}
    node = channel.producer_component
    if not isinstance(node.raw_inputs[channel.output_key], GateChannel):
        return {}
    count = node.exec_properties[RESOLVER_CONFIG].get("spans", 1)
    return {"history": node.outputs["history"], "spans": count}


def uri_parameters(baseline_uri: PathLike | None) -> dict[str, Any]:
    if baseline_uri is None:
        return {}
    return {"baseline_uri": os.fspath(baseline_uri), **parameters.uncached()}


def gate_parameters(node: BaseNode) -> dict[str, str | int]:
    """The parameters that name the gate. Do not cache them: the gate may be added later."""
    if resolved := node.inputs.get("resolved"):
        source = resolved.producer_component.raw_inputs[resolved.output_key]
        if isinstance(source, GateChannel):
            return source.parameters()
    return {}


def is_from_gate(properties: Mapping[str, Any]) -> bool:
    return bool(properties.get("gate_id") or properties.get("baseline_uri"))


def tally_absent_gate(tally: Tally, properties: Mapping[str, Any], *, has_control: bool) -> None:
    gate_id = properties.get("gate_id")
    if gate_id is None or not properties.get("gate_is_absent"):
        return
    absent = f'last_passed() seeks the gate "{gate_id}", which this pipeline does not have'
    hint = "Correct `gate_id`. If the gate is there, call `gate.add_upstream_node(resolver)`."
    if not has_control:
        raise RecordgateError(f"{absent}, so there would never be a control. {hint}")
    detail = f"{absent}, so no run of it replaces the control"
    tally.add("not-checked", None, Sample(detail=detail), hint=hint)
