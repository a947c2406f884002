"""Tries the guesses on all the data, and keeps those that nearly all of it bears out."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from recordgate.contract.budgets import is_always_warning
from recordgate.contract.model import Budget, Contract
from recordgate.inference.draft import Draft, to_budgets
from recordgate.inference.guesses import Guess, Rank
from recordgate.inference.profile import Profile
from recordgate.inference.suspects import Suspect, constants, remarks
from recordgate.protos import contract_pb2 as pb
from recordgate.report.codes import ERROR
from recordgate.report.model import Report
from recordgate.report.values import Fault, Finding

_ABOUT_ONE_RECORD = (
    *("missing-feature", "wrong-kind", "wrong-length", "non-finite", "out-of-range"),
    *("length-mismatch", "undecodable", "check-failed"),
)
_MEASURING = Budget(_ABOUT_ONE_RECORD, max_fraction=1)  # It gives each finding's worst split.
# The least `max_fraction` of a fault that stops a trainer, and of an oddity in one feature.
_SURELY_BAD, _MAYBE_BAD = 0.05, 0.5
_NULLS = 0.002  # Of a feature that has none yet, in data that has some.
_MOST_BY_CHANCE = 2  # Suspects that may well be chance.


@dataclass
class Inference:
    contract: pb.Contract
    suspects: list[Suspect]  # The likeliest first.
    remarks: list[str]  # What the contract tolerates, but a person should look at.
    report: Report  # It fails only if the data is damaged.


def infer(profile: Profile, validate: Callable[[Contract], Report], *, strict: bool) -> Inference:
    """`validate` checks the same data against a contract. `strict` leaves the budgets out."""
    draft, dropped = Draft(profile), list[Guess]()
    while True:
        report = validate(draft.contract([_MEASURING]))
        found = {(finding.code, finding.feature): finding for finding in report.findings}
        failed = _failed(draft.guesses, found)
        draft.guesses = [guess for guess in draft.guesses if guess not in failed]
        dropped += failed
        # A check skips the records that break a feature's rule, so it has yet to see those.
        if not any(guess.key for guess in failed):
            break
    for guess in failed:
        for fault in guess.faults:
            found.pop(fault, None)
    suspects, limits = [], dict[Fault, float | None]()
    for guess in draft.guesses:
        own = [found.pop(fault) for fault in guess.faults if fault in found]
        if own:
            suspects.append(Suspect.of(guess.oddity, guess.rank, own))
        if guess.rank == Rank.UNREADABLE:
            limits |= {(f.code, f.feature): _limit(f, _SURELY_BAD) for f in own}
        else:
            limits = dict.fromkeys(guess.faults, _MAYBE_BAD if guess.key else None) | limits
            limits |= {(f.code, f.feature): _limit(f, _MAYBE_BAD) for f in own if guess.key}
    for fault, finding in list(found.items()) if draft.preset_name else ():
        if finding.budget or finding.code in ("split-leak", "leaked-record"):
            is_warning = is_always_warning(draft.preset.budgets, *fault)
            rank = Rank.PRESET_WARNING if is_warning else Rank.PRESET_ERROR
            oddity = " ".join(filter(None, [f"{draft.preset_name} finds", *fault]))
            suspects.append(Suspect.of(oddity, rank, [found.pop(fault)]))
            limits |= {} if is_warning else {fault: _limit(finding, _SURELY_BAD)}
    suspects += constants(draft)
    for name in draft.may_be_null():
        limits.setdefault(("wrong-length", name), _NULLS)
    return Inference(
        draft.message([] if strict else to_budgets(limits)),
        sorted(suspects, key=lambda suspect: (suspect.rank, suspect.records, suspect.oddity)),
        list(remarks(draft, dropped, profile)),
        replace(report, findings=list(_unexplained(found))),
    )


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


def _limit(finding: Finding, least: float) -> float | None:
    """Leaves room for twice today's share."""
    if finding.budget is None or finding.budget.fraction is None:
        return None
    return min(1, max(least, math.ceil(200 * finding.budget.fraction) / 100))


def _unexplained(found: dict[Fault, Finding]) -> Iterator[Finding]:
    """What no contract can accept, such as damage."""
    for finding in found.values():
        if finding.budget:
            yield replace(finding, severity=ERROR, budget=None)
        elif finding.code != "not-checked":
            yield finding
