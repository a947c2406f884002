"""Finds the records of a run in which an expression holds, for `show --where`."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import numpy as np

from recordgate import _native
from recordgate.columns import Run, take_columns
from recordgate.contract import checks
from recordgate.contract.expression import BadExpression
from recordgate.contract.model import Check, Contract, Rule
from recordgate.contract.patterns import check_pattern
from recordgate.contract.rules import Mistake
from recordgate.errors import RecordgateError
from recordgate.evaluation.evaluate import Evaluation
from recordgate.evaluation.features import Features, in_groups
from recordgate.evaluation.images import Images
from recordgate.evaluation.lists import Array
from recordgate.evaluation.strings import Strings
from recordgate.records.encodings import Undecodable, decode
from recordgate.records.search import Choice
from recordgate.report.words import quote

_UNDECIDED = (
    "the result is unknown, as when text meets a number, or lists differ in length "
    "(to compare one value with a list, write it as x[0])"
)


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except (Mistake, BadExpression) as mistake:
        raise RecordgateError(f"--where: {mistake}") from None


class Condition:
    """The contract says only how to read a feature. Unlike a check, this sees a record that breaks
    the feature's rules, since such records are what people look for.
    """

    def __init__(self, expr: str, contract: Contract | None, max_pixels: int) -> None:
        self._check = Check("--where", expr)
        self._contract, self._max_pixels = contract or Contract(""), max_pixels
        self._rules = {**self._contract.feature_lists, **self._contract.features}
        with _refusing():
            [self._tree] = checks.trees(self._check)
            for node in self._tree.walk():
                if node.op == "matches":
                    check_pattern(node.value)
            checks.check_against(self._check, self._rules)
        self._is_read = {str(name): read for name, read in self._tree.features().items()}
        self.names = set(self._is_read)

    def check_names(self, met: Collection[str]) -> None:
        """Refuses what the data's own names show to be a mistake."""
        with _refusing():
            checks.check_against(self._check, {name: Rule(name) for name in met})

    def choose(self, gatherer: _native.ColumnGatherer) -> Choice:
        run = take_columns(gatherer)
        broken = {name: self._unreadable(run, name) for name in self.names & self._rules.keys()}
        features = Features(run, self._contract, broken, self._max_pixels)
        passed_over: Counter[str] = Counter()
        rows, holding = self._usable(features, passed_over), np.zeros(features.rows, bool)
        read = [features[name] for name, is_read in self._is_read.items() if is_read]
        images = Images(self._max_pixels)
        for group in in_groups(rows, read) if len(rows) else ():
            evaluation = Evaluation(lambda name: features[str(name)], group, images)
            holding[group], undecided = evaluation.verdicts(self._tree)
            passed_over[_UNDECIDED] += int(undecided.sum())
        return Choice(features.rows, run.indexes[holding].tolist(), passed_over)

    def _usable(self, features: Features, passed_over: Counter[str]) -> Array:
        usable = np.ones(features.rows, bool)
        for name, is_read in self._is_read.items():
            feature = features[name]
            if (needed := feature.readable if is_read else feature.countable) is not None:
                lost = usable & ~needed
                is_tensor = feature.rule and feature.rule.is_tensor
                fault = "does not decode" if is_tensor else "is not one value"
                passed_over[f"{quote(name)} is absent"] += int((lost & ~feature.present).sum())
                passed_over[f"{quote(name)} {fault}"] += int((lost & feature.present).sum())
                usable &= needed
        return np.flatnonzero(usable)

    def _unreadable(self, run: Run, name: str) -> list[int]:
        """The indexes of the records in which it cannot be read as the contract says."""
        rule, is_list = self._rules[name], name not in self._contract.features
        found = run.features.get((name, is_list))
        bad = np.zeros(len(run.indexes), bool)
        for column in found.columns if found else ():
            lengths = np.diff(column.offsets)
            if rule.is_tensor and column.type == "bytes":
                strings = Strings(column.values, column.string_ends)
                failing = [i for i in range(lengths.sum()) if not self._decodes(rule, strings, i)]
                bad[column.records_of(np.array(failing, np.int64))] = True
            elif rule.is_tensor:
                bad |= lengths > 0
            elif not is_list and rule.min_length == rule.max_length == 1:
                bad |= column.held & (lengths != 1)
        return list(run.indexes[bad])

    def _decodes(self, rule: Rule, strings: Strings, at: int) -> bool:
        try:
            decode(strings.item(at), str(rule.encoding), rule.dtype, self._max_pixels)
        except Undecodable:
            return False
        return True
