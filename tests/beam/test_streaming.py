"""CheckRecords."""

import apache_beam as beam
import pytest
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.testing.test_stream import TestStream as Stream
from apache_beam.testing.util import assert_that, equal_to
from apache_beam.transforms import window

from recordgate.beam import CheckRecords
from tests.support.records import example, save

CONTRACT = 'feature { name: "t" } feature { name: "x" min: 0 }'
WINDOWS = {
    "fixed": (window.FixedWindows(10), lambda t: [(t // 10 * 10, t // 10 * 10 + 10)]),
    "sessions": (window.Sessions(3), lambda t: [(t, t + 3)]),
    "sliding": (
        window.SlidingWindows(20, 10),
        lambda t: [(s, s + 20) for s in (t // 10 * 10 - 10, t // 10 * 10)],
    ),
}


def element(time, keyed):
    record = example({"t": time, "x": -1 if time % 7 == 0 else 1})
    return (f"k{time % 3}", record) if keyed else record


def stamped(value, time=beam.DoFn.TimestampParam, within=beam.DoFn.WindowParam):
    return value, int(time), int(within.start), int(within.end)


@pytest.mark.parametrize("keyed", [False, True])
@pytest.mark.parametrize("kind", WINDOWS)
def test_every_element_of_a_stream_comes_out_once_in_its_window(tmp_path, kind, keyed):
    windowing, windows_of = WINDOWS[kind]
    stream, times = Stream(), []
    for first, count in (0, 3), (20, 1100), (1200, 1):  # The second is more than a batch.
        times += (some := range(first, first + count))
        stream.add_elements([window.TimestampedValue(element(t, keyed), t) for t in some])
        stream.advance_watermark_to(first + count)
    options = PipelineOptions(["--streaming", "--runner=BundleBasedDirectRunner"])
    with beam.Pipeline(options=options) as pipeline:
        records = pipeline | stream.advance_watermark_to_infinity() | beam.WindowInto(windowing)
        checked = records | CheckRecords(save(tmp_path / "c", CONTRACT))
        assert not checked.valid.is_bounded
        rejected = checked.rejected | beam.Map(lambda r: (r.element, r.findings[0].code))
        both = (checked.valid, rejected) | beam.Flatten() | beam.Map(stamped)
        outcomes = {t: element(t, keyed) for t in times}
        outcomes |= {t: (outcomes[t], "out-of-range") for t in times if t % 7 == 0}
        assert_that(both, equal_to([(outcomes[t], t, *w) for t in times for w in windows_of(t)]))


def test_keys_still_group_and_codes_are_counted(tmp_path):
    pipeline = beam.Pipeline(options=PipelineOptions(["--runner=FnApiRunner"]))
    records = pipeline | beam.Create([element(t, keyed=True) for t in range(2100)])
    checked = records | CheckRecords(save(tmp_path / "c", CONTRACT))
    sizes = checked.valid | beam.GroupByKey() | beam.MapTuple(lambda k, v: (k, len(list(v))))
    assert_that(sizes, equal_to([(f"k{n}", 600) for n in range(3)]))
    counters = pipeline.run().metrics().query()["counters"]
    ours = {c.key.metric.name: c.result for c in counters if c.key.metric.namespace == "recordgate"}
    assert ours == {"records": 2100, "rejected": 300, "out-of-range": 300}
