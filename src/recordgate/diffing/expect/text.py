"""An expect file as text for a code review."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from glob import escape

from recordgate.contract.expand import tolerance_message
from recordgate.contract.model import matches_any
from recordgate.contract.text import to_text
from recordgate.diffing.expect.proposals import Proposal, pattern_of
from recordgate.diffing.expect.study import Study
from recordgate.protos import contract_pb2 as pb
from recordgate.report.values import Finding
from recordgate.report.words import plural, printable, quote, shorten_middle

START = "# What a change is meant to do to the data."  # Of the files of every release.
_HEADING = f"{START} `recordgate diff --expect` checks it.\n"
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
    "values-differ": "Other values in {}",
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
            globs += map(escape, members)
    return globs


def _rule_text(field: str, rule: pb.Tolerance | pb.Budget) -> str:
    lines = to_text(rule).splitlines()
    whole = f"{field} {{ {' '.join(lines)} }}\n"
    return whole if len(whole) <= _WIDTH else "\n  ".join([f"{field} {{", *lines]) + "\n}\n"


def _example_of(finding: Finding) -> str:
    """The end of a comment, which quotes the worst pair or the first."""
    sample = (finding.change and finding.change.worst) or finding.samples[0]
    return f", such as: {printable(shorten_middle(sample.detail, 160))}"


def _tolerances(
    proposals: Mapping[str, Proposal], known: Collection[str]
) -> Iterator[tuple[str, str]]:
    alike = defaultdict(set)
    for name, proposal in sorted(proposals.items()):
        alike[proposal].add(name)
    for (tolerance, reasons), names in alike.items():
        globs = names if tolerance.renamed_from is not None else _globs(names, known)
        message = tolerance_message(replace(tolerance, features=tuple(globs)))
        yield (text := "; ".join(reasons))[:1].upper() + text[1:], _rule_text("tolerance", message)


def _budgets(study: Study, known: Collection[str]) -> Iterator[tuple[str, str]]:
    """Features share a budget if they changed in the same pairs, so that its count is theirs."""
    counted = defaultdict(list)
    for finding in study.all_errors:
        places = study.clues.places_of((finding.code, finding.feature))
        counted[finding.code, finding.count, places].append(finding)
    for (code, count, _), findings in counted.items():
        names = {finding.feature for finding in findings if finding.feature is not None}
        comment = INTENDED[code].format(plural(count, "record"))
        for finding in findings[:_MOST_SPELLED_OUT] if "differ" in code else ():
            comment += f"\n#   in {quote(finding.feature or '')}{_example_of(finding)}"
        globs, digest = _globs(names, known), study.marks.digest(findings)
        budget = pb.Budget(codes=[code], features=globs, max_count=count, digest=digest)
        yield comment, _rule_text("budget", budget)


def expect_text(
    proposals: Mapping[str, Proposal], known: Collection[str], left: Study | None = None
) -> str:
    """`known` has the names of all features. `left` is the diff under the proposals."""
    rules = [*_tolerances(proposals, known), *(_budgets(left, known) if left else ())]
    text = "".join(f"\n# {comment}\n{rule}" for comment, rule in rules)
    return _HEADING + (text or NOTHING)
