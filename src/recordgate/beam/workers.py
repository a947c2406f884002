"""Passes a pipeline's storage flags to its workers, since not every runner does so."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import apache_beam as beam

from recordgate.storage.flags import Flags, using
from recordgate.storage.remote import flags_of

_END = object()


def runner_name(pipeline: beam.Pipeline) -> str:
    """The short name of the pipeline's runner, such as "dask" or "dataflow"."""
    return type(pipeline.runner).__name__.lower().removesuffix("runner")


def using_storage(
    pipeline: beam.Pipeline, function: Callable[..., Iterable[Any]], *args: Any
) -> beam.PTransform:
    """`beam.FlatMap(function, *args)`, for a function that reads or writes files."""
    flags = flags_of(pipeline.options)
    if runner_name(pipeline) == "dataflow":  # There the account is only for submitting the job.
        flags.pop("impersonate_service_account", None)
    return beam.FlatMap(_call, flags, function, *args)


def _call(
    element: Any, flags: Flags, function: Callable[..., Iterable[Any]], *args: Any
) -> Iterator[Any]:
    with using(flags):
        outputs = iter(function(element, *args))
    while True:
        with using(flags):  # Not around the yield, where the pipeline's later steps run.
            output = next(outputs, _END)
        if output is _END:
            return
        yield output
