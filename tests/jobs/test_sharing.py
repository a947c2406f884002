"""Idle threads help with a shard, and the report is the one that a single thread gives."""

import threading

import pytest

import recordgate
from recordgate.formats import stream
from recordgate.jobs.local import for_each
from recordgate.jobs.sharing import shared
from recordgate.report.json_format import to_json
from tests.support.faulty import CONTRACT
from tests.support.records import save


def helped(items, helping, consume=lambda result: None):
    """The first thread waits for a helper to start, so that one always does."""
    started = threading.Event()

    def work(own):
        for count, item in enumerate(own):
            assert count < 2 or started.wait(60)
            yield item

    def help(own):
        for item in own:
            started.set()
            yield from helping(item)

    for_each([items], lambda given: shared(given, work, help), consume, jobs=3)


def test_each_item_is_taken_once():
    results = []
    helped(iter(range(1000)), lambda item: [-item], results.append)
    assert sorted(map(abs, results)) == list(range(1000)) and min(results) < 0


@pytest.mark.parametrize("where", ["helper", "source", "consumer"])
def test_an_error_anywhere_is_raised_and_leaves_no_thread_at_work(where):
    def fail(there):
        if where == there:
            raise KeyError(where)
        return ()

    def items():
        yield from range(500)
        fail("source")

    before = set(threading.enumerate())
    with pytest.raises(KeyError, match=where):
        helped(items(), lambda item: fail("helper") or [-1], lambda r: r < 0 and fail("consumer"))
    for thread in set(threading.enumerate()) - before:
        thread.join(60)
        assert not thread.is_alive()


@pytest.mark.parametrize("shard", ["train/a.tfrecord", "train/b.tfrecord.gz", ""])
def test_results_are_those_of_one_thread(faulty, tmp_path, monkeypatch, shard):
    monkeypatch.setattr(stream, "CHUNK", 2000)
    more = 'unique_records: true check { name: "c" expr: "max(x) < 5" }'
    contract = save(tmp_path / "c.pbtxt", CONTRACT + more)
    control, candidate = (faulty / side / shard for side in ("control", "candidate"))

    def results(jobs):
        return (
            to_json(recordgate.validate(candidate, contract, jobs=jobs), previews=True),
            to_json(recordgate.diff(control, candidate, contract, jobs=jobs), previews=True),
            recordgate.statistics(candidate, jobs=jobs).to_json(),
        )

    alone = results(1)
    assert all(results(jobs) == alone for jobs in (2, 5, 12))
