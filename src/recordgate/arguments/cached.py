"""Builds a job that uses `--cache`, for the command line, Python and Beam alike."""

import os
from collections.abc import Callable
from dataclasses import replace

from recordgate.caching.cache import Cache
from recordgate.caching.job import Reusing
from recordgate.errors import RecordgateError
from recordgate.jobs import Job, Result
from recordgate.limits import positive
from recordgate.storage import PathLike, is_url
from recordgate.validation.job import Validation


def reusing(
    validation: Validation,
    to_job: Callable[[Validation], Job[Result]],
    location: PathLike,
    max_bytes: int,
    *,
    is_dataflow: bool,
) -> Reusing[Result]:
    """`to_job(validation)`, with the cache at `location` unless that would be unsafe."""
    folder, limit = os.fspath(location), positive("max_cache_bytes", max_bytes)
    assert validation.dataset
    if is_dataflow and not is_url(folder):
        raise RecordgateError("the workers cannot reach this --cache; name one that they share")
    # A Python check may depend on a module, a file or the date, which the cache cannot see.
    if validation.failures or validation.python_checks:
        cause = "--failures" if validation.failures else "Python checks"
        return Reusing(to_job(validation), f"is not used with {cause}")
    cache = Cache.at(folder, limit, validation.dataset, to_job(validation.for_any_shard()))
    if not cache.make_private():
        return Reusing(to_job(validation), f"{folder} belongs to another user")
    return Reusing(to_job(replace(validation, cache=cache)), cache)
