"""The rules about spans, on real statistics and with no pipeline."""

from dataclasses import replace

import numpy as np
import pytest

import recordgate
from recordgate.contract.load import load_contract
from recordgate.report.values import Finding
from tests.support.records import save, write

pytest.importorskip("tfx")
from recordgate.components import spans
from recordgate.components.acceptance import Acceptance, check_reason
from recordgate.components.judging import Judge
from recordgate.components.spans import Span


class Days:
    def __init__(self, folder, count=7):
        self.folder, self.count, self.passed, self.stored = folder, count, [], {}
        self.judge = Judge(lambda given: [self.stored[span.statistics] for span in given], None)

    def __call__(self, key, fare=10, tip=10, size=400, seed=None, accepted=False):
        """Gives the span's errors, and remembers it as the gate would."""
        name = str(len(self.stored))
        rng = np.random.default_rng(len(self.stored) + 1000 if seed is None else seed)
        records = [{"fare": a, "tip": b} for a, b in rng.normal([fare, tip], 1, (size, 2)).tolist()]
        self.stored[name] = recordgate.statistics(write(self.folder / name, records))
        self.report, noted = self.judge.against_passed(Span(key, name), self.passed, self.count)
        if self.report.passed or accepted:
            self.passed = spans.in_order([*self.passed, noted])
        return {f.feature or f.code for f in self.report.findings if f.severity == "error"}


@pytest.fixture
def day(tmp_path):
    days = Days(tmp_path)
    assert not days(1) and not days(2)
    return days


def test_the_next_span_shows_for_each_feature_whether_an_accepted_change_lasts(day):
    assert day(3, fare=20, tip=20, size=100, accepted=True) == {"fare", "tip", "size-changed"}
    assert day(4, fare=30) == {"fare"}  # It is like neither, and shows nothing.
    assert not day(5, fare=20)
    assert day(6, fare=10, tip=20, size=100) == {"fare", "tip", "size-changed"}
    assert not day(7, fare=20)


def test_a_budget_makes_a_repeat_a_warning(day, tmp_path):
    rules = load_contract(save(tmp_path / "c", 'budget { codes: "repeated-span" }'))
    day.judge = replace(day.judge, contract=rules)
    assert not day(3, seed=5) and not day(4, seed=5)
    assert [finding.code for finding in day.report.findings] == ["repeated-span"]


def test_a_feature_that_was_not_accepted_keeps_its_whole_baseline(day):
    day(3, fare=20, accepted=True), day(4, fare=20)
    assert [span.key for span in spans.normal_for("fare", day.passed)] == [3, 4]
    assert [span.key for span in spans.normal_for("tip", day.passed)] == [1, 2, 3, 4]


def test_two_accepted_holidays_in_a_row_leave_the_old_normal(day):
    day(3, fare=20, accepted=True), day(4, fare=30, accepted=True)
    assert not day(5)
    assert day(6, fare=30) == {"fare"}


def test_a_rerun_and_a_late_span_are_judged_as_on_their_day(day):
    day(4, fare=20, accepted=True), day(5, fare=20)
    for key, fare in (1, 10), (3, 10), (4, 20), (5, 20), (6, 20):
        assert not day(key, fare=fare)
    assert day(4, fare=30) == day(2, fare=20) == day(1, fare=20) == day(7) == {"fare"}


def test_a_span_may_repeat_only_itself(day):
    assert not day(4, seed=4) and not day(4, seed=4)
    assert day(5, seed=4) == day(3, seed=4) == {"repeated-span"}


def test_a_feature_creeps_from_beyond_the_baseline_and_not_past_an_acceptance(tmp_path):
    day = Days(tmp_path, count=1)
    assert not any(day(n, fare=10 + n / 5) for n in range(1, 8))
    assert [(f.code, f.feature) for f in day.report.findings] == [("crept", "fare")]
    day(8, fare=11.4, tip=20, accepted=True), day(9, fare=11.4), day(10, fare=11.4)
    assert day.report.findings == []


def test_spans_go_by_number_in_their_last_version_and_this_runs_is_always_among_the_latest():
    given = [Span(5, "old"), Span("/a"), Span(2), Span(5, "new"), Span(9), Span("/b")]
    ordered = spans.in_order(given)
    assert ordered == [given[n] for n in (2, 3, 1, 4, 5)]
    assert [span.key for span in spans.latest(ordered, 3, {2})] == [2, 9, "/b"]


def test_the_spans_before_one_that_restarts_are_no_baseline():
    passed = [Span(1), Span(2, restarts=True), Span(3)]
    assert spans.around(4, passed) == (passed[1:], None, [])


FARE = Finding("drifted", "error", "fare", 1, ())
SIZE = Finding("size-changed", "error", None, 1, ())


@pytest.mark.parametrize(
    ("globs", "failed", "findings", "refusal"),
    [
        (None, {2}, [FARE, SIZE], None),
        (["fa*"], {2}, [FARE, replace(FARE, feature="tip", severity="warning")], None),
        (["fa*"], {2}, [FARE, replace(FARE, feature="tip")], "leaves out tip"),
        (["*"], {2}, [FARE, SIZE], "leaves out size-changed"),
        ([], {2}, [FARE], "leaves out fare"),
        (None, {3}, [FARE], "was given for span 2"),
        (None, {2, 3}, [FARE], "accepts one span"),
        (None, {2}, [replace(SIZE, code="truncated-file")], "damaged"),
    ],
)
def test_what_a_reason_accepts(globs, failed, findings, refusal):
    found = Acceptance("new prices", globs, {"new prices": 2}).refusal(failed, findings)
    assert refusal in found if refusal else found is None


@pytest.mark.parametrize("word", ["false", "No", " NONE ", "0", False, 0])
def test_a_word_for_no_is_no_reason(word):
    with pytest.raises(recordgate.RecordgateError, match="leave it empty"):
        check_reason(word)
