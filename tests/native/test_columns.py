"""Features as ragged columns, gathered in the pass that other visitors share."""

import random

import numpy as np
import pytest

from recordgate import _native
from recordgate.expressions.columns import take_columns
from tests.support.records import example

MAKERS = {
    "int64": lambda rng: rng.choice([0, -1, 2**63 - 1, -(2**63), rng.randrange(1000)]),
    "float32": lambda rng: rng.randrange(1000) / 8,
    "bytes": lambda rng: rng.randbytes(rng.randrange(4)),
}


def values_of(column, record):
    start, stop = column.offsets[record : record + 2]
    if column.type != "bytes":
        return column.values[start:stop].tolist()
    ends = column.string_ends
    return [column.values[ends[i] : ends[i + 1]].tobytes() for i in range(start, stop)]


def batch_of(payloads, first=0):
    return _native.Batch("example", [(p, first + i, 0) for i, p in enumerate(payloads)])


@pytest.mark.parametrize("seed", range(20))
def test_columns_hold_what_was_written_whatever_the_kinds_and_the_batches(seed):
    rng = random.Random(seed)

    def feature():
        kind = rng.choice(list(MAKERS))
        return kind, [MAKERS[kind](rng) for _ in range(rng.randint(1, 5))]

    records = [{n: feature() for n in rng.sample("abc", rng.randint(1, 3))} for _ in range(40)]
    payloads = [example({name: values for name, (_, values) in r.items()}) for r in records]
    scan = _native.Scan()
    gatherer = _native.ColumnGatherer(scan, lambda name, is_list: name != "c")
    profiler, cut = _native.Profiler(scan), rng.randrange(40)
    scan.feed(batch_of(payloads[:cut]), [gatherer, profiler])
    scan.feed(batch_of(payloads[cut:], cut), [gatherer, profiler])
    indexes, features, *_ = take_columns(gatherer)
    assert indexes.tolist() == list(range(40)) and profiler.records == 40
    assert features.keys() == {("a", False), ("b", False)}
    for (name, _), (columns, *_) in features.items():
        for at, record in enumerate(records):
            found = [(c.type, values_of(c, at)) for c in columns if c.held[at]]
            assert found == ([record[name]] if name in record else [])
    assert take_columns(gatherer)[0].size == 0


def test_an_unparsable_record_has_no_row_and_a_value_knows_its_record():
    scan = _native.Scan()
    gatherer = _native.ColumnGatherer(scan, lambda name, is_list: name == "a")
    payloads = [example({"a": [1, 2]}), b"\xff", example({"b": 1}), example({"a": 3})]
    scan.feed(batch_of(payloads), [gatherer])
    indexes, features, *_ = take_columns(gatherer)
    [column] = features["a", False].columns
    assert indexes[column.records_of(np.arange(3))].tolist() == [0, 0, 3]
    assert not column.values.flags.owndata


def test_a_visitor_of_another_scan_is_refused():
    with pytest.raises(ValueError, match="another scan"):
        _native.Scan().feed(batch_of([]), [_native.Profiler(_native.Scan())])
