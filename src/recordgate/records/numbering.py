"""What `N-of-M` in the names of shards says of the shards that should be there."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

from recordgate.records.shard import File
from recordgate.records.shard_names import NUMBERED
from recordgate.report.codes import WARNING
from recordgate.report.tally import MAX_SAMPLES, Tally
from recordgate.report.values import Sample

_HASH = re.compile(r"[0-9a-f]{16,}")  # Some writers end each shard's name with one of its own.
_FOLD = re.compile(r".*(?<![a-z])fold[-_.]?", re.S | re.I)  # One fold is a whole dataset.
_TAR = re.compile(r"(.*(?<!\d))(0\d{2,8})(\.tar|\.tar\.gz|\.tgz)", re.S)
_GAP = "Copy the missing shards, unless they were left out on purpose."
_LEFT_OVER = "An earlier run may have left shards behind, which a trainer would read too."
_SCATTERED = "If they are one set of shards, all is well. If not, copy the missing ones."


class _Set:
    """Shards whose names differ only in their number."""

    def __init__(self, matches: list[re.Match[str]], split: str | None) -> None:
        self.matches, self.split = matches, split
        self.start, _, self.joint, self.of, rest = matches[0].groups()
        self.rest = _HASH.sub("*", rest)
        self.total, self.present = int(self.of), {int(match[2]) for match in matches}
        first = int(self.total in self.present and 0 not in self.present)  # Some count from 1.
        self.expected = range(first, first + self.total)
        self.missing = self.total - sum(number in self.expected for number in self.present)

    @property
    def family(self) -> tuple[str | None, str, int]:
        """What sets share that may be one, but for a folder or an ending of each shard's own."""
        return self.split, os.path.basename(self.start), self.total


def _sets(files: Iterable[File]) -> list[_Set]:
    alike, split_of = defaultdict(list), {}
    for file in files:
        if (match := NUMBERED.fullmatch(file.name)) and not _FOLD.fullmatch(match[1]):
            start, _, joint, total, rest = match.groups()
            key = start, joint, int(total), _HASH.sub("*", rest.removesuffix(".gz"))
            alike[key].append(match)
            split_of[key] = file.split
    sets = (_Set(matches, split_of[key]) for key, matches in alike.items())
    # A name such as 2026_of_12 numbers nothing.
    return [found for found in sets if len(found.of) >= 5 or min(found.present) <= found.total]


def _check_runs(tally: Tally, files: Iterable[File], side: str | None) -> None:
    """Tars are numbered with no total, and are read as a range such as {000000..000554}."""
    runs = defaultdict(set)
    for file in files:
        if match := _TAR.fullmatch(file.name):
            runs[match[1], len(match[2]), match[3]].add(int(match[2]))
    for (start, width, end), present in runs.items():
        first, last = min(present), max(present)
        if 0 < (missing := last - first + 1 - len(present)) <= len(present):
            gaps = islice((n for n in range(first, last) if n not in present), MAX_SAMPLES)
            detail = f"the shards are numbered from {first} to {last}"
            samples = (Sample(f"{start}{n:0{width}}{end}", detail=detail, side=side) for n in gaps)
            tally.add("missing-shard", None, *samples, count=missing, severity=WARNING, hint=_GAP)


def check_numbering(tally: Tally, files: Iterable[File], side: str | None) -> None:
    files = list(files)
    _check_runs(tally, (file for file in files if not NUMBERED.fullmatch(file.name)), side)
    incomplete, by_name = defaultdict(list), defaultdict(list)
    for found in _sets(files):
        by_name[found.start, found.joint, found.rest].append(found)
        if found.missing:
            incomplete[found.family].append(found)
        for match in found.matches:
            if int(match[2]) not in found.expected:
                detail = f"its number is past the {found.total:,} shards that its name promises"
                _add_left_over(tally, Sample(match[0], detail=detail, side=side))
    for first, *others in by_name.values():
        for other in others:
            detail = f"it is one of {other.total:,}, and {first.matches[0][0]} of {first.total:,}"
            _add_left_over(tally, Sample(other.matches[0][0], detail=detail, side=side))
    for (_, _, total), sets in incomplete.items():
        numbers = sorted(number for found in sets for number in found.present)
        if len(numbers) == total and numbers in ([*range(total)], [*range(1, total + 1)]):
            detail = f"all {total:,} numbers are there, but only with other folders or endings"
            sample = Sample(sets[0].matches[0][0], detail=detail, side=side)
            tally.add("missing-shard", None, sample, severity=WARNING, hint=_SCATTERED)
            continue
        for found in sets:
            _add_gaps(tally, found, side)


def _add_left_over(tally: Tally, sample: Sample) -> None:
    tally.add("count-mismatch", None, sample, severity=WARNING, hint=_LEFT_OVER)


def _add_gaps(tally: Tally, found: _Set, side: str | None) -> None:
    held = found.total - found.missing
    there = f"only {found.matches[0][0]} is" if held <= 1 else f"{held:,} are"
    detail = f"its numbering promises {found.total:,} shards, and {there} there"
    width = min(len(match[2]) for match in found.matches)
    gaps = islice((n for n in found.expected if n not in found.present), MAX_SAMPLES)
    names = (f"{found.start}{n:0{width}}{found.joint}{found.of}{found.rest}" for n in gaps)
    samples = (Sample(name, detail=detail, side=side) for name in names)
    tally.add("missing-shard", None, *samples, count=found.missing)
