"""Checks the records of one shard."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import starmap
from time import monotonic
from typing import TYPE_CHECKING

from recordgate import _native
from recordgate.codecs import image_format
from recordgate.contract.checks import label_of
from recordgate.contract.model import Rule
from recordgate.errors import RecordgateError
from recordgate.formats.reader import Reader
from recordgate.formats.shard import Shard
from recordgate.jobs.planning import ROWS_A_FLUSH
from recordgate.jobs.sharing import shared
from recordgate.matching.findings import Matched
from recordgate.progress import Progress
from recordgate.report import wording, words
from recordgate.report.codes import ERROR
from recordgate.report.parts import Part
from recordgate.report.tally import Tally
from recordgate.report.values import PREVIEWS_A_FINDING, Fault, Finding, Picture, Sample
from recordgate.validation import pictures, python_checks
from recordgate.validation.census import add_census
from recordgate.validation.charges import Charges, share_with_the_join
from recordgate.validation.contract_checks import Reached, hint_of
from recordgate.validation.defaults.survey import Survey, surveyor_for
from recordgate.validation.defaults.votes import Votes
from recordgate.validation.rules import Rules
from recordgate.validation.slicing import add_slices, slicer_for
from recordgate.validation.summaries import ReadErrors, Summaries, Summarizer

if TYPE_CHECKING:
    from recordgate._native import _Place
    from recordgate.expressions.columns import Run
    from recordgate.expressions.features import Features
    from recordgate.expressions.images import Images
    from recordgate.matching.scanning import Matcher

_IN_PYTHON = "Fix the generator, or the Python function of this name."
_MISSHAPEN = ("wrong-length", "wrong-shape", "length-mismatch")
_SURVEYED = 3  # The first records of a shard tell whether it holds images.
_SECONDS_A_YIELD = 0.02  # Ctrl-C stops a job only where it yields.
_MOST_PICTURES = 40  # In a shard. Each takes a decoding.

_Batches = Iterator[tuple[_native.Batch, Progress]]
_Outputs = Iterator[Tally | Progress | bytes | Survey | Charges]


@dataclass
class Checked(Part):
    all_zero_rows: int = 0


class Source:
    """A shard being read. With `lists_findings`, each finding of the reader is put in `found`."""

    def __init__(self, shard: Shard, *, lists_findings: bool = False) -> None:
        self.lists_findings = lists_findings
        self.found: list[Finding] = []
        self.reader = Reader(shard, self.found if lists_findings else None)
        self.batches = self.reader.with_progress()


class ShardCheck:
    """With `explain`, `rejected` has the codes and features of the last batch's bad records.

    `keys` gathers a row for each value of these `id` and `group` features, and with the field
    `content`, for each record as a whole. `failures` gets every finding of every record, and must
    be emptied whenever this yields. With `tensors`, even none, it makes the summary for statistics.
    With `matches` it makes the rows of each `distinct`, and counts the labels. `left_out`
    names the features that are no part of a record's content, in place of the norms' keys.
    """

    def __init__(
        self,
        rules: Rules,
        shard: Shard,
        max_pixels: int,
        *,
        id: Sequence[str] = (),
        group: Sequence[str] = (),
        content: int | None = None,
        explain: bool = False,
        tensors: Sequence[Rule] | None = None,
        slices: bool = False,
        surveys: bool = False,
        matches: bool = False,
        previews: int = PREVIEWS_A_FINDING,
        left_out: Sequence[str] | None = None,
        failures: list[Finding] | None = None,
    ) -> None:
        self._rules, self._shard, self._max_pixels, self._id = rules, shard, max_pixels, id
        self._explain, self._failures = explain, failures
        # A Python check skips the records that have an error.
        self._tracks_faults = explain or bool(rules.python_checks)
        self._scan = scan = _native.Scan(rules.native)
        tolerates = rules.tolerates if rules.checks else None
        lists_faults = self._tracks_faults or bool(rules.tracked_budgets)
        self._checker = _native.Checker(
            scan, rules.native, shard.file.split, lists_faults, tolerates
        )
        first, slices = (
            shard.memory[0][1] if shard.memory else 0,
            slices and bool(rules.contract.slices),
        )
        self._charges = Charges(shard.file.split, first, shard.name, slices)
        self._join_charges = share_with_the_join(rules.contract)
        self.keeps_every_key = failures is not None or self._join_charges
        if failures is not None:
            self._checker.describe_all()
        self.keys = _native.KeyCollector(scan, id, group, content)
        self.keys.leave_out(rules.keys if left_out is None else left_out)
        self._visitors = [self._checker, *([self.keys] if id or group or content else [])]
        self._slicer = slicer_for(scan, rules.contract, first) if slices else None
        self._visitors += [self._slicer] if self._slicer else []
        self._summarizer = None
        if tensors is not None:
            self._summarizer = Summarizer(scan, self._slicer, tensors, max_pixels)
            self._visitors.append(self._summarizer.native)
        self._surveyor = surveyor_for(scan, shard) if surveys else None
        if self._surveyor:
            self._surveyor.share_hashes(self.keys)
            self._visitors.append(self._surveyor)
        self._gatherer: _native.ColumnGatherer | None = None
        self._images: Images | None = None
        self._matcher: Matcher | None = None
        self._decodes_images, self._previews = False, previews
        matches = matches and bool(rules.distincts or rules.contract.label)
        if rules.checks or matches:
            self._start_gathering(matches)
        self.rejected: dict[int, list[Fault]] = {}
        self._tally = Tally(shard.file.split, failures)
        self._faults: dict[int, list[Fault]] = defaultdict(list)  # By index, in this stretch.
        self._broken: dict[str, list[int]] = defaultdict(list)  # In the run being gathered.
        self._has_images = (
            None if shard.file.path or failures is None else False
        )  # No page shows them.
        self._batch: _native.Batch | None = None  # While its records can be read.
        self._pictures: dict[tuple[Fault, int], Picture | None] = {}
        self._pictured: Counter[Fault] = Counter()
        self._read: list[Finding] = []

    def _start_gathering(self, matches: bool) -> None:
        from recordgate.expressions.images import Images  # Imports numpy.

        rules, checks, matched = self._rules, self._rules.checks, set[str | None]()
        needs_grey = bool(checks and checks.needs_grey)
        needs_grey |= matches and any(rule.is_similar for rule in rules.distincts)
        self._decodes_images = needs_grey or bool(checks and checks.decodes_images)
        self._images = Images(self._max_pixels, keeps_grey=needs_grey)
        if matches:
            from recordgate.matching.scanning import Matcher

            self._matcher = Matcher(rules.distincts, rules.contract.label, self._images)
            matched = self._matcher.reads

        def is_read(name: str, is_list: bool) -> bool:
            return name in matched or bool(checks and checks.reads(name))

        def pool_of(name: str, is_list: bool) -> int | None:
            return checks.pool_of(name, is_list) if checks and name not in matched else None

        id = rules.contract.id
        self._gatherer = _native.ColumnGatherer(self._scan, is_read, self._checker, id, pool_of)
        self._visitors.append(self._gatherer)

    def run(
        self, source: Source | None = None, twin: Callable[[], "ShardCheck"] | None = None
    ) -> _Outputs:
        """Checks the whole shard. The bytes are key rows. Nothing here depends on any other shard.

        `twin` makes another check like this one, for an idle thread to help with.
        """
        source = source or Source(self._shard)
        reader, batches, self._read = source.reader, source.batches, source.found
        # A list of failures is one thread's, and a Python check may count on the records' order.
        if twin is None or source.lists_findings or self._rules.python_checks:
            yield from self._check(batches)
        else:
            yield from shared(batches, self._check, partial(self._help, twin))
        if self._summarizer:
            reader.tally[ReadErrors].add(reader.tally)
        yield reader.tally

    def _help(self, twin: Callable[[], "ShardCheck"], batches: _Batches) -> _Outputs:
        helper = twin()
        helper._has_images = self._has_images
        return helper._check(batches)

    def _check(self, batches: _Batches) -> _Outputs:
        for batch, progress in batches:
            self._take_readers_findings()
            yield from self.add(batch)
            yield progress
            if self.keys.row_count >= ROWS_A_FLUSH:
                yield self._take_key_rows()
        if self.keys.row_count:
            yield self._take_key_rows()
        if self._gatherer:
            yield from self._evaluate()
        if self._matcher:
            yield from self._matcher.flush()
            self._tally[Matched].reached |= self._matcher.reached
        self._take_readers_findings()
        yield self.finish()
        if self._surveyor:
            survey = Survey.by(self._surveyor, self._shard.file.split)
            survey.votes.merge(self._tally[Votes])
            yield survey
        if self._join_charges:
            yield self._charges

    def _take_readers_findings(self) -> None:
        for found in self._read:
            for sample in found.samples if found.severity == ERROR else ():
                self._charge(sample.record or 0, (found.code, found.feature))
        if self._failures is not None:
            self._failures += self._read
        self._read.clear()

    def _note(self, index: int, fault: Fault) -> None:
        """Called once for each finding of each record, if anything needs to know."""
        if self._tracks_faults:
            self._faults[index].append(fault)
        if self._rules.tracked_budgets and not self._rules.severity(*fault):
            self._charge(index, fault)

    def _charge(self, index: int, fault: Fault) -> None:
        if (budget := self._rules.budget_for(*fault)) in self._rules.tracked_budgets:
            self._charges.add(budget, index, fault)

    def _take_key_rows(self) -> bytes:
        ids, records = (0, 0) if self.keeps_every_key else self.keys.compact()
        if ids:
            self._tally.add("duplicate-id", ",".join(self._id), count=ids)
        if records:
            self._tally.add("duplicate-record", None, count=records)
        return self.keys.take_rows()

    def add(self, batch: _native.Batch) -> Iterator[Progress | bytes]:
        """Yields between decodings, which can be slow."""
        self.rejected, self._batch = {}, batch
        if self._has_images is None and len(batch):
            first = range(min(len(batch), _SURVEYED))
            self._has_images = any(pictures.has_image(batch, at) for at in first)
        stop = 0
        while (start := stop) < len(batch):
            stop = self._scan.feed_until_full(batch, self._visitors, start)
            yield from self._finish_stretch(batch, range(start, stop))
        self._batch = None

    def _finish_stretch(self, batch: _native.Batch, positions: range) -> Iterator[Progress | bytes]:
        """Does what the scanner left to Python, for the records that it was just fed."""
        for index, code, feature in self._checker.take_failures():
            self._note(index, (code, feature))
        for index, code, feature in self._checker.take_sampled():
            self._picture((code, feature), index)
        if self._failures is not None:
            self._add_hits()
            yield Progress()
        yield from self._decode()
        yield from self._summarizer.decode() if self._summarizer else ()
        # Small records wait until there are many, unless something needs this batch's verdicts.
        is_due = self._tracks_faults or self._has_images or self._images
        if self._gatherer and (is_due or self._gatherer.full):
            yield from self._evaluate()
        if self._rules.python_checks:
            yield from self._call_python(batch, positions)
        for index, faults in self._faults.items() if self._explain else ():
            if errors := [fault for fault in faults if not self._rules.only_warns(*fault)]:
                self.rejected[index] = errors
        self._faults.clear()

    def _decode(self) -> Iterator[Progress]:
        if not (encoded := self._checker.take_encoded()):
            return
        from recordgate.validation.encoded import faults  # Imports numpy.

        images = self._images if self._decodes_images else None
        container = self._shard.reading.container
        is_table = container and container.parser == "row"  # Its trainer need not use TensorFlow.
        for position, place, values, shape in encoded:
            rule = self._rules.rules[position]
            if self._rules.finite_by_default and rule.finite is None and "float" in str(rule.dtype):
                rule = rule if rule.is_bounded else replace(rule, finite=True)
            found: dict[str, str] = {}
            for number, value in enumerate(values):
                own = rule
                if rule.encoding == "IMAGE" and is_table and image_format(value) == "WEBP":
                    own = replace(rule, encoding="WEBP", channels=None)
                for code, detail in faults(own, value, shape, self._max_pixels, images):
                    found.setdefault(code, f"value {number}: {detail}" if values[1:] else detail)
                yield Progress()
            for code, detail in found.items():
                self._break(place, code, rule.name, detail)

    def _evaluate(self) -> Iterator[Progress | bytes]:
        from recordgate.expressions.columns import take_columns
        from recordgate.expressions.features import Features

        assert self._gatherer and self._images is not None
        run = take_columns(self._gatherer)
        if len(run.indexes):
            features = Features(run, self._rules.contract, self._broken, self._max_pixels)
            yield from self._run_checks(run, features)
            if self._matcher:
                yield from self._matcher.add(features, run.indexes)
            if self._matcher and (label := self._rules.contract.label):
                from recordgate.matching.labels import count_labels

                count_labels(features[label], run, self._shard, self._tally)
        self._broken.clear()
        self._images.forget()

    def _run_checks(self, run: "Run", features: "Features") -> Iterator[Progress]:
        if not (checks := self._rules.checks):
            return
        assert self._gatherer and self._images is not None
        for check, it, rows, detail in checks.run(
            run, features, self._gatherer.name, self._images, self._tally, self._shard.file.split
        ):
            if len(rows):
                fault = "check-failed", label_of(check, it)
                hint, described = hint_of(check), 0
                while described < len(rows) and self._tally.wants_sample(*fault):
                    sample = self._sample(fault, run.place(rows[described]), detail(described))
                    described += 1
                    self._tally.add(*fault, sample, hint=hint)
                    yield Progress()
                self._tally.add(*fault, count=len(rows) - described, hint=hint)
                if self._tracks_faults or self._rules.tracked_budgets:
                    for index in run.indexes[rows].tolist():
                        self._note(index, fault)
            yield Progress()

    def _call_python(self, batch: _native.Batch, positions: range) -> Iterator[Progress]:
        functions, parser, is_reached = self._rules.python_checks, batch.parser, False

        def place() -> "_Place":
            return batch.places(self._rules.contract.id, [position])[0]

        def in_words() -> str:
            return words.place(wording.at(place(), self._shard.name, None)) or "a record"

        due = monotonic()
        for position in positions:
            faults = self._faults.get(batch.index(position), ()) if self._faults else ()
            if faults and not all(starmap(self._rules.tolerates, faults)):
                continue
            record, is_reached = python_checks.Record(parser, batch.payload(position)), True
            for name, function in functions.items():
                try:
                    detail = python_checks.failure(name, function, record, in_words)
                except RecordgateError:
                    # The check may count on the length that the contract promises.
                    if any(code in _MISSHAPEN for code, _ in faults):
                        continue
                    raise
                if detail:
                    self._report(place(), ("check-failed", name), detail, _IN_PYTHON)
            if monotonic() > due:
                due = monotonic() + _SECONDS_A_YIELD
                yield Progress()
        self._tally[Reached].checks.update(functions if is_reached else ())

    def _break(self, place: "_Place", code: str, feature: str, detail: str) -> None:
        """Reports that a feature breaks one of its own rules."""
        if self._gatherer and not self._rules.tolerates(code, feature):
            self._broken[feature].append(place[1])
        self._report(place, (code, feature), detail, self._rules.hint(code, feature))

    def _report(self, place: "_Place", fault: Fault, detail: str, hint: str | None = None) -> None:
        self._note(place[1], fault)
        severity = self._rules.severity(*fault)
        is_wanted = self._tally.wants_sample(*fault, severity)
        samples = [self._sample(fault, place, detail)] if is_wanted else []
        self._tally.add(*fault, *samples, severity=severity, hint=hint)

    def _sample(self, fault: Fault, place: "_Place", detail: str) -> Sample:
        sample = wording.at(place, self._shard.name, None, detail)
        return replace(sample, preview=self._picture(fault, place[1]))

    def _picture(self, fault: Fault, index: int) -> Picture | None:
        batch = self._batch
        has_room = self._pictured[fault] < self._previews
        if batch is None or not self._has_images or not has_room:
            return None
        position = bisect_left(range(len(batch)), index, key=batch.index)
        if len(self._pictures) < _MOST_PICTURES and position < len(batch):
            self._pictured[fault] += 1
            view = _native.RecordView(batch, position)
            picture = pictures.picture_of(view, fault[1], self._max_pixels)
            stays = self._previews > PREVIEWS_A_FINDING
            self._pictures[fault, index] = picture and replace(picture, stays=stays)
        return self._pictures.get((fault, index))

    def _add_hits(self) -> None:
        rules = self._rules
        for code, feature, count, occurrences in self._checker.take_hits():
            samples = [wording.sample(o, self._shard.name, None) for o in occurrences]
            for at, (place, *_) in enumerate(occurrences[: self._previews]):
                if picture := self._pictures.get(((code, feature), place[1])):
                    samples[at] = replace(samples[at], preview=picture)
            severity, hint = rules.severity(code, feature), rules.hint(code, feature)
            self._tally.add(code, feature, *samples, count=count, severity=severity, hint=hint)

    def flush(self) -> None:
        """Finishes with the records that were added, so that `failures` has all of theirs."""
        for _ in self._evaluate() if self._gatherer else ():
            pass
        self._add_hits()

    def finish(self) -> Tally:
        self.flush()
        tally = self._tally
        if self._slicer:
            split = self._shard.file.split
            self._charges.members = add_slices(tally, self._slicer, self._rules.contract, split)
        self._charges.add_overlaps(tally)
        if self._summarizer:
            tally[Summaries].by_split[self._shard.file.split] = self._summarizer.native.take()
        add_census(tally, self._rules.contract, self._shard.file.split, self._checker.census())
        tally[Checked].all_zero_rows = self._checker.all_zero_rows
        return tally
