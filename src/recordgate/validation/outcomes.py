"""Finds the records of a run in which a check fails."""

from functools import cached_property

import numpy as np

from recordgate.contract import checks
from recordgate.contract.model import Check
from recordgate.expressions.evaluate import Evaluation, grade
from recordgate.expressions.explain import explain
from recordgate.expressions.features import Feature, Features
from recordgate.expressions.grades import EMPTY, SKIPPED
from recordgate.expressions.images import Images


class ParsedCheck:
    def __init__(self, check: Check) -> None:
        self.check = check
        self.expr, *self.where = checks.trees(check)
        self.features = checks.features(check)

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
            rows = rows[grade(where, rows, self._feature, images) >= EMPTY]
        grades = grade(check.expr, rows, self._feature, images)
        self.reached = int(np.count_nonzero(grades != SKIPPED))
        self.failing = rows[grades < SKIPPED]

    def _feature(self, name: str | None) -> Feature:
        return self._features[(self._it or "") if name is None else name]

    def detail(self, row: int) -> str:
        evaluation = Evaluation(self._feature, np.array([row]), self._images, keeps_steps=True)
        return explain(evaluation, self._check.expr)
