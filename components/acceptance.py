"""What a reason in the gate's `accept` excuses."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from recordgate.components.spans import Key, name_of
from recordgate.contract.model import matches_any
from recordgate.errors import RecordgateError
from recordgate.report.codes import DAMAGE, ERROR
from recordgate.report.values import Finding
from recordgate.report.words import listing

_WORDS_FOR_NO = ("false", "no", "none", "0")


def check_reason(accept: object) -> str:
    reason = "" if accept is None else str(accept).strip()
    if reason.lower() in _WORDS_FOR_NO:
        raise RecordgateError(
            f'`accept` takes the reason for a change, and "{reason}" is none; '
            "leave it empty to accept nothing"
        )
    return reason


def faults_of(findings: Iterable[Finding]) -> set[str]:
    """The code and feature of each error."""
    return {f"{f.code} {f.feature or ''}".strip() for f in findings if f.severity == ERROR}


@dataclass(frozen=True)
class Acceptance:
    """A reason, the globs of the features that it is for, and the span of each earlier reason."""

    reason: str
    features: Sequence[str] | None
    used: Mapping[str, Key]
    excused: Collection[str] | None = None  # The faults that it first excused, if it was used.

    def refusal(self, failed: Collection[Key], findings: Iterable[Finding]) -> str | None:
        """Why it does not excuse the diff and drift findings of the spans that `failed`."""
        errors = [finding for finding in findings if finding.severity == ERROR]
        if any(finding.code in DAMAGE for finding in errors):
            return "No reason accepts damaged or missing files."
        if len(failed) > 1:
            names = listing(sorted(map(name_of, failed)))
            return f"A reason accepts one span, and {names} failed. Run each by itself."
        if (key := self.used.get(self.reason)) is not None and key not in failed:
            return (
                f'The reason "{self.reason}" was given for {name_of(key)}, and accepts no other. '
                "If this change is meant too, give it a reason of its own."
            )
        if self.excused is not None and (new := faults_of(errors).difference(self.excused)):
            return (
                f'The reason "{self.reason}" was not given for {listing(sorted(new))}. '
                "If this change is meant too, give it a reason of its own."
            )
        if self.features is not None:
            left = {f.feature or f.code for f in errors if not self._covers(f.feature)}
            return f"`accept_features` leaves out {listing(sorted(left))}." if left else None
        return None

    def _covers(self, feature: str | None) -> bool:
        return feature is not None and matches_any(feature, self.features or ())
