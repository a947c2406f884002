"""Finds the records of a run in which a check fails."""

from copy import copy
from functools import cached_property

import numpy as np

from recordgate.contract import checks
from recordgate.contract.model import Check, Contract, matches_any
from recordgate.expressions.columns import Run
from recordgate.expressions.evaluate import Evaluation, features_of, grade
from recordgate.expressions.explain import explain
from recordgate.expressions.features import Feature, Features
from recordgate.expressions.grades import EMPTY, SKIPPED
from recordgate.expressions.images import Images
from recordgate.expressions.lists import Array
from recordgate.expressions.parsing import Node


class ParsedCheck:
    def __init__(self, check: Check) -> None:
        self.check = check
        self.expr, *self.where = checks.trees(check)
        self.features = checks.features(check)
        self._each = frozenset(check.each)  # It may list thousands of names.
        self._globs = [glob for glob in check.each if any(mark in glob for mark in "*?[")]

    def runs_for(self, name: str) -> bool:
        is_named = name in self._each or matches_any(name, self._globs)
        return is_named and not matches_any(name, self.check.each_except)

    @cached_property
    def functions(self) -> set[str]:
        return {node.op for tree in (self.expr, *self.where) for node in tree.walk()}


class Outcome:
    """One check over one run. `it` names the feature that its `each` matched."""

    def __init__(
        self, check: ParsedCheck, it: str | None, features: Features, images: Images
    ) -> None:
        self._check, self._it, self._features, self._images = check, it, features, images
        rows = features.every_row
        if it is not None and features[it].rule is None:
            rows = np.flatnonzero(features[it].has_key)  # No other record knows of an unlisted one.
        for where in check.where:
            # Each part of an `and` must hold by itself, and may spare the later ones their work.
            for part in (*where.operands, where) if where.op == "and" else (where,):
                rows = self._meeting(part, rows)
        grades = grade(check.expr, rows, self._feature, images)
        self.reached = int(np.count_nonzero(grades != SKIPPED))
        self.failing = rows[grades < SKIPPED]

    def _meeting(self, condition: Node, rows: Array) -> Array:
        """Checks often share a condition, so a run remembers which of all its records meet it."""
        key = condition.text, self._it if None in features_of(condition) else None
        known = self._features.meeting if len(rows) == self._features.rows else {}
        if key not in known and len(rows):
            known[key] = rows[grade(condition, rows, self._feature, self._images) >= EMPTY]
        return known.get(key, rows)

    def _feature(self, name: str | None) -> Feature:
        return self._features[(self._it or "") if name is None else name]

    def detail(self, rows: Array, position: int, name: str | None = None) -> str:
        """Why it fails in one of these rows. `name` is what to call `it` there."""
        it = copy(self._feature(None))
        it.name = name or it.name

        def feature(named: str | None) -> Feature:
            return it if named is None else self._features[named]

        evaluation = Evaluation(feature, rows[[position]], self._images, keeps_steps=True)
        return explain(evaluation, self._check.expr)


def where_absent(check: ParsedCheck, it: str, contract: Contract) -> Outcome:
    """The outcome in a record that has no feature."""
    run = Run(np.zeros(1, np.int64), {}, lambda _: (b"", 0, 0, None), {})
    return Outcome(check, it, Features(run, contract, {}, 0), Images(0))
