"""Checks one shard for `repair`, and decides which records stay and which are dropped."""

import json
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping
from functools import lru_cache
from itertools import starmap
from typing import Any

from recordgate import _native
from recordgate.contract.budgets import is_always_warning
from recordgate.contract.model import Contract
from recordgate.formats.reader import Reader
from recordgate.formats.selection import Indexes
from recordgate.formats.shard import Shard
from recordgate.progress import Progress
from recordgate.repair.losses import UNREADABLE
from recordgate.report import wording
from recordgate.report.codes import ERROR
from recordgate.report.tally import MAX_SAMPLES, Tally
from recordgate.report.values import Fault, Finding
from recordgate.validation.job import Validation
from recordgate.validation.shard_check import ShardCheck

_FAULTS_A_BATCH = 1 << 17  # Each is held until its batch's reasons are written.
_DETAILS = {
    "duplicate-id": "an earlier record has the id",
    "duplicate-record": "an earlier record is equal",
}

# By a record's index, its offset and its errors. One with only warnings may be there, with none.
_Faults = dict[int, tuple[int, list[Fault]]]


def repeat_fault(job: Validation) -> Fault | None:
    """The finding of a record that is left out as a repeat. Equal records have equal ids."""
    contract = job.contract or Contract("")
    faults: list[Fault] = []
    faults += [("duplicate-id", ",".join(contract.id))] if contract.id else []
    faults += [("duplicate-record", None)] if contract.unique_records else []
    return next((f for f in faults if not is_always_warning(contract.budgets, *f)), None)


class Sifting:
    """Call `passing_keys` or `run`, once. The latter fills `kept`, `dropped` and `tally`."""

    def __init__(self, job: Validation, shard: Shard) -> None:
        self._job, self._shard, self._rules = job, shard, job.rules_for(shard)
        self._repeat = repeat_fault(job)
        self._read: list[Finding] = []
        self.reader = Reader(shard, self._read)
        self.kept, self.dropped = Indexes(), Indexes()
        self.tally = Tally(shard.file.split)

    def passing_keys(self) -> Iterator[Progress | bytes]:
        """A record that fails does not use up its id, so a good repeat of it stays."""
        is_by_id = self._repeat != ("duplicate-record", None)
        id, content = (self._rules.contract.id, None) if is_by_id else ((), _native.UNIQUE_CONTENT)
        check = self._start_check(id=id, content=content)
        for batch, faults in self._batches():
            yield from check.add(batch)
            check.keys.drop({*check.rejected, *(n for n, (_, errors) in faults.items() if errors)})
            yield check.keys.take_rows()
            yield self.reader.progress()

    def run(
        self,
        repeats: Indexes,
        leaked: Mapping[Fault, Container[int]],
        explain: Callable[[list[str]], None],
    ) -> Iterator[Progress]:
        """Gives `explain` the reasons of the dropped records in order, each as a line of JSON."""
        check = self._start_check()
        joined = {**({self._repeat: repeats} if self._repeat and repeats else {}), **leaked}
        for batch, faults in self._batches():
            yield from (Progress() for _ in check.add(batch))
            self._keep_all(batch)
            if check.rejected or joined:
                self._add_faults(batch, check.rejected, joined, faults)
            reasons = []
            for index, (offset, errors) in sorted(faults.items()):
                (self.dropped if errors else self.kept).add(index)
                if errors:
                    found = ", ".join(starmap(_reason, dict.fromkeys(errors)))
                    byte = offset if offset < _native.NO_OFFSET else "null"
                    place = f'"record": {index}, "offset": {byte}'
                    reasons.append(f'{{{place}, "findings": [{found}]}}')
            if reasons:
                explain(reasons)
            yield self.reader.progress()
        self.kept.remove_all(self.dropped)
        self.tally.merge([self.reader.tally, check.finish()])

    def _start_check(self, **keys: Any) -> ShardCheck:
        return ShardCheck(self._rules, self._shard, self._job.max_pixels, explain=True, **keys)

    def _keep_all(self, batch: _native.Batch) -> None:
        count = len(batch)
        if count and batch.index(count - 1) - batch.index(0) == count - 1:
            self.kept.add_range(batch.index(0), batch.index(0) + count)
            return
        for position in range(count):
            self.kept.add(batch.index(position))

    def _add_faults(
        self,
        batch: _native.Batch,
        rejected: dict[int, list[Fault]],
        joined: Mapping[Fault, Container[int]],
        faults: _Faults,
    ) -> None:
        positions = defaultdict(list)
        for position, index in enumerate(map(batch.index, range(len(batch)))):
            own = [fault for fault, indexes in joined.items() if index in indexes]
            for fault in own:
                positions[fault].append(position)
            if errors := [*rejected.get(index, []), *own]:
                faults.setdefault(index, (batch.offset(position), []))[1].extend(errors)
        for fault, some in positions.items():
            places = batch.places(self._rules.contract.id, some[:MAX_SAMPLES])
            detail = _DETAILS.get(fault[0], "it matches a record of another split, or of --against")
            samples = (wording.at(at, self._shard.name, None, detail) for at in places)
            self.tally.add(*fault, *samples, count=len(some))

    def _batches(self) -> Iterator[tuple[_native.Batch, _Faults]]:
        """Each with the container's faults, of its records and of those left out among them.

        A tiny record can break every rule, so the more rules, the fewer records a batch.
        """
        rules = len(self._rules.rules) + len(self._rules.contract.checks)
        most = 1 + _FAULTS_A_BATCH // (1 + rules)
        for batch in self.reader:
            faults = self._take_readers_faults()
            if len(batch) <= most:
                yield batch, faults
                continue
            for start in range(0, len(batch), most):
                positions = range(start, min(start + most, len(batch)))
                records = [(batch.payload(i), batch.index(i), batch.offset(i)) for i in positions]
                due = [n for n in faults if n <= records[-1][1] or positions.stop == len(batch)]
                yield _native.Batch(batch.parser, records), {n: faults.pop(n) for n in due}
        yield _native.Batch(self.reader.container.parser, []), self._take_readers_faults()

    def _take_readers_faults(self) -> _Faults:
        """What the container found as it made the last batch, which no ShardCheck sees."""
        faults: _Faults = {}
        for found in self._read:
            [sample] = found.samples
            if sample.record is not None and found.code not in UNREADABLE:
                offset = _native.NO_OFFSET if sample.offset is None else sample.offset
                _, errors = faults.setdefault(sample.record, (offset, []))
                if found.severity == ERROR and not self._rules.only_warns(
                    found.code, found.feature
                ):
                    errors.append((found.code, found.feature))
        self._read.clear()
        return faults


@lru_cache(maxsize=1024)  # Most bad records share their reasons.
def _reason(code: str, feature: str | None) -> str:
    return json.dumps({"code": code, "feature": feature})
