"""The public transforms."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import apache_beam as beam

from recordgate.beam import elements
from recordgate.beam.batching import map_batches
from recordgate.beam.stages import messages, run_stages, up_to
from recordgate.beam.surveying import NormsBySplit, norms_of, settled_shards
from recordgate.beam.workers import runner_name, using_storage
from recordgate.contract.layers import merge
from recordgate.contract.load import SAFETYNET, Contracts, contract_layers, find_contract
from recordgate.contract.model import Contract
from recordgate.contract.options import OptionsLike
from recordgate.diffing.job import SIDES, Diff
from recordgate.errors import RecordgateError
from recordgate.jobs import Send
from recordgate.limits import MAX_PIXELS, MAX_RECORD_BYTES
from recordgate.records.discovery import Dataset
from recordgate.records.enclosing import contract_of, placed
from recordgate.records.payloads import to_payload
from recordgate.setups import RANGE_BYTES, Names, Splits, diff_job, to_dataset, validation_job
from recordgate.storage import PathLike, is_url
from recordgate.storage.flags import using
from recordgate.storage.remote import flags_of
from recordgate.validation.job import Validation
from recordgate.validation.python_checks import ChecksLike

_Made = TypeVar("_Made")


class DeriveExpectedKeys(beam.PTransform):
    """The expected keys, as a PCollection of names. The contract is SafetyNet's by default.

    keys = pipeline | DeriveExpectedKeys("contract.pbtxt", options="options.yaml")
    keys = options_files | DeriveExpectedKeys()  # The keys of each, in turn.
    """

    def __init__(self, contract: Contracts = SAFETYNET, options: OptionsLike | None = None) -> None:
        super().__init__()
        self._contract, self._options = contract, options

    def expand(self, source: Any) -> beam.PCollection:
        if not isinstance(source, beam.PCollection):
            with using(flags_of(source.pipeline.options)):
                contract = find_contract(None, self._contract, self._options)
            assert contract
            return source | beam.Create(sorted(contract.keys))
        if isinstance(self._contract, Contract) or self._options is not None:
            raise RecordgateError("for a PCollection of options, give only the contract's path")
        return source | "Keys" >> using_storage(source.pipeline, _keys, self._contract)


def _keys(options: OptionsLike, paths: Contracts) -> list[str]:
    return sorted(merge(contract_layers(None, paths, options, whole=True)).keys)


class ReadRecords(beam.PTransform):
    """The serialized records of a TFRecord or ArrayRecord dataset.

    Damage stops the pipeline with its place, so that no record is lost unseen. If the output goes
    straight to `ValidateRecords` or `DiffRecords`, their findings name the file and record.
    """

    def __init__(
        self,
        dataset: PathLike,
        *,
        pattern: Names | None = None,
        split: Splits | None = None,
        max_record_bytes: int = MAX_RECORD_BYTES,
        format: str | None = None,
    ) -> None:
        super().__init__()
        found = to_dataset(dataset, pattern, split, max_record_bytes, format=format)
        self._job = elements.Listed(dataset=found, range_bytes=RANGE_BYTES)

    def expand(self, begin: Any) -> beam.PCollection:
        job = self._job
        shards = up_to(begin.pipeline, job, job.stages.index("read"), {})
        read = using_storage(begin.pipeline, _read, job)
        located = shards | beam.GroupByKey() | beam.Values() | "Read" >> read
        records = located | "Payloads" >> beam.Map(_payload)
        records.recordgate_located = located  # For `records_of`.
        return records


def _payload(record: Any) -> bytes:
    return bytes(record.payload)


def _read(values: Iterable[Any], job: elements.Listed) -> Iterator[Any]:
    return job.read(values)


class Outputs(dict[str, beam.PCollection]):
    """PCollections, by key or as attributes."""

    def __getattr__(self, name: str) -> beam.PCollection:
        if name not in self:
            raise AttributeError(f"no output {name}; there is {', '.join(self)}")
        return self[name]


def for_pipeline(make: Callable[[], _Made], *paths: object) -> Callable[[beam.Pipeline], _Made]:
    """Calls `make` at once, unless it needs remote files, which take the pipeline's flags."""
    each = (item for path in paths for item in (path if isinstance(path, list | tuple) else [path]))
    if not any(isinstance(path, str) and is_url(path) for path in each):
        job = make()
        return lambda _: job

    def make_for(pipeline: beam.Pipeline) -> _Made:
        with using(flags_of(pipeline.options)):
            return make()

    return make_for


def dataset_maker(arguments: Mapping[str, Any]) -> Callable[[PathLike], Dataset]:
    """For the arguments of a transform that takes either files or a PCollection."""
    payload = to_payload(*(arguments[name] for name in ("message", "descriptors", "opaque")))
    if (payload or arguments["format"]) and not (
        arguments.get("dataset") or arguments.get("control")
    ):
        raise RecordgateError("`format`, `message` and `opaque` are for files; or use CheckRecords")
    given = {name: arguments[name] for name in ("pattern", "split", "max_record_bytes", "format")}
    return partial(to_dataset, **given, payload=payload)


def records_of(source: beam.PCollection, transform: str) -> beam.PCollection:
    """The records to check, with their places if they come straight from ReadRecords."""
    if not source.is_bounded:
        raise RecordgateError(
            f"{transform} makes one report of all its input, so the input must be bounded; "
            "this PCollection is unbounded. CheckRecords takes a stream"
        )
    if runner_name(source.pipeline) == "dask":
        # It would lose the last batch of each bundle, and mix the outputs.
        raise RecordgateError(
            f"DaskRunner cannot run {transform} on a PCollection; give it the files' location"
        )
    return getattr(source, "recordgate_located", source)


class ValidateRecords(beam.PTransform):
    """Checks every record. Its `report` output holds one Report.

        pipeline | ValidateRecords(contract, dataset="gs://bucket/data")
        examples | ValidateRecords(contract)

    A PCollection of serialized Examples also gives `valid` and `invalid`, by the rules about one
    record: repeated ids and leaks are only reported. `split` is then the name of their split.
    Each record keeps its event time and windows. The one report is in the global window.
    """

    def __init__(
        self,
        contract: Contracts | None = None,
        *,
        dataset: PathLike | None = None,
        options: OptionsLike | None = None,
        schema: PathLike | None = None,
        keys_only: bool = False,
        checks: ChecksLike | None = None,
        failures: PathLike | None = None,
        pattern: Names | None = None,
        split: Splits | None = None,
        max_record_bytes: int = MAX_RECORD_BYTES,
        format: str | None = None,
        message: str | None = None,
        descriptors: PathLike | None = None,
        opaque: bool = False,
        max_pixels: int = MAX_PIXELS,
    ) -> None:
        super().__init__()
        dataset_at = dataset_maker(locals())
        data = None if dataset is None else dataset_at(dataset)

        def make() -> Validation:
            files = data and placed(data, contract)
            return validation_job(
                files,
                contract_of(files, contract, options, schema),
                keys_only=keys_only,
                checks=checks,
                max_pixels=max_pixels,
                failures=failures,
                on_beam=True,
            )

        self._job_for = for_pipeline(make, dataset, contract, options, schema, checks, failures)
        if data is None and (pattern or not isinstance(split, str | None)):
            raise RecordgateError(
                "without `dataset`, `split` is one name and there is no `pattern`"
            )
        self._split = split

    def expand(self, source: Any) -> Any:  # Beam warns of any other type.
        if not hasattr(source, "pipeline"):
            raise RecordgateError("apply ValidateRecords to one PCollection, or to the pipeline")
        job = self._job_for(source.pipeline)
        if isinstance(source, beam.PCollection) != job.in_memory:
            raise RecordgateError(
                "apply ValidateRecords to records, or give it `dataset`; not both"
            )
        if not job.in_memory:
            return Outputs(report=run_stages(source.pipeline, job))
        records, check = records_of(source, "ValidateRecords"), partial(_check, job, self._split)
        norms = norms_of(records, job, self._split)
        checked = map_batches(records, "Check", check, "valid", "invalid", "messages", side=norms)
        report = run_stages(source.pipeline, job, {"scan": [checked.messages]})
        return Outputs(valid=checked.valid, invalid=checked.invalid, report=report)


def _check(job: Validation, split: Any, batch: Sequence[Any], norms: NormsBySplit) -> Iterator[Any]:
    for numbered, positions in settled_shards(batch, split, norms):
        shard = numbered.shard
        check = job.start_check(shard, explain=True)
        outputs = list(job.pass_on(numbered, check.run()))
        rules = job.rules_for(shard)
        if (names := (*rules.contract.id, *rules.contract.group)) or rules.content:
            keys = elements.with_only(shard, names)
            outputs.append(Send("describe", numbered.number, numbered._replace(shard=keys)))
        for message in messages(job, outputs, numbered.number):
            yield "messages", message, None
        for (payload, index, _), position in zip(shard.memory or (), positions, strict=True):
            record = payload if isinstance(batch[position], elements.Located) else batch[position]
            yield "invalid" if index in check.rejected else "valid", record, position


class DiffRecords(beam.PTransform):
    """Compares two datasets, and gives a PCollection of one Report.

        pipeline | DiffRecords(contract, control="gs://b/old", candidate="gs://b/new")
        (control_examples, candidate_examples) | DiffRecords(contract)

    PCollections, which may also come as a dict of "control" and "candidate", have no order. So
    with no id they pair by content. Records pair across windows, and the report is in the global
    window.
    """

    def __init__(
        self,
        contract: Contracts | None = None,
        *,
        control: PathLike | None = None,
        candidate: PathLike | None = None,
        options: OptionsLike | None = None,
        schema: PathLike | None = None,
        pair: str | None = None,
        id: Names | None = None,
        ignore: Names | None = None,
        rtol: float | None = None,
        atol: float | None = None,
        expect: PathLike | None = None,
        failures: PathLike | None = None,
        pattern: Names | None = None,
        split: Splits | None = None,
        max_record_bytes: int = MAX_RECORD_BYTES,
        format: str | None = None,
        message: str | None = None,
        descriptors: PathLike | None = None,
        opaque: bool = False,
        max_pixels: int = MAX_PIXELS,
    ) -> None:
        super().__init__()
        dataset_at = dataset_maker(locals())
        given = [dataset_at(d) for d in (control, candidate) if d]
        if len(given) == 1 or (not given and (pattern or split)):
            raise RecordgateError("give DiffRecords both `control` and `candidate` datasets")

        def make() -> Diff:
            return diff_job(
                (given[0], given[1]) if given else None,
                contract_of(next(iter(given), None), contract, options, schema, to_compare=True),
                pair=pair,
                id=id,
                ignore=ignore,
                rtol=rtol,
                atol=atol,
                expect=expect,
                failures=failures,
                max_pixels=max_pixels,
                on_beam=True,
            )

        self._job_for = for_pipeline(
            make, control, candidate, contract, options, schema, expect, failures
        )
        self._in_memory = not given

    def expand(self, source: Any) -> beam.PCollection:
        sides: Any = [source.get(side) for side in SIDES] if isinstance(source, Mapping) else source
        given = isinstance(sides, Sequence) and [isinstance(s, beam.PCollection) for s in sides]
        if given != (self._in_memory and [True, True]) or isinstance(source, beam.PCollection):
            raise RecordgateError("apply DiffRecords to two PCollections, or give it two datasets")
        if not self._in_memory:
            return run_stages(source.pipeline, self._job_for(source.pipeline))
        job = self._job_for(sides[0].pipeline)
        keys, records = [], []
        for side, collection in zip(SIDES, sides, strict=True):
            given, key = records_of(collection, "DiffRecords"), partial(_key, job, side)
            sent = map_batches(given, f"Key{side.title()}", key, "scan", "fetch")
            # The records skip the shuffles before the stage that needs them.
            keys.append(sent.scan)
            records.append(sent.fetch)
        return run_stages(sides[0].pipeline, job, {"scan": keys, "fetch": records})


def _key(job: Diff, side: str, batch: Sequence[Any]) -> Iterator[Any]:
    for numbered, _ in elements.to_memory_shards(batch, side, None):
        key = numbered.number
        for message in messages(job, job.run_stage("scan", key, [numbered]), key):
            yield "scan", message, None
        yield "fetch", ((job.stages.index("fetch"), key), numbered), None
