"""Which tolerance applies to a feature, and which had no effect."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache

from recordgate import _native
from recordgate.contract.model import Contract, Rule, Tolerance, matches_any
from recordgate.errors import RecordgateError
from recordgate.formats.shard import Reading
from recordgate.report.parts import Part
from recordgate.report.tally import Tally
from recordgate.report.words import quote

_DEFAULT = Tolerance(("*",))


@dataclass
class _Matches(Part):
    features_compared: int = 0
    globs: set[str] = field(default_factory=set)  # Those that match a feature.


@dataclass
class Needed(Part):
    features: set[str] = field(default_factory=set)  # They would differ but for the expect file.


@dataclass(frozen=True)
class Tolerances:
    contract: Contract
    ignore: tuple[str, ...] = ()
    rtol: float | None = None
    atol: float | None = None
    # The features that only one side nests, and that only one knows as times or decimals.
    unlike: tuple[tuple[str, ...], tuple[str, ...]] = ((), ())
    members: Reading | None = None  # Of tars, whose members are decoded by their extensions.

    def __post_init__(self) -> None:
        for name, value in (("rtol", self.rtol), ("atol", self.atol)):
            if value is not None and not value >= 0:
                raise RecordgateError(f"{name} must be 0 or more, not {value}")
        if len(set(self.renames.values())) < len(self.renames):
            names = list(self.renames.values())
            twice = next(name for name in names if names.count(name) > 1)
            raise RecordgateError(f"two tolerances give {quote(twice)} a `renamed_from`")

    @cached_property
    def renames(self) -> dict[str, str]:
        """The candidate's name for each feature of the control that has a new one."""
        tolerances = self.contract.tolerances[::-1]
        return {t.renamed_from: t.features[0] for t in tolerances if t.renamed_from is not None}

    @cached_property
    def _old_names(self) -> dict[str, str]:
        return {new: old for old, new in self.renames.items()}

    def old_name(self, name: str) -> str:
        return self._old_names.get(name, name)

    def rule(self, name: str, is_list: bool) -> Rule | None:
        rules = self.contract.feature_lists if is_list else self.contract.features
        found = rules.get(name) or rules.get(self.old_name(name))
        encoding = self.members and self.members.encoding_of(name)
        return found or (Rule(name, encoding=encoding) if encoding else None)

    @cached_property
    def _listed(self) -> tuple[Tolerance, ...]:
        ignored = [Tolerance(self.ignore, ignore=True)] if self.ignore else []
        return *ignored, *self.contract.tolerances

    @cached_property
    def _expected(self) -> tuple[Tolerance, ...]:
        return self.contract.expected.tolerances if self.contract.expected else ()

    @cached_property
    def compares_equal(self) -> bool:
        """Whether records with one fingerprint must be compared all the same."""
        return any(t.rescales for t in self._listed) or self.tries_ignored

    @cached_property
    def tries_ignored(self) -> bool:
        """Whether an expect file ignores features. They are compared, to see that it needs to."""
        return any(t.ignore for t in self._expected)

    def of(self, name: str) -> Tolerance:
        return next((tolerance for tolerance in self._listed if tolerance.matches(name)), _DEFAULT)

    def without_expect(self, name: str) -> Tolerance:
        ignored = self._listed[: bool(self.ignore)]
        lower = *ignored, *self.contract.tolerances[len(self._expected) :]
        return next((tolerance for tolerance in lower if tolerance.matches(name)), _DEFAULT)

    def __call__(self, name: str, is_list: bool) -> _native.Tolerance:
        found, rule = self.of(name), self.rule(name, is_list)
        otherwise = self.without_expect(name) if found in self._expected else None
        encoded = bool(rule and rule.encoding is not None)
        if name in self.unlike[0]:
            found = replace(found, flatten=True)
        # An Example holds a uint64 as the int64 with its bits.
        as_stored = name in self.unlike[1] or bool(rule and rule.is_unsigned)
        return to_native(found, self.rtol, self.atol, encoded, as_stored, otherwise)

    def counting(self, tally: Tally) -> Callable[[str, bool], _native.Tolerance]:
        """These tolerances, for the scanner. They note in `tally` which globs match a feature."""

        def ask(name: str, is_list: bool) -> _native.Tolerance:
            tally[_Matches].features_compared += 1
            self._count(name, tally)
            return self(name, is_list)

        return ask if self._listed else self

    def _count(self, name: str, tally: Tally) -> None:
        for glob in self._globs:
            if matches_any(name, [glob]) or matches_any(self.old_name(name), [glob]):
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
        own = [t for t in self._listed if not t.optional and t not in self._expected]
        for glob in dict.fromkeys(glob for tolerance in own for glob in tolerance.features):
            if glob not in tally[_Matches].globs:
                owner = "--ignore" if glob in self.ignore else "a tolerance"
                yield glob, f"this glob of {owner} matches no feature"
        earlier: list[str] = []
        for tolerance in self.contract.tolerances[len(self._expected) :]:
            for glob in tolerance.features:
                if wider := next((g for g in earlier if _covers(g, glob)), None):
                    yield glob, f'the earlier tolerance for "{wider}" takes all of its features'
            earlier += tolerance.features

    def unneeded(self, tally: Tally, *, by_content: bool) -> Iterator[str]:
        """The globs of the expect file's tolerances without which nothing more would differ."""
        needed = [(name, self.of(name)) for name in tally[Needed].features]
        for tolerance in (t for t in self._expected if not t.optional):
            names = [name for name, found in needed if found is tolerance]
            for glob in tolerance.features:
                if by_content and tolerance.renamed_from is None:  # No pair is compared.
                    is_needed = not tolerance.ignore or glob in tally[_Matches].globs
                elif tolerance.renamed_from is not None:
                    is_needed = glob in tally[Needed].features
                else:
                    is_needed = any(matches_any(name, [glob]) for name in names)
                if not is_needed:
                    yield glob

    def inexact(self, tally: Tally) -> Iterator[tuple[str | None, bool]]:
        """The globs that allow a difference, and whether they demand one of a feature of the data.

        None stands for `rtol` and `atol` themselves.
        """
        if self.rtol or self.atol:
            yield None, False
        for t in self.contract.tolerances:
            if t.rtol or t.atol or t.max_differing_fraction or t.rescales or t.min_psnr:
                demands = t.scale not in (None, 1) or bool(t.offset)
                matches = not tally[_Matches].globs.isdisjoint(t.features)
                yield ",".join(t.features), demands and matches


def _covers(wider: str, glob: str) -> bool:
    """Whether `wider` surely matches every name that `glob` does."""
    return wider == glob or (not {"?", "["} & set(wider + glob) and fnmatchcase(glob, wider))


@lru_cache  # Asked once for each name in each shard.
def to_native(
    found: Tolerance,
    rtol: float | None = None,
    atol: float | None = None,
    encoded: bool = False,
    as_stored: bool = False,
    otherwise: Tolerance | None = None,
) -> _native.Tolerance:
    return _native.Tolerance(
        rtol=rtol if found.rtol is None else found.rtol,
        atol=atol if found.atol is None else found.atol,
        integer_atol=found.atol or 0,
        max_differing_fraction=found.max_differing_fraction,
        ignore=found.ignore,
        encoded=encoded,
        rescales=found.rescales,
        scale=1 if found.scale is None else found.scale,
        offset=found.offset or 0,
        flatten=found.flatten,
        as_stored=as_stored,
        otherwise=to_native(otherwise, rtol, atol, encoded, as_stored) if otherwise else None,
    )
