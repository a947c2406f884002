"""Processes elements in batches, while each keeps its event time, windows and pane."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import apache_beam as beam
from apache_beam.utils.windowed_value import WindowedValue

from recordgate.beam import elements
from recordgate.validation.record_check import BATCH_BYTES

# Gives (tag, value, position) for a batch. The value takes the time and the windows of the batch's
# element at that position. A value about the whole batch has the position None.
Work = Callable[..., Iterable[tuple[str, Any, int | None]]]


def map_batches(
    records: beam.PCollection, label: str, work: Work, *tags: str, side: Any = None
) -> Any:
    """The outputs of `work`, by tag. No batch outlasts its bundle, so the input may be unbounded.

    An element that is in several windows, such as sliding ones, is in a batch once. If there is a
    `side`, which may be a side input, `work` gets it after the batch.
    """
    noted = records | f"Windows{label}" >> beam.Map(_with_windows)
    return noted | label >> beam.ParDo(_InBatches(work), side).with_outputs(*tags)


def _with_windows(element: Any, whole: Any = beam.DoFn.WindowedValueParam) -> Any:
    return element, tuple(dict.fromkeys(whole.windows))


class _InBatches(beam.DoFn):
    def __init__(self, work: Work) -> None:
        self._work = work

    def start_bundle(self) -> None:
        self._held: list[WindowedValue] = []
        self._size = 0

    def process(
        self,
        noted: Any,
        side: Any,
        time: Any = beam.DoFn.TimestampParam,
        window: Any = beam.DoFn.WindowParam,
        pane: Any = beam.DoFn.PaneInfoParam,
    ) -> Iterator[Any]:
        # Asking for the window makes Beam call this once for each window. Otherwise Beam would
        # repeat whatever a call yields once for each window of the call's own element.
        element, windows = noted
        self._more = () if side is None else (side,)
        if window != windows[0]:
            return
        self._held.append(WindowedValue(element, time, windows, pane))
        self._size += elements.size_of(element)
        if len(self._held) == elements.BATCH or self._size >= BATCH_BYTES:
            yield from self.finish_bundle()

    def finish_bundle(self) -> Iterator[Any]:
        held, self._held, self._size = self._held, [], 0
        if not held:
            return
        whole = WindowedValue(None, held[0].timestamp, held[0].windows[:1])
        for tag, value, position in self._work([member.value for member in held], *self._more):
            source = whole if position is None else held[position]
            yield beam.pvalue.TaggedOutput(tag, source.with_value(value))
