"""An expect file as text for a code review."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from recordgate.contract.expand import tolerance_message
from recordgate.contract.model import matches_any
from recordgate.contract.text import to_text
from recordgate.expecting.proposals import Proposal, example_of, literal, pattern_of
from recordgate.protos import contract_pb2 as pb
from recordgate.report.values import Finding
from recordgate.report.words import plural, quote

START = "# What a change is meant to do to the data. Check it with `recordgate diff --expect`.\n"
# The errors that a change can mean to cause, each with what it says of a number of records.
INTENDED = {
    "only-in-control": "Dropped {}",
    "only-in-candidate": "Added {}",
    "split-changed": "Moved {} to another split",
    "duplicate-id": "An id is repeated in {}",
    "feature-removed": "Removed from {}",
    "feature-added": "Added to {}",
    "kind-differs": "Another kind in {}",
    "shape-differs": "Another length or shape in {}",
    "values-differ": "Other values in {}, by any amount",
}
_MOST_SPELLED_OUT = 8
_WIDTH = 100
NOTHING = "# Nothing changes.\n"


def _globs(names: Collection[str], known: Collection[str]) -> list[str]:
    """A long list is folded by its numbers, where that takes in no other feature of the data."""
    families = defaultdict(list)
    for name in sorted(names):
        families[pattern_of(name)].append(name)
    globs = []
    for pattern, members in families.items():
        folds = len(names) > _MOST_SPELLED_OUT and len(members) > 1
        if folds and not any(name not in names and matches_any(name, [pattern]) for name in known):
            globs.append(pattern)
        else:
            globs += map(literal, members)
    return globs


def _rule_text(field: str, rule: pb.Tolerance | pb.Budget) -> str:
    lines = to_text(rule).splitlines()
    whole = f"{field} {{ {' '.join(lines)} }}\n"
    return whole if len(whole) <= _WIDTH else "\n  ".join([f"{field} {{", *lines]) + "\n}\n"


def _rules(
    proposals: Mapping[str, Proposal], errors: Sequence[Finding], known: Collection[str]
) -> Iterator[tuple[str, str]]:
    alike = defaultdict(set)
    for name, proposal in sorted(proposals.items()):
        alike[proposal].add(name)
    for (tolerance, reasons), names in alike.items():
        globs = names if tolerance.renamed_from is not None else _globs(names, known)
        message = tolerance_message(replace(tolerance, features=tuple(globs)))
        yield (text := "; ".join(reasons))[:1].upper() + text[1:], _rule_text("tolerance", message)
    counted = defaultdict(list)
    for finding in errors:
        counted[finding.code, finding.count].append(finding)
    for (code, count), findings in counted.items():
        names = {finding.feature for finding in findings if finding.feature is not None}
        comment = INTENDED[code].format(plural(count, "record"))
        for finding in findings[:_MOST_SPELLED_OUT] if "differ" in code else ():
            comment += f"\n#   in {quote(finding.feature or '')}{example_of(finding)}"
        budget = pb.Budget(codes=[code], features=_globs(names, known), max_count=count)
        yield comment, _rule_text("budget", budget)


def expect_text(
    proposals: Mapping[str, Proposal], errors: Sequence[Finding], known: Collection[str]
) -> str:
    """`errors` are those left under the proposals. `known` has the names of all features."""
    rules = _rules(proposals, errors, known)
    text = "".join(f"\n# {comment}\n{rule}" for comment, rule in rules)
    return START + (text or NOTHING)
