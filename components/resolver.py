"""`last_passed`, the resolver of what last passed the gate."""

from typing import Any

from ml_metadata.proto import metadata_store_pb2
from tfx import types
from tfx.dsl.components.base.base_node import BaseNode
from tfx.dsl.components.common.resolver import Resolver, ResolverStrategy
from tfx.types import standard_artifacts

from recordgate.components.artifacts import Artifacts
from recordgate.components.gate import RecordGate
from recordgate.errors import RecordgateError
from recordgate.report.words import listing

_DEFAULT_ID = "RecordGate"
_OUTPUT = "checked_examples"


class LastPassedStrategy(ResolverStrategy):
    """Every artifact that the gate gave in its last run, be that a run from the cache.

    Kubeflow's compiler refuses a strategy that it does not know. That is as well: it ignores a
    channel's producer, and would take the candidate for its own control.
    """

    def resolve_artifacts(self, store: Any, input_dict: Artifacts) -> Artifacts:
        passed = {examples.id: examples for examples in input_dict.get("control", ())}
        events = [
            event
            for event in (store.get_events_by_artifact_ids(list(passed)) if passed else ())
            # An Importer of the same folder gives the gate's artifact as its own output.
            if event.type == metadata_store_pb2.Event.OUTPUT and event.path.steps[0].key == _OUTPUT
        ]
        last = max((event.execution_id for event in events), default=None)
        ids = sorted(event.artifact_id for event in events if event.execution_id == last)
        return {"control": [passed[id] for id in ids]}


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
        """What RecordDiff's executor needs to know of the gate."""
        gate_id = self._gate_ids()[0]
        # A resolver has no neighbours outside a pipeline, as in a notebook.
        absent = self.resolver.downstream_nodes and all(g.id != gate_id for g in self._gates())
        return {"gate_id": gate_id, "gate_is_absent": int(bool(absent))}

    def _gate_ids(self) -> list[str]:
        """The gates that could be meant."""
        if self._gate_id is not None:
            return [self._gate_id]
        diffs = [node for node in self.resolver.downstream_nodes if "candidate" in node.inputs]
        gates = self._gates()
        reporting = [g for g in gates for d in diffs if g.inputs.get("diff") in d.outputs.values()]
        guarding = [
            g for g in gates for d in diffs if g.inputs["examples"] is d.inputs["candidate"]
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


def last_passed(gate_id: str | None = None) -> Resolver:
    """A resolver whose `control` output, for RecordDiff, is what last passed the gate.

    By default that is the gate that takes the diff's report, whatever its id.
    """
    passed = GateChannel(gate_id)
    passed.resolver = Resolver(strategy_class=LastPassedStrategy, control=passed)
    return passed.resolver.with_id(f"LastPassed{gate_id or _DEFAULT_ID}")
