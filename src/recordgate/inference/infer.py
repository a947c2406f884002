"""Tries the guesses on all the data, and decides how much of each fault the contract allows."""

import glob
import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from recordgate.contract.budgets import is_always_warning
from recordgate.contract.model import Budget, Contract
from recordgate.inference.allowances import Counts, allowance, rounded_up, worst_share
from recordgate.inference.draft import Draft
from recordgate.inference.guesses import Guess, Rank, is_rare
from recordgate.inference.patterns import patterns
from recordgate.inference.profile import Profile
from recordgate.inference.sampling import Key
from recordgate.inference.suspects import Suspect, constants, remarks
from recordgate.inference.trial import Tried
from recordgate.protos import contract_pb2 as pb
from recordgate.report.codes import CODES, DAMAGE, ERROR
from recordgate.report.model import Report
from recordgate.report.values import Fault, Finding
from recordgate.stats.numbers import Numbers
from recordgate.validation.defaults.leaks import by_size

# In the trial these only warn, so that checks still see the records that have them.
_TOLERATED = Budget(("wrong-length", "non-finite", "length-mismatch"))
_MOST_CERTAIN = 0.05  # A split with more of a certain fault is broken, and gets no budget.
_LEAST_FOR_A_RELATION = 0.01
_MOST_BY_CHANCE = 2  # Suspects that may well be chance.
_FEWEST_OF_A_CLASS = 10
_ABOUT_MATCHES = {
    "leaked-record": ("is in two splits", Rank.LEAK),
    "conflicting-labels": ("is the same in records with different labels", Rank.CONTRADICTION),
    "unseen-label": ("has a class that train lacks", Rank.CONTRADICTION),
    "unshuffled": ("is in order in train", Rank.PRESET_WARNING),
}


@dataclass
class Inference:
    contract: pb.Contract
    suspects: list[Suspect]  # The likeliest first.
    remarks: list[str]  # What the contract tolerates, but a person should look at.
    report: Report  # It fails if the data is broken, and then the contract fails the data too.


class _Excuse(NamedTuple):
    """A budget that has yet to get its limit."""

    codes: tuple[str, ...]
    feature: str | None
    is_relation: bool = False


def infer(
    profile: Profile,
    described: Contract | None,
    validate: Callable[[Contract, tuple[str, ...]], Tried],
    *,
    strict: bool,
    label: str | None = None,
) -> Inference:
    """`validate` checks the same data by a contract and its keys. `strict` has no budgets."""
    draft = Draft(profile, described, label)
    report, counts, certain_leaks = validate(draft.trial([_TOLERATED]), draft.keys)
    found = {(finding.code, finding.feature): finding for finding in report.findings}
    failed = _failed(draft.guesses, found)
    draft.guesses = [guess for guess in draft.guesses if guess not in failed]
    for fault in {f for g in failed for f in g.faults} - {
        f for g in draft.guesses for f in g.faults
    }:
        found.pop(fault, None)

    suspects, broken, excuses = [], list[Finding](), dict[_Excuse, set[Fault]]()

    def by_split(faults: Iterable[Fault]) -> Counter[str | None]:
        return sum((counts[fault] for fault in faults), Counter())

    def judge(oddity: str, rank: Rank, own: list[Finding], excuse: _Excuse, certain: bool) -> None:
        faults = {(finding.code, finding.feature) for finding in own}
        if certain and worst_share(by_split(faults), profile.records)[0] > _MOST_CERTAIN:
            broken.extend(replace(finding, severity=ERROR, budget=None) for finding in own)
        elif own or excuse.is_relation:
            excuses.setdefault(excuse, set()).update(faults)
        if own and oddity:
            suspects.append(Suspect.of(oddity, rank, own))

    for guess in draft.guesses:
        own = [found.pop(fault) for fault in guess.faults if fault in found]
        count = sum(f.count for f in own)
        is_odd = guess.is_certain or bool(guess.check) or is_rare(count, guess.records)
        feature = guess.check.name if guess.check else guess.faults[0][1]
        excuse = _Excuse(tuple(code for code, _ in guess.faults), feature, not guess.key)
        judge(guess.oddity if is_odd else "", guess.rank, own, excuse, guess.is_certain)
    for fault, finding in list(found.items()):
        if fault == ("duplicate-record", None):
            own = [found.pop(fault)]
            suspects += [Suspect.of("a record repeats", Rank.REPEAT, own)] * draft.is_varied
        elif finding.code in _ABOUT_MATCHES and finding.feature:
            oddity, rank = _ABOUT_MATCHES[finding.code]
            suspects.append(Suspect.of(f"{finding.feature} {oddity}", rank, [found.pop(fault)]))
            certain_leak = certain_leaks.get(finding.feature or "", Counter())
            if (
                finding.code == "leaked-record"
                and worst_share(certain_leak, profile.records)[0] > _MOST_CERTAIN
            ):
                broken.append(finding)
            elif finding.severity == ERROR:
                excuses[_Excuse((finding.code,), finding.feature)] = {fault}
        elif is_always_warning(draft.preset.budgets, *fault):
            oddity = f"{draft.preset_name} finds {' '.join(filter(None, fault))}"
            suspects.append(Suspect.of(oddity, Rank.PRESET_WARNING, [found.pop(fault)]))
        elif _is_about_records(finding):
            certain = finding.severity == ERROR or finding.budget is not None
            oddity, rank = _oddity(finding, draft), Rank.PRESET_ERROR
            judge(
                oddity, rank, [found.pop(fault)], _Excuse((finding.code,), finding.feature), certain
            )

    if (rare := _rare_classes(profile, draft.label)) and profile.records.keys() - {"train", None}:
        fault = "unseen-label", draft.label  # Tomorrow's train may lack them by chance.
        counts.setdefault(fault, Counter())[None] += rare
        excuses[_Excuse(fault[:1], draft.label)] = {fault}
    optional = draft.optional_features()
    limits = len(optional) + sum(map(bool, excuses.values()))
    budgets = [_budget(e, by_split(own), profile.records, limits) for e, own in excuses.items()]
    budgets.sort(key=lambda budget: not budget.features)  # The first that matches applies.
    presence: dict[Key, float] = {
        feature.key: share
        for feature in optional
        if (share := _min_presence(feature.absent, feature.splits, limits))
    }
    rest = [finding for finding in found.values() if finding.code != "not-checked"]
    suspects += [*constants(draft), *patterns(draft, profile)]
    return Inference(
        draft.message([] if strict else budgets, presence),
        sorted(suspects, key=lambda s: (s.rank, s.records, s.oddity)),
        list(remarks(draft, {fault: counts[fault].total() for fault in counts}, profile)),
        replace(report, findings=[*broken, *rest]),
    )


def _rare_classes(profile: Profile, label: str | None) -> int:
    """How many classes the largest split has so seldom that another day's may lack them."""
    key = False, label or ""
    if key not in profile.features or not profile.features[key].kinds.keys() & {"INT64", "BYTES"}:
        return 0
    own = profile.summaries.by_split[by_size(profile.records)[0]]
    if (key[1], False) not in own.names():
        return 0
    summary = own.describe(key[1], False)
    counts = [count for *_, count, _ in summary["BYTES"]["counted"]] if "BYTES" in summary else []
    counts += Numbers(summary["INT64"]).all.counts.tolist() if "INT64" in summary else []
    return sum(count < _FEWEST_OF_A_CLASS for count in counts)


def _failed(guesses: list[Guess], found: dict[Fault, Finding]) -> set[Guess]:
    def exceptions(guess: Guess) -> int:
        return sum(found[fault].count for fault in guess.faults if fault in found)

    failed = {
        guess
        for guess in guesses
        if not guess.survives(exceptions(guess), guess.records)
        or (guess.check and ("not-checked", guess.check.name) in found)
    }
    doubtful = [g for g in guesses if g.rank == Rank.MAYBE_CHANCE and exceptions(g)]
    doubtful = sorted((guess for guess in doubtful if guess not in failed), key=exceptions)
    return failed | set(doubtful[_MOST_BY_CHANCE:])


def _is_about_records(finding: Finding) -> bool:
    """Whether it would fail the contract, and a budget could excuse it."""
    is_countable = CODES[finding.code].unit == "record" or finding.code == "split-leak"
    would_fail = finding.severity == ERROR or finding.budget or finding.code == "leaked-record"
    return bool(is_countable and would_fail) and finding.code not in DAMAGE


def _oddity(finding: Finding, draft: Draft) -> str:
    if (finding.code, finding.feature) == ("leaked-record", None):
        return "an equal record is in two splits"
    return " ".join(
        filter(None, [draft.preset_name or "validate", "finds", finding.code, finding.feature])
    )


def _budget(excuse: _Excuse, faulty: Counts, records: Counts, limits: int) -> Budget:
    features = () if excuse.feature is None else (glob.escape(excuse.feature),)
    share = allowance(faulty, records, limits)
    if excuse.codes == ("split-leak",):  # It counts values, so takes no fraction.
        return Budget(excuse.codes, features, max_count=math.ceil(share * min(records.values())))
    if excuse.codes == ("unseen-label",):
        return Budget(excuse.codes, features, max_count=2 * sum(faulty.values()))
    least = _LEAST_FOR_A_RELATION if excuse.is_relation else 0
    return Budget(excuse.codes, features, rounded_up(max(share, least)))


def _min_presence(absent: Counts, records: Counts, limits: int) -> float:
    """0 for a feature so rare that a split may lack it by chance."""
    share, smallest = 1 - allowance(absent, records, limits), min(records.values())
    return float(f"{math.floor(share * smallest + 1e-9) / smallest * 0.999:.3g}")
