"""Finds missing and left-over shards by the numbers in their names."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice

from recordgate.formats.names import NUMBERED
from recordgate.formats.shard import File
from recordgate.report.codes import WARNING
from recordgate.report.tally import MAX_SAMPLES, Tally
from recordgate.report.values import Sample

_HASH = re.compile(r"[0-9a-f]{16,}")  # Some writers end each shard's name with one of its own.
_FOLD = re.compile(r".*(?<![a-z])fold[-_.]?", re.S | re.I)  # One fold is a whole dataset.
_TAR = re.compile(r"(.*/|)([^/]*(?<!\d))(\d{1,9})(\.tar|\.tar\.gz|\.tgz)", re.S | re.I)
_MOST_TRIED = 1 << 20  # Of the names that a glob may have left out.
_GAP = "Copy the missing shards. If they were left out on purpose, renumber the rest."
_LEFT_OVER = "Remove the shards that an earlier run left behind. A trainer would read them too."
_SCATTERED = "If they are one set of shards, all is well. If not, copy the missing ones."
_LeftOut = Callable[[str], bool] | None


class _Set:
    """Shards whose names differ only in their number."""

    def __init__(self, matches: list[re.Match[str]], file: File) -> None:
        self.matches, self.split = matches, file.split
        self.is_listed = file.listed_records is not None  # Then a side file tells what is missing.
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
    alike, one_of = defaultdict(list), {}
    for file in files:
        if (match := NUMBERED.fullmatch(file.name)) and not _FOLD.fullmatch(match[1]):
            start, _, joint, total, rest = match.groups()
            key = start, joint, int(total), _HASH.sub("*", rest.removesuffix(".gz"))
            alike[key].append(match)
            if key not in one_of or file.listed_records is not None:
                one_of[key] = file
    sets = (_Set(matches, one_of[key]) for key, matches in alike.items())
    # A name such as 2026_of_12 numbers nothing.
    return [found for found in sets if len(found.of) >= 5 or min(found.present) <= found.total]


def _check_runs(tally: Tally, files: Iterable[File], side: str | None, left_out: _LeftOut) -> None:
    """Tars are numbered with no total, and are read as a range such as {000000..000554}."""
    runs: dict[str, dict[str, list[re.Match[str]]]] = defaultdict(lambda: defaultdict(list))
    for file in files:
        if match := _TAR.fullmatch(file.name):
            runs[match[2]][match[1]].append(match)
    for start, folders in runs.items():
        every = [int(match[3]) for matches in folders.values() for match in matches]
        dealt = set(every) if len(set(every)) == len(every) else set()  # One run, among folders.
        for folder, matches in folders.items():
            present, width = {int(match[3]) for match in matches}, min(len(m[3]) for m in matches)
            first, last = min(present), max(present)
            # Other numbers, such as dates and ImageNet's class ids, are far apart or start late.
            is_padded = any(match[3][0] == "0" for match in matches)
            most = len(present) * (10 if is_padded and first <= 1 else is_padded or first <= 1)
            if last - first + 1 - len(present) > most:
                continue
            gaps = (n for n in range(first, last) if n not in present and n not in dealt)
            names = (f"{folder}{start}{n:0{width}}{matches[0][4]}" for n in gaps)
            detail = f"the shards are numbered from {first} to {last}"
            _add_missing(tally, names, left_out, Sample(detail=detail, side=side), _GAP)


def check_numbering(
    tally: Tally, files: Iterable[File], side: str | None, left_out: _LeftOut = None
) -> None:
    """A shard is not missed if its name is one that was `left_out`.

    A gap is only a warning if one split has every number once, in other folders or with other
    endings.
    """
    files = list(files)
    unlisted = (file for file in files if file.listed_records is None)
    _check_runs(tally, (f for f in unlisted if not NUMBERED.fullmatch(f.name)), side, left_out)
    for file in (file for file in files if "/beam-temp-" in f"/{file.name}"):
        detail = "it is in the temporary folder of a Beam job that did not finish"
        _add_left_over(tally, Sample(file.name, detail=detail, side=side))
    incomplete, by_name = defaultdict(list), defaultdict(list)
    for found in _sets(files):
        ending = re.sub(r"[-_.]?\*|\.gz$| ?\(\d+\)| copy", "", found.rest)
        by_name[found.start, found.joint, ending].append(found)
        if found.missing and not found.is_listed:
            incomplete[found.family].append(found)
        for match in found.matches:
            if int(match[2]) not in found.expected:
                detail = f"its number is past the {found.total:,} shards that its name promises"
                _add_left_over(tally, Sample(match[0], detail=detail, side=side))
    for first, *others in by_name.values():
        numbered: dict[tuple[int, int], str] = {}
        for found, match in ((one, m) for one in (first, *others) for m in one.matches):
            twin = numbered.setdefault((found.total, int(match[2])), match[0])
            if twin.removesuffix(".gz") != match[0].removesuffix(".gz"):
                _add_left_over(tally, Sample(match[0], detail=f"{twin} has its number", side=side))
        for other in (other for other in others if other.total != first.total):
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
            _add_gaps(tally, found, side, left_out)


def _add_left_over(tally: Tally, sample: Sample) -> None:
    tally.add("count-mismatch", None, sample, hint=_LEFT_OVER)


def _add_gaps(tally: Tally, found: _Set, side: str | None, left_out: _LeftOut) -> None:
    held = found.total - found.missing
    there = f"only {found.matches[0][0]} is" if held <= 1 else f"{held:,} are"
    detail = f"its numbering promises {found.total:,} shards, and {there} there"
    width = min(len(match[2]) for match in found.matches)
    gaps = (n for n in found.expected if n not in found.present)
    names = (f"{found.start}{n:0{width}}{found.joint}{found.of}{found.rest}" for n in gaps)
    if left_out and found.missing <= _MOST_TRIED:
        _add_missing(tally, names, left_out, Sample(detail=detail, side=side))
    else:
        samples = (Sample(name, detail=detail, side=side) for name in islice(names, MAX_SAMPLES))
        tally.add("missing-shard", None, *samples, count=found.missing)


def _add_missing(
    tally: Tally, names: Iterator[str], left_out: _LeftOut, sample: Sample, hint: str | None = None
) -> None:
    if missing := [name for name in names if not (left_out and left_out(name))]:
        samples = (replace(sample, file=name) for name in missing[:MAX_SAMPLES])
        tally.add("missing-shard", None, *samples, count=len(missing), hint=hint)
