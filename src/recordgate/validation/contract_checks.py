"""Runs a contract's checks on a shard's records, and notes which checks some record reached."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple

from recordgate.contract.model import Check, Contract
from recordgate.expressions.parsing import OF_GREY, OF_PIXELS
from recordgate.report.codes import CODES
from recordgate.report.parts import Part
from recordgate.report.tally import Tally
from recordgate.report.words import shorten
from recordgate.validation.defaults.votes import Votes

if TYPE_CHECKING:
    from recordgate.expressions.columns import Run
    from recordgate.expressions.features import Features
    from recordgate.expressions.images import Images
    from recordgate.expressions.lists import Array
    from recordgate.validation.outcomes import ParsedCheck


@dataclass
class Reached(Part):
    checks: set[str] = field(default_factory=set)  # Those in Python too.


def hint_of(check: Check) -> str:
    expr = shorten(" ".join(check.expr.replace("`", "").split()), 160)
    return check.hint or f"The check is `{expr}`. {CODES['check-failed'].hint}"


class Failing(NamedTuple):
    """The records of a run in which a check fails. `it` is the feature that its `each` matched."""

    check: Check
    it: str | None
    rows: "Array"
    detail: Callable[[int], str]  # Of the row at this position of `rows`.


class _Pooling(NamedTuple):
    """Features that the same checks read alone and alike. They are judged at once, as `name`."""

    number: int
    name: str
    is_list: bool
    checks: tuple["ParsedCheck", ...]
    always_reached: set[str]  # The checks that a record reaches even without the features.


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
        self._poolings: dict[object, _Pooling | None] = {}
        self._by_number: list[_Pooling] = []
        self._lock = Lock()
        self._listed = {name: self._matching(name) for name in sorted(contract.keys)}
        self._unpooled = {n for n, its in self._listed.items() if its and not self._pooling(n)}

    def _matching(self, name: str) -> tuple["ParsedCheck", ...]:
        return tuple(parsed for parsed in self._with_each if parsed.runs_for(name))

    def _checks_of(self, name: str) -> tuple["ParsedCheck", ...]:
        return self._listed[name] if name in self._listed else self._matching(name)

    def reads(self, name: str) -> bool:
        return name in self._named or bool(self._checks_of(name))

    def pool_of(self, name: str, is_list: bool) -> int | None:
        pooling = self._pooling(name)
        is_other_form = pooling and name in self._listed and is_list != pooling.is_list
        return pooling.number if pooling and not is_other_form else None

    def _pooling(self, name: str) -> _Pooling | None:
        """With thousands of sparse features, a column for each would be mostly holes."""
        checks, plain = self._checks_of(name), self._contract.features.get(name)
        rule = plain or self._contract.feature_lists.get(name)
        if not checks or name in self._named or (rule and rule.encoding):
            return None
        is_list = bool(rule and not plain)
        is_single = rule and rule.min_length == rule.max_length == 1
        alike = checks, is_list, is_single, rule and (rule.optional, rule.is_unsigned)
        with self._lock:
            if alike not in self._poolings:
                self._poolings[alike] = self._new_pooling(name, is_list, checks)
            return self._poolings[alike]

    def _new_pooling(
        self, name: str, is_list: bool, checks: tuple["ParsedCheck", ...]
    ) -> _Pooling | None:
        """None if the checks need more than the values of the features that a record has."""
        from recordgate.validation.outcomes import where_absent

        if any(parsed.features.keys() - {None} or parsed.check.if_usual for parsed in checks):
            return None
        absent = {p.check.name: where_absent(p, name, self._contract) for p in checks}
        if any(len(outcome.failing) for outcome in absent.values()):
            return None
        reached = {check for check, outcome in absent.items() if outcome.reached}
        self._by_number.append(_Pooling(len(self._by_number), name, is_list, checks, reached))
        return self._by_number[-1]

    def run(
        self,
        run: "Run",
        features: "Features",
        name_of: Callable[[int], str],
        images: "Images",
        tally: Tally,
        split: str | None,
    ) -> Iterator[Failing]:
        """`name_of` names the keys of the run's pools."""
        from recordgate.validation.outcomes import Outcome

        reached = tally[Reached].checks
        alone = self._unpooled | {name for name, _ in run.features}
        matches = {name: self._checks_of(name) for name in sorted(alone)}
        pools = [(self._by_number[number], pool) for number, pool in run.pools.items()]
        for parsed in self._checks:
            check = parsed.check
            if split in check.not_in_split:
                continue
            for it in (n for n in matches if parsed in matches[n]) if check.each else [None]:
                outcome = Outcome(parsed, it, features, images)
                if outcome.reached:
                    reached.add(check.name)
                    if check.if_usual:
                        tally[Votes].lead[check.name] += outcome.reached - 2 * len(outcome.failing)
                if check.name not in self._waived:
                    rows = outcome.failing
                    yield Failing(check, it, rows, partial(outcome.detail, rows))
            for pooling, pool in (pair for pair in pools if parsed in pair[0].checks):
                pooled = features.of_pool(pool, pooling.name, pooling.is_list)
                outcome = Outcome(parsed, pooling.name, pooled, images)
                if outcome.reached:
                    reached.add(check.name)
                for name, rows in pool.by_feature(outcome.failing, name_of):
                    detail = partial(outcome.detail, rows, name=name)
                    yield Failing(check, name, pool.records[rows], detail)
            if any(check.name in pooling.always_reached for pooling in self._by_number):
                reached.add(check.name)
