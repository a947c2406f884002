"""Turns a job's stages into a chain of GroupByKey and FlatMap steps.

The chain has one input and one output at each step, and no side inputs. That is all that some
runners (Dask's) can run. Whatever is meant for a later step is passed along.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import apache_beam as beam
from apache_beam.metrics import Metrics
from apache_beam.transforms.window import GlobalWindows

from recordgate.beam.workers import using_storage
from recordgate.jobs import Job, Output, ReportJob, Send
from recordgate.report.model import Report
from recordgate.report.parts import Totals
from recordgate.report.tally import Tally

# A message's key is (step, key within the step). Tallies travel under a step of their own.
Key = tuple[int, int]
Message = tuple[Key, Any]
_TALLY = -1
# How many tallies are left after each level of the tree that merges them.
_TREE = (1024, 32, 1)
# Dask keeps as many partitions as the first step has elements for; only one of these plans.
_SEEDS = 1024


def _count(name: str, amount: int) -> None:
    if amount:
        Metrics.counter("recordgate", name).inc(amount)


def _occurrences(tally: Tally) -> int:
    return sum(finding.count for finding in tally.findings())


def addressed(job: Job[Any], outputs: Iterable[Output]) -> Iterator[Message | Tally]:
    """The outputs of one call of a stage as messages, but for its tallies."""
    for output in outputs:
        if isinstance(output, Send):
            yield (job.stages.index(output.stage), output.key), output.value
        elif isinstance(output, Tally):
            yield output
        else:
            _count("bytes", output.done)


def tally_message(total: Tally, key: int) -> Message:
    _count("records", total[Totals].records)
    _count("findings", _occurrences(total))
    return (_TALLY, key % _TREE[0]), total


def messages(job: Job[Any], outputs: Iterable[Output], key: int) -> Iterator[Message]:
    """All the outputs of one call of a stage."""
    total = Tally()
    for item in addressed(job, outputs):
        if isinstance(item, Tally):
            total.merge([item])
        else:
            yield item
    yield tally_message(total, key)


def _plan(seed: int, job: Job[Any]) -> Iterator[Message]:
    return messages(job, job.plan(), 0) if seed == 0 else iter(())


def _run(group: tuple[Key, Iterable[Any]], job: Job[Any], step: int) -> Iterator[Message]:
    (target, key), values = group
    if target == step:
        yield from messages(job, job.run_stage(job.stages[step], key, values), key)
    elif target == _TALLY:
        yield _merge(group, _TREE[0])
    else:
        yield from (((target, key), value) for value in values)


def _merge(group: tuple[Key, Iterable[Tally]], width: int) -> Message:
    (_, key), tallies = group
    return (_TALLY, key % width), Tally().merge(tallies)


def _finish(group: tuple[Key, Iterable[Tally]], job: Job[Any]) -> list[Any]:
    total = Tally().merge(group[1])
    counted, result = _occurrences(total), job.finish(total)
    _count("findings", _occurrences(total) - counted)  # Those that only the end of the job finds.
    return [result]


def _step(pipeline: beam.Pipeline, function: Any, *args: Any) -> beam.PTransform:
    return using_storage(pipeline, function, *args).with_output_types(Message)


def _joining(more: beam.PCollection, label: str) -> beam.PCollection:
    """Messages from outside the chain, in the chain's window and with the chain's coder."""
    more |= f"Unwindow{label}" >> beam.WindowInto(GlobalWindows())
    return more | f"Into{label}" >> beam.Map(lambda message: message).with_output_types(Message)


def up_to(
    pipeline: beam.Pipeline, job: Job[Any], stop: int, extra: Mapping[str, list[beam.PCollection]]
) -> beam.PCollection:
    """The messages that are left once the stages before `stop` have run."""
    stream = pipeline | "Seed" >> beam.Create(range(_SEEDS)) | "Plan" >> _step(pipeline, _plan, job)
    for step, stage in enumerate(job.stages[:stop]):
        name = stage.title()
        if stage in extra:
            typed = [_joining(more, f"{name}{i}") for i, more in enumerate(extra[stage])]
            stream = (stream, *typed) | f"Before{name}" >> beam.Flatten()
        stream |= f"GroupFor{name}" >> beam.GroupByKey()
        stream |= name >> _step(pipeline, _run, job, step)
    return stream


def run_stages(
    pipeline: beam.Pipeline,
    job: Job[Any],
    extra: Mapping[str, list[beam.PCollection]] | None = None,
) -> beam.PCollection:
    """The job's one result. `extra` has more messages, to join the chain before a named stage."""
    stream = up_to(pipeline, job, len(job.stages), extra or {})
    for width in _TREE[1:]:
        stream |= f"GroupFor{width}" >> beam.GroupByKey()
        stream |= f"MergeTo{width}" >> beam.Map(_merge, width).with_output_types(Message)
    finish = using_storage(pipeline, _finish, job)
    finish = finish.with_output_types(Report if isinstance(job, ReportJob) else Any)
    return stream | "GroupAll" >> beam.GroupByKey() | "Finish" >> finish
