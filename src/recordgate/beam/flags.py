"""Refuses mistyped Beam flags, which Beam itself would ignore."""

import argparse
import difflib
import logging
import re
from collections.abc import Sequence
from functools import lru_cache

from apache_beam.options.pipeline_options import PipelineOptions

from recordgate.errors import RecordgateError

_ALIKE = 0.85  # How like a known flag, from 0 to 1, an unknown one must be to count as a slip.


def dask_runner() -> str:
    """Beam knows neither this runner's name nor its flags until it is imported."""
    try:
        from apache_beam.runners.dask.dask_runner import DaskRunner
    except (ImportError, AttributeError) as error:
        raise RecordgateError("DaskRunner needs the dask extra") from error
    return f"{DaskRunner.__module__}.DaskRunner"


def to_options(beam_args: Sequence[str]) -> PipelineOptions:
    """Refuses a mistyped flag, and warns of another unknown one, which a runner may still read.

    Neither message has a flag's value, which may be a secret.
    """
    if isinstance(beam_args, str):
        raise RecordgateError("beam_args is a list of flags, not one string")
    if any(word.startswith("--dask") for word in beam_args):
        dask_runner()
    parsers: list[argparse.ArgumentParser] = []
    PipelineOptions([]).get_all_options(add_extra_args_fn=parsers.append)
    [parser] = parsers
    parser.exit_on_error = False
    try:
        _, unknown = parser.parse_known_args(beam_args)
    except argparse.ArgumentError as error:
        raise RecordgateError(f"in Beam's flags, {error}") from None
    known = re.findall(r"--[\w-]+", parser.format_usage())
    names = [word.partition("=")[0] for word in unknown if re.match(r"\W|\w+=", word)]
    for name in names:
        if alike := difflib.get_close_matches(_plain(name), known, 1, _ALIKE):
            raise RecordgateError(f"Beam has no flag {name}; did you mean {alike[0]}?")
    if unknown:
        _warn_once(", ".join(name for name in names if name.startswith("--")) or "a stray word")
    return PipelineOptions(list(beam_args))


def _plain(name: str) -> str:
    return "--" + name.lstrip("-\N{EN DASH}\N{EM DASH}").lower().replace("-", "_")


@lru_cache(maxsize=1)  # One command reads its flags several times.
def _warn_once(names: str) -> None:
    logging.getLogger("recordgate").warning("Beam does not know, and may ignore: %s", names)
