"""Processes elements in batches, while each keeps its event time, windows and pane."""

import secrets
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import apache_beam as beam
from apache_beam.pvalue import AsSideInput, TaggedOutput
from apache_beam.transforms.window import FixedWindows, GlobalWindows, Sessions
from apache_beam.utils.windowed_value import WindowedValue

from recordgate.beam import elements
from recordgate.beam.stages import tally_message
from recordgate.report.tally import Tally
from recordgate.validation.record_check import BATCH_BYTES

# Gives (tag, value, position) for a batch. The value takes the time and the windows of the batch's
# element at that position. A value about the whole batch has the position None. Tallies are merged
# into one message for the bundle, since a tally of statistics costs much to send.
Work = Callable[..., Iterable[tuple[str, Any, int | None]]]


def map_batches(
    records: beam.PCollection, label: str, work: Work, *tags: str, side: Any = None
) -> Any:
    """The outputs of `work`, by tag. No batch outlasts its bundle, so the input may be unbounded.

    An element that is in several windows, such as sliding ones, is in a batch once. If there is a
    `side`, which may be a side input, `work` gets it after the batch.
    """
    if is_in_one_window(records):
        if isinstance(side, AsSideInput):
            records = to_wait(records, label)
        return records | label >> beam.ParDo(_InBatches(work), side).with_outputs(*tags)
    noted = records | f"Windows{label}" >> beam.Map(_with_windows)
    return noted | label >> beam.ParDo(_OnceForAllWindows(work), side).with_outputs(*tags)


def to_wait(records: beam.PCollection, label: str) -> beam.PCollection:
    """For a step with a side input. FnApiRunner stalls if two such steps share their input."""
    return records | f"Before{label}" >> beam.Map(lambda element: element)


def is_in_one_window(records: beam.PCollection) -> bool:
    """Whether each element surely is."""
    return type(records.windowing.windowfn) in (GlobalWindows, FixedWindows, Sessions)


def _with_windows(element: Any, whole: Any = beam.DoFn.WindowedValueParam) -> Any:
    return element, tuple(dict.fromkeys(whole.windows))


class _InBatches(beam.DoFn):
    def __init__(self, work: Work) -> None:
        self._work = work

    def start_bundle(self) -> None:
        self._held: list[WindowedValue] = []
        self._size = 0
        self._tallies: dict[str, WindowedValue] = {}  # By tag.

    def process(self, element: Any, side: Any, whole: Any = beam.DoFn.WindowedValueParam) -> Any:
        self._side = side
        self._held.append(whole)
        self._size += len(element) if type(element) is bytes else elements.size_of(element)
        is_full = len(self._held) == elements.BATCH or self._size >= BATCH_BYTES
        return self._flush() if is_full else None

    def finish_bundle(self) -> Iterator[Any]:
        yield from self._flush()
        for tag, total in self._tallies.items():
            message = tally_message(total.value, secrets.randbits(32))
            yield TaggedOutput(tag, total.with_value(message))

    def _flush(self) -> Iterator[Any]:
        held, self._held, self._size = self._held, [], 0
        if not held:
            return
        whole = WindowedValue(None, held[0].timestamp, held[0].windows[:1])
        more = () if self._side is None else (self._side,)
        for tag, value, position in self._work([member.value for member in held], *more):
            if position is not None:
                own = held[position]
                yield TaggedOutput(tag, own if value is own.value else own.with_value(value))
            elif isinstance(value, Tally):
                self._tallies.setdefault(tag, whole.with_value(Tally())).value.merge([value])
            else:
                yield TaggedOutput(tag, whole.with_value(value))


class _OnceForAllWindows(_InBatches):
    def process(
        self,
        noted: Any,
        side: Any,
        time: Any = beam.DoFn.TimestampParam,
        window: Any = beam.DoFn.WindowParam,
        pane: Any = beam.DoFn.PaneInfoParam,
    ) -> Any:
        # Asking for the window makes Beam call this once for each window. Otherwise Beam would
        # repeat whatever a call yields once for each window of the call's own element.
        element, windows = noted
        if window != windows[0]:
            return []
        return super().process(element, side, WindowedValue(element, time, windows, pane))
