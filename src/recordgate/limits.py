"""The stated limits. docs/limits.md gives each one's reason."""

from recordgate import _native
from recordgate.errors import RecordgateError, TooManyFindings

MAX_RECORD_BYTES = 1 << 30
MAX_LINE_BYTES = 1 << 27  # Of JSON Lines.
MAX_PIXELS = 1 << 27
MAX_FEATURES = 100_000
MAX_LISTED = 5_000_000  # Items of `allowed` and `not_in_split`, over all features.
MAX_CHECKS = 10_000
MAX_EXPRESSION_CHARACTERS = 1_000_000
MAX_EXPRESSION_OPERATORS = 1_000
MAX_EXPRESSION_DEPTH = 100
MAX_PAIRED_LIST = 100  # Items of a written list that is repeated for every record.
MAX_INCLUDES = 100
MAX_FINDINGS = _native.MAX_FINDINGS
MAX_CONFIG_BYTES = 64 << 20
MAX_REPORT_BYTES = 1 << 31  # Of a stored report that is read back.
MAX_CACHE_BYTES = 10 << 30
DEFAULT_CEILING = 0.05  # The share of a split that `repair` may drop unasked.
NO_END = (1 << 64) - 1  # Stands for no limit on an index or a count.

TOO_MANY_FEATURES = f"the contract expands past the limit of {MAX_FEATURES:,} features"
TOO_MANY_CHECKS = f"the contract expands past the limit of {MAX_CHECKS:,} checks"
TOO_MANY_LISTED = f"the features list more than {MAX_LISTED:,} values and splits in all, the limit"


def positive(name: str, value: int) -> int:
    """Returns the value of the setting `name`, which must be at least 1."""
    if value < 1:
        raise RecordgateError(f"{name} must be at least 1, not {value}")
    return value


def too_many_findings() -> RecordgateError:
    return TooManyFindings(
        f"the data has more than {MAX_FINDINGS:,} distinct findings, which is the limit; "
        "look at a record with `recordgate show`: its feature names may hold data"
    )
