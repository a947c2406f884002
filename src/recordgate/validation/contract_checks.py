"""Runs a contract's checks on a shard's records, and notes which checks some record reached."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from recordgate.contract.model import Check, Contract
from recordgate.expressions.parsing import OF_GREY, OF_PIXELS
from recordgate.report.codes import CODES
from recordgate.report.parts import Part
from recordgate.report.tally import Tally
from recordgate.report.words import shorten
from recordgate.validation.defaults.votes import Votes

if TYPE_CHECKING:
    from recordgate.expressions.features import Features
    from recordgate.expressions.images import Images
    from recordgate.validation.outcomes import Outcome, ParsedCheck


@dataclass
class Reached(Part):
    checks: set[str] = field(default_factory=set)  # Those in Python too.


def hint_of(check: Check) -> str:
    expr = shorten(" ".join(check.expr.replace("`", "").split()), 160)
    return check.hint or f"The check is `{expr}`. {CODES['check-failed'].hint}"


class ContractChecks:
    """It is made once for a contract, and threads share it."""

    def __init__(self, contract: Contract, waived: Collection[str] = ()) -> None:
        from recordgate.validation.outcomes import ParsedCheck  # Imports numpy.

        self._contract, self._waived = contract, waived
        self._checks = [ParsedCheck(check) for check in contract.checks]
        self._with_each = [parsed for parsed in self._checks if parsed.check.each]
        self._named = {name for parsed in self._checks for name in parsed.features}
        self.decodes_images = any(p.functions.intersection(OF_PIXELS) for p in self._checks)
        self.needs_grey = any(p.functions.intersection(OF_GREY) for p in self._checks)

    def reads(self, name: str) -> bool:
        return name in self._named or any(p.check.runs_for(name) for p in self._with_each)

    @cached_property
    def _listed_matches(self) -> dict["ParsedCheck", list[str]]:
        listed = sorted(self._contract.keys)
        return {parsed: list(filter(parsed.check.runs_for, listed)) for parsed in self._with_each}

    def run(
        self,
        features: "Features",
        met: Sequence[str],
        images: "Images",
        tally: Tally,
        split: str | None,
    ) -> Iterator[tuple[Check, str | None, "Outcome"]]:
        """`met` has the names of the run's features. Gives each check with its `it`."""
        from recordgate.validation.outcomes import Outcome

        for parsed in self._checks:
            check = parsed.check
            if split in check.not_in_split:
                continue
            matches: Sequence[str | None] = [None]
            if check.each:
                matches = sorted({*self._listed_matches[parsed], *filter(check.runs_for, met)})
            for it in matches:
                outcome = Outcome(parsed, it, features, images)
                if outcome.reached:
                    tally[Reached].checks.add(check.name)
                    if check.if_usual:
                        tally[Votes].lead[check.name] += outcome.reached - 2 * len(outcome.failing)
                if check.name not in self._waived:
                    yield check, it, outcome
