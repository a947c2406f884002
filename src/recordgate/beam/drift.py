"""DetectDrift, which compares current statistics with those of a baseline."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import apache_beam as beam
from apache_beam.transforms.window import GlobalWindows

from recordgate.arguments.inputs import Inputs
from recordgate.arguments.options import ContractOptions, SliceOptions
from recordgate.arguments.signatures import Unpack, takes_options
from recordgate.beam.transforms import for_pipeline
from recordgate.contract.load import Contracts
from recordgate.contract.model import Contract
from recordgate.drifting.comparing import compare
from recordgate.errors import RecordgateError
from recordgate.report.model import Report
from recordgate.stats.model import Statistics

_SIDES = ("baseline", "current")


class _Options(ContractOptions, SliceOptions):
    """The options of DetectDrift."""


class DetectDrift(beam.PTransform):
    """Compares PCollections of Statistics, and gives a PCollection of one Report.

        (baseline, current) | DetectDrift(contract)

    They may also come as a dict of "baseline" and "current". The baseline's elements are merged.
    They have no order, so no feature is said to have crept.
    """

    @takes_options
    def __init__(
        self,
        contract: Contracts | None = None,
        **keywords: Unpack[_Options],
    ) -> None:
        super().__init__()
        inputs = Inputs(**keywords)
        find = partial(inputs.contract, contract, None)
        self._contract_for = for_pipeline(find, contract, *inputs.files)
        self._slices = inputs.slices

    def expand(self, source: Any) -> beam.PCollection:
        sides: Any = [source.get(s) for s in _SIDES] if isinstance(source, Mapping) else source
        given = isinstance(sides, Sequence) and [isinstance(s, beam.PCollection) for s in sides]
        if given != [True, True]:
            raise RecordgateError("apply DetectDrift to two PCollections of Statistics")
        pipeline = sides[0].pipeline
        keyed = [
            side
            | f"Unwindow{name}" >> beam.WindowInto(GlobalWindows())
            | f"Key{name}" >> beam.Map(_keyed, name)
            for name, side in zip(_SIDES, sides, strict=True)
        ]
        # With this, two empty inputs give an error and not silence.
        keyed.append(pipeline | "Always" >> beam.Create([(0, ("", ""))]))
        together = keyed | beam.Flatten() | beam.GroupByKey() | beam.Values()
        return together | "Compare" >> beam.Map(
            _compare, self._contract_for(pipeline), self._slices
        )


def _keyed(statistics: Any, side: str) -> tuple[int, tuple[str, str]]:
    if not isinstance(statistics, Statistics):
        found = type(statistics).__name__
        raise RecordgateError(f"DetectDrift takes Statistics, not {found}; use ComputeStatistics")
    return 0, (side, statistics.to_json())


def _compare(
    items: Iterable[tuple[str, str]], contract: Contract | None, slices: Sequence[str]
) -> Report:
    ordered = sorted(items)
    baselines, currents = (
        [Statistics.from_json(text) for side, text in ordered if side == wanted]
        for wanted in _SIDES
    )
    if not baselines or len(currents) != 1:
        found = f"{len(baselines)} and {len(currents)}"
        raise RecordgateError(
            f"DetectDrift needs baselines and one current Statistics, not {found}"
        )
    return compare(baselines, currents[0], contract, slices=slices)
