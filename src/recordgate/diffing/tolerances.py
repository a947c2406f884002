"""Which tolerance applies to a feature."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache

from recordgate import _native
from recordgate.contract.model import Contract, Rule, Tolerance
from recordgate.errors import RecordgateError
from recordgate.report.parts import Part
from recordgate.report.tally import Tally

# numpy.allclose's.
_RTOL = 1e-5
_ATOL = 1e-8
_DEFAULT = Tolerance(("*",))


@dataclass
class _Matches(Part):
    features_compared: int = 0
    globs: set[str] = field(default_factory=set)  # Those that match a feature.


@dataclass(frozen=True)
class Tolerances:
    contract: Contract
    ignore: tuple[str, ...] = ()
    rtol: float | None = None
    atol: float | None = None

    def __post_init__(self) -> None:
        for name, value in (("rtol", self.rtol), ("atol", self.atol)):
            if value is not None and not value >= 0:
                raise RecordgateError(f"{name} must be 0 or more, not {value}")

    def rule(self, name: str, is_list: bool) -> Rule | None:
        return (self.contract.feature_lists if is_list else self.contract.features).get(name)

    @cached_property
    def _listed(self) -> tuple[Tolerance, ...]:
        ignored = [Tolerance(self.ignore, ignore=True)] if self.ignore else []
        return *ignored, *self.contract.tolerances

    def __call__(self, name: str, is_list: bool) -> _native.Tolerance:
        found = next((tolerance for tolerance in self._listed if tolerance.matches(name)), _DEFAULT)
        rule = self.rule(name, is_list)
        return _to_native(found, self.rtol, self.atol, bool(rule and rule.encoding is not None))

    def counting(self, tally: Tally) -> Callable[[str, bool], _native.Tolerance]:
        """These tolerances, for the scanner. They note in `tally` which globs match a feature."""

        def ask(name: str, is_list: bool) -> _native.Tolerance:
            tally[_Matches].features_compared += 1
            self._count(name, tally)
            return self(name, is_list)

        return ask if self._listed else self

    def _count(self, name: str, tally: Tally) -> None:
        for glob in self._globs:
            if Tolerance((glob,)).matches(name):
                tally[_Matches].globs.add(glob)

    @cached_property
    def _globs(self) -> list[str]:
        return list(dict.fromkeys(glob for t in self._listed for glob in t.features))

    def idle(self, tally: Tally) -> Iterator[tuple[str, str]]:
        """Each glob that had no effect, and why. A feature that the contract lists is no typo."""
        if not tally[_Matches].features_compared:
            return
        for name in self.contract.keys:
            self._count(name, tally)
        for glob in dict.fromkeys(g for t in self._listed if not t.optional for g in t.features):
            if glob not in tally[_Matches].globs:
                owner = "--ignore" if glob in self.ignore else "a tolerance"
                yield glob, f"this glob of {owner} matches no feature"
        earlier: list[str] = []
        for tolerance in self.contract.tolerances:
            for glob in tolerance.features:
                if wider := next((g for g in earlier if _covers(g, glob)), None):
                    yield glob, f'the earlier tolerance for "{wider}" takes all of its features'
            earlier += tolerance.features

    def inexact(self) -> list[str | None]:
        """The globs that allow a difference; None stands for `rtol` and `atol` themselves."""
        globs: list[str | None] = [None] if self.rtol or self.atol else []
        return globs + [
            ",".join(t.features)
            for t in self.contract.tolerances
            if t.rtol or t.atol or t.max_differing_fraction
        ]


def _covers(wider: str, glob: str) -> bool:
    """Whether `wider` surely matches every name that `glob` does."""
    return wider == glob or (not {"?", "["} & set(wider + glob) and fnmatchcase(glob, wider))


@lru_cache  # Asked once for each name in each shard.
def _to_native(
    found: Tolerance, rtol: float | None, atol: float | None, encoded: bool
) -> _native.Tolerance:
    return _native.Tolerance(
        rtol=next(x for x in (found.rtol, rtol, _RTOL) if x is not None),
        atol=next(x for x in (found.atol, atol, _ATOL) if x is not None),
        integer_atol=found.atol or 0,
        max_differing_fraction=found.max_differing_fraction,
        ignore=found.ignore,
        encoded=encoded,
    )
