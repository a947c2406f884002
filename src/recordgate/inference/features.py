"""Works out one feature's rule from its profile, and the guesses about that feature."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from recordgate.contract.model import Distinct, Rule
from recordgate.expressions.parsing import spelled
from recordgate.formats.shard import Norms
from recordgate.inference.guesses import (
    Guess,
    Rank,
    always,
    checking,
    is_minority,
    is_rare,
    is_rare_and_seen,
    is_usual,
    usual,
)
from recordgate.inference.profile import Profile
from recordgate.inference.sampling import Key
from recordgate.report.words import plural
from recordgate.validation.defaults.norms import usual_kind
from recordgate.validation.defaults.rules import encoding_for
from recordgate.validation.defaults.survey import Facts

_SPACE = r"[\s\x{a0}\x{feff}\x{200b}]"
_TRIMMED = f"not matches(it, r'(?s){_SPACE}.*|.*{_SPACE}')"


class FeatureFacts:
    """`facts` are the survey's, by split. `norms` are those of each split."""

    def __init__(
        self,
        key: Key,
        profile: Profile,
        facts: Mapping[str | None, Facts],
        norms: Sequence[Norms],
        medium: str | None,
    ) -> None:
        self.key, (self.is_list, self.name) = key, key
        self.seen = seen = profile.features[key]
        self.glimpses = profile.sample.get(key, {})
        self.records = seen.records.total()
        self.nulls = 0 if self.is_list else seen.kinds[None]
        self._reading = profile.readings[None]
        whole = Facts(*map(sum, zip(*facts.values(), strict=True)))
        self.kind = usual_kind(whole, self._reading.is_from_json(self.name)) if whole.held else None
        self.medium = medium if self.kind == "BYTES" else None
        totals = profile.records
        # A small split may lack an uncommon feature by chance.
        share = self.records / max(1, sum(totals[split] for split in seen.records))
        self.lacking_splits = frozenset(
            split
            for split, size in totals.items()
            if split is not None and split not in facts and (share == 1 or share * size >= 20)
        )
        self.splits = {s: size for s, size in totals.items() if s not in self.lacking_splits}
        self.expected = sum(self.splits.values())
        held = {s: own.held + own.nulls * self.is_list for s, own in facts.items()}
        self.absent = {split: size - held.get(split, 0) for split, size in self.splits.items()}
        self._is_never_finite = any(key in own.never_finite for own in norms)
        # As the labels of a test split are. No one budget could allow that, and still hold.
        self.is_nan_by_design = not self._is_never_finite and any(
            own.floats and not own.finite for own in facts.values()
        )
        required = (names for own in norms for names in own.required)
        self._is_needed = self._reading.has_one_layout or (self.name,) in required

    def rule(self) -> Rule:
        lengths = self.seen.lengths
        fixed, least = len(lengths) == 1, min(lengths, default=0)
        return Rule(
            self.name,
            self.kind,
            optional=self.records < self.expected or self.nulls > 0,
            not_in_split=self.lacking_splits,
            min_length=least if fixed else int(least > 0),
            max_length=least if fixed else None,
        )

    def loose_rule(self) -> Rule:
        """For a list whose length is the record's own, such as a number of boxes or steps."""
        return replace(self.rule(), min_length=0, max_length=None)

    def distinct(self) -> Distinct:
        """SIMILAR for images and prose. JSON, paths and the like are alike by nature."""
        prose = [
            g.is_text and g.start[:1] not in b"{[<" and (b" " in g.start or not g.start.isascii())
            for g in self.glimpses.values()
        ]
        is_similar = self.medium == "image" or 2 * sum(prose) > len(prose)
        return Distinct((self.name,), is_similar=is_similar)

    def _guess(
        self, oddity: str, rank: Rank, *codes: str, certain: bool = False, **fields: object
    ) -> Guess:
        faults, oddity = tuple((code, self.name) for code in codes), f"{self.name} {oddity}"
        return Guess(
            oddity, rank, faults, self.records, always, self.key, fields, is_certain=certain
        )

    def kind_guesses(self) -> Iterator[Guess]:
        if len(self.seen.kinds.keys() - {None}) > 1:
            yield self._guess(f"is not {self.kind}", Rank.UNREADABLE, "wrong-kind", certain=True)

    def presence_guesses(self) -> Iterator[Guess]:
        """A feature that many records lack is optional instead, and gets a `min_presence`."""
        # A list with no kind passes as an empty one, unless a length forbids that.
        lacks = self.expected - self.records + (self.nulls if self.rule().min_length else 0)
        is_needed = self._is_needed and is_minority(lacks, self.expected)
        if lacks and (is_needed or is_rare(lacks, self.expected)):
            codes = "missing-feature", *(["wrong-length"] if self.nulls else [])
            guess = self._guess(
                "is absent", Rank.ODD_STRUCTURE, *codes, certain=is_needed, optional=False
            )
            yield replace(guess, records=self.expected)

    def length_guesses(self) -> Iterator[Guess]:
        lengths, glimpses = self.seen.lengths, self.glimpses.values()
        if len(lengths) > 1:
            [(length, count)] = lengths.most_common(1)
            if length and 2 * count > lengths.total():
                oddity = f"does not have {plural(length, 'value')}"
                bounds = {"min_length": length, "max_length": length}
                certain = self._reading.has_one_layout
                guess = self._guess(
                    oddity, Rank.ODD_STRUCTURE, "wrong-length", certain=certain, **bounds
                )
                # A feature list is at fault if any of its steps is.
                yield replace(guess, survives=is_minority if self.is_list else always)
            elif lengths[0] and is_rare(lengths[0], lengths.total()):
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

    def shape_guesses(self) -> Iterator[Guess]:
        """For nested lists whose inner lists have a fixed length, such as boxes of four numbers."""
        nested = [glimpse.extents for glimpse in self.glimpses.values() if glimpse.length]
        shape = tuple(usual(level) or -1 for level in zip(*nested, strict=False))
        if max(shape[1:], default=-1) > 0:
            oddity = f"does not have the shape {list(shape)}"
            guess = self._guess(oddity, Rank.ODD_STRUCTURE, "wrong-shape", shape=shape)
            yield replace(guess, survives=is_rare)

    def finite_guesses(self) -> Iterator[Guess]:
        if self.kind == "FLOAT" and not self.is_nan_by_design:
            certain = self._is_never_finite
            yield self._guess(
                "is not finite", Rank.CONTRADICTION, "non-finite", certain=certain, finite=True
            )

    def encoding_guesses(self) -> Iterator[Guess]:
        encoding = None if "/" in self.name else self._reading.encoding_of(self.name)
        if self.medium:
            encoding = encoding_for(self.medium, for_tensorflow=self._reading.holds_examples)
        if encoding:
            yield self._guess(
                "does not decode", Rank.UNREADABLE, "undecodable", certain=True, encoding=encoding
            )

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
        if self.kind == "BYTES" and is_usual(sum(texts), len(texts)) and not self.medium:
            yield checking(
                "trimmed",
                _TRIMMED,
                it=self.name,
                oddity=f"{self.name} starts or ends with whitespace",
                rank=Rank.ODD_VALUE,
                records=self.records,
            )
