"""Finds what is normal in a PCollection, which the default rules need before they judge it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import apache_beam as beam
from apache_beam.transforms.window import GlobalWindows

from recordgate import _native
from recordgate.beam import elements
from recordgate.beam.batching import map_batches
from recordgate.beam.splits import Splits
from recordgate.formats.shard import Norms, Numbered, Reading
from recordgate.validation.defaults.norms import NormFinder
from recordgate.validation.defaults.survey import Survey
from recordgate.validation.job import Validation

NormsBySplit = Mapping[str | None, Norms]


def norms_of(splits: Splits, job: Validation) -> Any:
    """The norms of each split, as a side input. It is empty if the job needs no norms."""
    if not job.base.defaults:
        return {}
    compares = Norms(has_splits=len(splits.records) > 1 or not splits.is_dict)  # See Located.
    parts = [
        map_batches(
            records, splits.label("Survey", name), partial(_survey, name, compares), "out"
        ).out
        | splits.label("UnwindowSurveys", name) >> beam.WindowInto(GlobalWindows())
        for name, records in splits.records.items()
    ]
    surveys = parts | "Surveys" >> beam.Flatten()
    whole = surveys | "MergeSurveys" >> beam.CombineGlobally(_merge)
    return beam.pvalue.AsSingleton(whole | "FindNorms" >> beam.Map(_find_norms))


def settled_shards(
    batch: Sequence[Any], split: Any, norms: NormsBySplit
) -> Iterator[tuple[Numbered, list[int]]]:
    """Makes shards of a batch, as `to_memory_shards` does, and gives each its split's norms."""
    for numbered, positions in elements.to_memory_shards(batch, None, split):
        shard = numbered.shard.read_with(norms=norms.get(numbered.shard.file.split, Norms()))
        yield numbered._replace(shard=shard), positions


def _survey(split: Any, norms: Norms, batch: Sequence[Any]) -> Iterator[tuple[str, Survey, None]]:
    for numbered, _ in elements.to_memory_shards(batch, None, split):
        shard = numbered.shard.read_with(norms=norms)
        records = _native.Batch(shard.container.parser, shard.memory or ())
        yield "out", Survey.of(shard, [records]), None


def _merge(surveys: Iterable[Any]) -> Any:
    whole = Survey()
    for survey in surveys:
        whole.merge(survey)
    return whole


def _find_norms(whole: Any) -> Any:
    finder = NormFinder(
        whole, Reading(norms=Norms(has_splits=len(whole.records) > 1)), defaults=True
    )
    return {split: finder.norms(split, whole) for split in whole.records}
