"""What the public transforms share: checks of their arguments and inputs, and their outputs."""

from collections.abc import Callable
from typing import Any, TypeVar

import apache_beam as beam

from recordgate.arguments.inputs import Inputs
from recordgate.beam.workers import runner_name
from recordgate.datasets.discovery import Dataset
from recordgate.errors import RecordgateError
from recordgate.storage import PathLike, is_url
from recordgate.storage.flags import using
from recordgate.storage.remote import flags_of

_Made = TypeVar("_Made")


class Outputs(dict[str, Any]):
    """PCollections, by key or as attributes."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"no output {name}; there is {', '.join(self)}")
        return self[name]


def for_pipeline(make: Callable[[], _Made], *paths: object) -> Callable[[beam.Pipeline], _Made]:
    """Calls `make` now, or if a path is remote, once the pipeline's storage flags are known."""
    each = (item for path in paths for item in (path if isinstance(path, list | tuple) else [path]))
    if not any(isinstance(path, str) and is_url(path) for path in each):
        job = make()
        return lambda _: job

    def make_for(pipeline: beam.Pipeline) -> _Made:
        with using(flags_of(pipeline.options)):
            return make()

    return make_for


def datasets_at(inputs: Inputs, *locations: PathLike | None) -> list[Dataset]:
    """The datasets at the locations that were given. With none, the input is a PCollection."""
    if (inputs.payload or inputs.values["format"]) and not locations[0]:
        raise RecordgateError("`format`, `message` and `opaque` are for files; or use CheckRecords")
    return [inputs.dataset(location) for location in locations if location is not None]


def one_split(inputs: Inputs, cache: PathLike | None) -> str | None:
    """The name of the split that a PCollection's records belong to."""
    split = inputs.values["split"]
    if cache is not None:
        raise RecordgateError("a cache is for files, and not for a PCollection")
    if inputs.values["pattern"] or not isinstance(split, str | None):
        raise RecordgateError("without `dataset`, `split` is one name and there is no `pattern`")
    return split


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
