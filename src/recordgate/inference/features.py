"""The rule that all of a feature's records pass, and the guesses about it alone."""

from collections.abc import Iterator
from dataclasses import replace

from recordgate.contract.expression import spelled
from recordgate.contract.model import Rule
from recordgate.inference.guesses import (
    Guess,
    Rank,
    always,
    checking,
    is_rare,
    is_rare_and_seen,
    is_usual,
    usual,
)
from recordgate.inference.profile import Profile
from recordgate.inference.sampling import Key
from recordgate.report.words import plural

_SPACE = r"[\s\x{a0}\x{feff}\x{200b}]"
_TRIMMED = f"not matches(it, r'(?s){_SPACE}.*|.*{_SPACE}')"


class FeatureFacts:
    def __init__(self, key: Key, profile: Profile) -> None:
        self.key, (self.is_list, self.name) = key, key
        self.seen = seen = profile.features[key]
        self.glimpses = profile.sample.get(key, {})
        self.records = seen.records.total()
        self.nulls = 0 if self.is_list else seen.kinds[None]
        totals = profile.records
        self.lacking_splits = frozenset(s for s in totals if s is not None and not seen.records[s])
        self.expected = sum(n for split, n in totals.items() if split not in self.lacking_splits)
        kinds = sorted(((n, kind) for kind, n in seen.kinds.items() if kind), reverse=True)
        self.odd_kinds = sum(n for n, _ in kinds[1:])
        is_settled = kinds and is_rare(self.odd_kinds, sum(n for n, _ in kinds))
        self.kind = kinds[0][1] if is_settled else None  # That of nearly all.

    def rule(self) -> Rule:
        seen, is_everywhere = self.seen, self.records == self.expected
        fixed, least = len(seen.lengths) == 1, min(seen.lengths, default=0)
        return Rule(
            self.name,
            None if self.odd_kinds else self.kind,
            optional=not is_everywhere or self.nulls > 0,
            not_in_split=self.lacking_splits if is_everywhere else frozenset(),
            min_length=least if fixed else int(least > 0),
            max_length=least if fixed else None,
            finite=(self.kind == "FLOAT" and not seen.non_finite and not self.odd_kinds) or None,
        )

    def loose_rule(self) -> Rule:
        """For a list whose length is the record's own, such as a number of boxes or steps."""
        return replace(self.rule(), min_length=0, max_length=None, finite=None)

    def _guess(self, oddity: str, rank: Rank, *codes: str, **fields: object) -> Guess:
        faults = tuple((code, self.name) for code in codes)
        oddity = f"{self.name} {oddity}"
        return Guess(oddity, rank, faults, self.records, key=self.key, fields=fields)

    def kind_guesses(self) -> Iterator[Guess]:
        if self.kind and self.odd_kinds:
            finite = self.kind == "FLOAT" and not self.seen.non_finite
            oddity = f"is not {self.kind}"
            guess = self._guess(
                oddity, Rank.UNREADABLE, "wrong-kind", kind=self.kind, finite=finite or None
            )
            yield replace(guess, survives=always)

    def presence_guesses(self) -> Iterator[Guess]:
        # A list with no kind passes as an empty one, unless a length forbids that.
        lacks = self.expected - self.records + (self.nulls if self.rule().min_length else 0)
        if lacks and is_rare(lacks, self.expected):
            codes = "missing-feature", *(["wrong-length"] if self.nulls else [])
            fields = {"optional": False, "not_in_split": self.lacking_splits}
            guess = self._guess("is absent", Rank.ODD_STRUCTURE, *codes, **fields)
            yield replace(guess, survives=always)

    def length_guesses(self) -> Iterator[Guess]:
        lengths, glimpses = self.seen.lengths, self.glimpses.values()
        if len(lengths) > 1:
            if length := usual(glimpse.length for glimpse in glimpses):
                oddity = f"does not have {plural(length, 'value')}"
                bounds = {"min_length": length, "max_length": length}
                yield self._guess(oddity, Rank.ODD_STRUCTURE, "wrong-length", **bounds)
            elif lengths[0] and is_rare(lengths[0], self.seen.kinds.total()):
                yield self._guess("is empty", Rank.ODD_STRUCTURE, "wrong-length", min_length=1)
        elif self.is_list and lengths and (steps := usual(g.steps for g in glimpses)):
            yield checking(
                f"steps({self.name})",
                f"len({spelled(self.name)}) == {steps * min(lengths)}",
                where=f"present({spelled(self.name)})",
                oddity=f"{self.name} does not have {plural(steps, 'step')}",
                rank=Rank.ODD_STRUCTURE,
                records=self.records,
                survives=is_rare_and_seen,
            )

    def content_guesses(self) -> Iterator[Guess]:
        seen = self.seen
        if self.kind == "FLOAT" and seen.non_finite:
            yield self._guess("is not finite", Rank.CONTRADICTION, "non-finite", finite=True)
        if self.kind == "BYTES" and max(seen.images, seen.sounds) > seen.other_strings:
            encoding = "IMAGE" if seen.images >= seen.sounds else "WAV"
            guess = self._guess(
                "does not decode", Rank.UNREADABLE, "undecodable", encoding=encoding
            )
            yield replace(guess, survives=lambda failures, records: failures < records)

    def format_guesses(self) -> Iterator[Guess]:
        if self.kind == "BYTES" and (name := usual(g.image_format for g in self.glimpses.values())):
            yield checking(
                name.lower(),
                f"format(it) == '{name.lower()}'",
                it=self.name,
                oddity=f"{self.name} is not a {name}",
                rank=Rank.ODD_VALUE,
                records=self.records,
                survives=is_rare_and_seen,
            )

    def whitespace_guesses(self) -> Iterator[Guess]:
        texts = [glimpse.is_text for glimpse in self.glimpses.values() if glimpse.length]
        if self.kind == "BYTES" and is_usual(sum(texts), len(texts)) and not self.seen.sounds:
            yield checking(
                "trimmed",
                _TRIMMED,
                it=self.name,
                oddity=f"{self.name} starts or ends with whitespace",
                rank=Rank.ODD_VALUE,
                records=self.records,
            )
