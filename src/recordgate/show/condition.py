"""Finds the records of a run in which an expression holds, for `show --where`."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from recordgate import _native
from recordgate.contract import checks
from recordgate.contract.model import Check, Contract, Rule
from recordgate.contract.rules import Mistake
from recordgate.errors import RecordgateError
from recordgate.expressions.columns import take_columns
from recordgate.expressions.evaluate import grade
from recordgate.expressions.features import Features
from recordgate.expressions.grades import EMPTY, SKIPPED, TRUE, UNKNOWN
from recordgate.expressions.images import Images
from recordgate.expressions.lists import Mask
from recordgate.expressions.parsing import BadExpression
from recordgate.expressions.patterns import check_pattern
from recordgate.report.words import quote
from recordgate.show.search import Choice

_UNDECIDED = {
    EMPTY: "a list is empty, so there was nothing to compare",
    UNKNOWN: "the result is unknown, as when text meets a number, or lists differ in length "
    "(to compare one value with a list, write it as x[0])",
}


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except (Mistake, BadExpression) as mistake:
        raise RecordgateError(f"--where: {mistake}") from None


class Condition:
    """The contract says only how to read a feature, so records that break its rules match too."""

    def __init__(self, expr: str, contract: Contract | None, max_pixels: int) -> None:
        self._check = Check("--where", expr)
        self._contract, self._max_pixels = contract or Contract(""), max_pixels
        rules = {**self._contract.feature_lists, **self._contract.features}
        with _refusing():
            [self._tree] = checks.trees(self._check)
            for node in self._tree.walk():
                if node.op == "matches":
                    check_pattern(node.value)
            checks.check_against(self._check, rules)
        self._is_read = {str(name): read for name, read in self._tree.features().items()}
        self.names = set(self._is_read)

    def check_names(self, met: Collection[str]) -> None:
        """Refuses what the data's own names show to be a mistake."""
        with _refusing():
            checks.check_against(self._check, {name: Rule(name) for name in met})

    def choose(self, gatherer: _native.ColumnGatherer) -> Choice:
        run = take_columns(gatherer)
        features = Features(run, self._contract, {}, self._max_pixels)
        images = Images(self._max_pixels)
        grades = grade(self._tree, features.every_row, lambda name: features[str(name)], images)
        passed_over = self._why_skipped(features, grades == SKIPPED)
        passed_over.update({why: int((grades == key).sum()) for key, why in _UNDECIDED.items()})
        return Choice(features.rows, run.indexes[grades == TRUE].tolist(), passed_over)

    def _why_skipped(self, features: Features, skipped: Mask) -> Counter[str]:
        """Counts each record under the first feature that it lacks."""
        causes: Counter[str] = Counter()
        for name, is_read in self._is_read.items():
            feature = features[name]
            if (lacking := feature.lacking(is_read)) is not None:
                lost, skipped = skipped & lacking, skipped & ~lacking
                causes[f"{quote(name)} is absent"] = int((lost & ~feature.present).sum())
                causes[f"{quote(name)} does not decode"] = int((lost & feature.present).sum())
        return causes
