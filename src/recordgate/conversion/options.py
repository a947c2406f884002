"""What to write, and which columns go into it."""

from dataclasses import dataclass
from typing import NamedTuple

from recordgate.errors import RecordgateError
from recordgate.limits import MAX_RECORD_BYTES
from recordgate.report.words import listing, quote
from recordgate.storage.permissions import EVERYONE

_CHOICES = {
    "to": ("tfrecord", "recordio"),
    "storage": ("dense", "sparse", None),
    "dtype": ("float32", "float64", None),
}
_MOST_LISTED = 200


@dataclass(frozen=True, kw_only=True)
class Options:
    to: str
    features: str | None = None
    label: str | None = None
    storage: str | None = None
    dtype: str | None = None
    max_record_bytes: int = MAX_RECORD_BYTES
    readers: int = EVERYONE  # Who may read the output.

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (given := getattr(self, name)) not in choices:
                wanted = " or ".join(filter(None, choices))
                raise RecordgateError(f"--{name} takes {wanted}, not {quote(str(given))}")
        if self.to == "tfrecord" and self.dtype == "float64":
            raise RecordgateError("a tf.train.Example has no float64; leave --dtype out")

    @property
    def wanted(self) -> tuple[str, str]:
        """The names to look for."""
        return (
            "features" if self.features is None else self.features,
            "label" if self.label is None else self.label,
        )


class Columns(NamedTuple):
    features: str
    label: str | None

    @property
    def names(self) -> list[str]:
        return [self.features] if self.label is None else [self.features, self.label]


def _find(name: str, columns: set[str]) -> str | None:
    """RecordIO's `features/values` and `label/values` answer to their map's name."""
    return next((n for n in (name, f"{name}/values") if n in columns), None)


def require(flag: str, name: str, columns: set[str]) -> str:
    found = _find(name, columns)
    if found is None:
        has = listing(sorted(columns), most=_MOST_LISTED) or "none"
        raise RecordgateError(f"the source has no column {quote(name)} for {flag}; it has {has}")
    return found


def choose(options: Options, columns: set[str]) -> Columns:
    features_name, label_name = options.wanted
    features = require("--features", features_name, columns)
    if options.label is None:
        return Columns(features, _find(label_name, columns - {features}))
    label = require("--label", label_name, columns)
    if label == features:
        raise RecordgateError(f"--features and --label both name {quote(label)}")
    return Columns(features, label)
