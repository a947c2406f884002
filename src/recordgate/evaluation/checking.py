"""Finds the records of a run in which a check fails."""

from functools import cached_property

import numpy as np

from recordgate.contract import checks
from recordgate.contract.expression import Node
from recordgate.contract.model import Check
from recordgate.evaluation.evaluate import Evaluation
from recordgate.evaluation.explain import explain
from recordgate.evaluation.features import Feature, Features, in_groups
from recordgate.evaluation.images import Images
from recordgate.evaluation.lists import Array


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
        self._read = [self._feature(name) for name, is_read in check.features.items() if is_read]
        usable = np.ones(features.rows, bool)
        for name, is_read in check.features.items():
            feature = self._feature(name)
            if (needed := feature.readable if is_read else feature.countable) is not None:
                usable &= needed
        if it is not None and features[it].rule is None:
            usable &= features[it].has_key  # No other record knows of an unlisted feature.
        rows = features.every_row if usable.all() else np.flatnonzero(usable)
        for where in check.where:
            rows = self._select(where, rows, holding=True)
        self.is_reached = len(rows) > 0
        self.failing = self._select(check.expr, rows, holding=False)

    def _select(self, tree: Node, rows: Array, *, holding: bool) -> Array:
        if not len(rows):
            return rows
        chosen = [
            group[Evaluation(self._feature, group, self._images).holds(tree) == holding]
            for group in in_groups(rows, self._read)
        ]
        return chosen[0] if len(chosen) == 1 else np.sort(np.concatenate(chosen))

    def _feature(self, name: str | None) -> Feature:
        return self._features[(self._it or "") if name is None else name]

    def detail(self, row: int) -> str:
        evaluation = Evaluation(self._feature, np.array([row]), self._images, keeps_steps=True)
        return explain(evaluation, self._check.expr)
