"""From a field's text to a feature. What the contract can judge is left to the contract."""

import math
import re
from collections.abc import Sequence
from typing import Any

from recordgate.formats.rows import RowProblem
from recordgate.formats.rtp import wire
from recordgate.formats.rtp.config import Field, is_number
from recordgate.formats.rtp.settings import KEYED_COLUMN, KEYED_LINE, POSITIONAL, Settings
from recordgate.report.codes import ERROR, WARNING
from recordgate.report.words import plural, quote

UNVERIFIED = "This rests on EasyRec's documentation alone. Check how your generator writes it."
_TYPE = "Fix the generator's input, or use the fg.json that generated the rows."
_LABEL = "EasyRec reads a label as an int32. Check which columns or keys you named as labels."
_SPACES = "Rows have no padding or quoting, so EasyRec takes this for another value."
_REORDERED = "Check that fg.json lists the features in the order in which they were generated."
_INTEGER = re.compile(rb"\s*-?[0-9]{1,19}\s*")


class _Unreadable(Exception):
    """The argument is the problem."""


class Values:
    """Each method returns map entries, and appends what is wrong to `problems`.

    A value that cannot be read leaves its feature with no kind, which the derived contract
    passes. So the problem is counted once, and the rest of the row is still checked.
    """

    def __init__(self, settings: Settings, problems: list[RowProblem]) -> None:
        self._problems = problems
        self._layout = settings.layout
        self.has_defaults = not (settings.serving and settings.layout == POSITIONAL)
        self._prefix_of = {f.name: f"{f.name}_".encode() for f in settings.config.fields}
        self._prefixes = set(self._prefix_of.values())
        self._longest_prefix = max(map(len, self._prefixes))

    def label(self, name: str, texts: Sequence[bytes]) -> bytes:
        if not any(texts):
            detail = "the label is empty" if texts else "the label is absent; EasyRec would read 0"
            problem = RowProblem("missing-feature", name, detail, _LABEL)
        elif len(texts) > 1:
            problem = RowProblem(
                "wrong-length", name, f"the label is given {len(texts):,} times", _LABEL
            )
        elif _INTEGER.fullmatch(texts[0]) and -(1 << 31) <= int(texts[0]) < 1 << 31:
            return wire.entry(name, wire.feature("INT64", [int(texts[0])]))
        else:
            problem = RowProblem(
                "wrong-kind", name, f"expected an int32, found {quote(texts[0])}", _LABEL
            )
        self._problems.append(problem)
        return wire.entry(name, wire.NO_KIND)

    def feature(self, field: Field, texts: Sequence[bytes]) -> bytes:
        """`texts` has none for an empty field."""
        if field.width is None and b"" in texts:
            texts = [text for text in texts if text]
        if len(texts) == 1 and field.kind == "BYTES" and not field.weight_separator:
            text = texts[0]  # The commonest case by far.
            if text.startswith(self._prefix_of[field.name]) and text[-1] > 0x20:
                return wire.before_string(field.name, len(text)) + text
        try:
            texts = texts or self._default(field)
            if not texts:
                return b""
            weights = b""
            if field.weight_separator:
                texts, weights = self._weighted(field, texts)
            values = self._read(field, texts)
        except _Unreadable as error:
            self._problems.append(error.args[0])
            return wire.entry(field.name, wire.NO_KIND)
        if self._layout == KEYED_COLUMN and field.width not in (None, len(values)):
            self._doubt_length(field, len(values))
        elif field.prefixed and self._layout == POSITIONAL:
            self._check_prefix(field, texts[0])
        return wire.entry(field.name, wire.feature(field.kind, values)) + weights

    def sequence(self, field: Field, texts: Sequence[bytes]) -> tuple[bytes, int]:
        """Also returns the number of steps."""
        starts = range(0, len(texts), field.width or 1)
        if field.most_steps and len(starts) > field.most_steps:
            detail = f"found {len(starts):,} steps, past the sequence_length of {field.most_steps}"
            self._problems.append(
                RowProblem("wrong-length", field.name, detail, UNVERIFIED, WARNING)
            )
        elif self._layout == KEYED_COLUMN and len(texts) % starts.step:
            self._doubt_length(field, len(texts) % starts.step)
        try:
            values = self._read(field, texts)
            steps = [wire.feature(field.kind, values[at : at + starts.step]) for at in starts]
        except _Unreadable as error:
            self._problems.append(error.args[0])
            steps = [wire.NO_KIND] * len(starts)
        return wire.entry(field.name, wire.feature_list(steps)), len(starts)

    def _default(self, field: Field) -> list[bytes]:
        if field.default is None:
            return []
        if not self.has_defaults:
            detail = "the field is empty, and a serving request gets no default for a number"
            raise _Unreadable(RowProblem("missing-feature", field.name, detail, "Send a number."))
        return [field.default.encode()]

    def _weighted(self, field: Field, texts: Sequence[bytes]) -> tuple[list[bytes], bytes]:
        assert field.weight_separator
        keys, weights = [], []
        for text in texts:
            key, _, weight = text.partition(field.weight_separator)
            if text.count(field.weight_separator) != 1 or not is_number(weight):
                between = quote(field.weight_separator)
                detail = f"expected a key, {between} and a numeric weight, found {quote(text)}"
                rest = (UNVERIFIED, WARNING) if self._layout == KEYED_COLUMN else (_TYPE, ERROR)
                raise _Unreadable(RowProblem("wrong-kind", field.name, detail, *rest))
            keys.append(key)
            weights.append(float(weight))
        return keys, wire.entry(field.weights, wire.feature("FLOAT", weights))

    def _read(self, field: Field, texts: Sequence[bytes]) -> Sequence[Any]:
        if field.kind == "BYTES":
            for text in texts:
                if text != text.strip():
                    detail = f"{quote(text)} starts or ends with white space"
                    self._problems.append(
                        RowProblem("not-allowed", field.name, detail, _SPACES, WARNING)
                    )
                    break
            return texts
        if field.kind == "INT64":
            return [self._integer(field, text) for text in texts]
        for text in texts:
            if not is_number(text):
                raise _wrong_kind(field, "a number", text)
        return list(map(float, texts))

    def _integer(self, field: Field, text: bytes) -> int:
        if _INTEGER.fullmatch(text) and abs(int(text)) < 1 << 63:
            return int(text)
        number = float(text) if is_number(text) else math.nan
        if self._layout == KEYED_LINE or not abs(number) < 1 << 63:
            raise _wrong_kind(field, "an integer", text)
        if not number.is_integer():
            detail = f"expected an integer, found {quote(text)}, which EasyRec truncates"
            self._problems.append(RowProblem("wrong-kind", field.name, detail, _TYPE, WARNING))
        return int(number)

    def _doubt_length(self, field: Field, found: int) -> None:
        detail = f"expected {plural(field.width or 1, 'value')}, found {found:,}"
        self._problems.append(RowProblem("wrong-length", field.name, detail, UNVERIFIED, WARNING))

    def _check_prefix(self, field: Field, text: bytes) -> None:
        """No prefix is required, but another field's suggests that fg.json was reordered."""
        if text.startswith(self._prefix_of[field.name]):
            return
        end = self._longest_prefix
        while (end := text.rfind(b"_", 0, end)) > 0:
            if text[: end + 1] in self._prefixes:
                detail = f"{quote(text)} has the prefix of the feature {quote(text[:end])}"
                self._problems.append(
                    RowProblem("not-allowed", field.name, detail, _REORDERED, WARNING)
                )
                return


def _wrong_kind(field: Field, wanted: str, text: bytes) -> _Unreadable:
    detail = f"expected {wanted}, found {quote(text)}"
    return _Unreadable(RowProblem("wrong-kind", field.name, detail, _TYPE))
