"""Runs a transform's job on files, with the cache that the command line uses too."""

import logging
from collections.abc import Callable
from typing import Any

import apache_beam as beam

from recordgate.arguments.cached import reusing
from recordgate.beam.stages import run_stages
from recordgate.beam.workers import runner_name
from recordgate.jobs import Job
from recordgate.limits import MAX_CACHE_BYTES
from recordgate.storage import PathLike
from recordgate.validation.job import Validation


def run_cached(
    pipeline: beam.Pipeline,
    validation: Validation,
    to_job: Callable[[Validation], Job[Any]],
    cache: PathLike | None,
    max_bytes: int = MAX_CACHE_BYTES,
) -> beam.PCollection:
    """The one result of `to_job(validation)`. What came from the cache is logged."""
    if cache is None:
        return run_stages(pipeline, to_job(validation))
    is_dataflow = runner_name(pipeline) == "dataflow"
    job = reusing(validation, to_job, cache, max_bytes, is_dataflow=is_dataflow)
    return run_stages(pipeline, job) | "LogCache" >> beam.Map(_logged)


def _logged(result: Any) -> Any:
    logging.getLogger("recordgate").info("%s", result[1])
    return result[0]
