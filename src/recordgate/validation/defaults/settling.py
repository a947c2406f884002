"""The two stages that give each shard its dataset's norms.

1. `survey` counts what a shard's features hold, and sends that on with `to_settle`.
2. `settle` adds up all the surveys, and returns each shard with its norms.

Validation does not read a shard twice for this. It guesses the norms from the shard's first
records, and checks the shard by them as it surveys. Only if the guess was wrong is it read again.
"""

import pickle
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from recordgate import _native
from recordgate.formats.shard import Norms, Numbered, Shard
from recordgate.jobs import Output, Send
from recordgate.jobs.spill import Shuffle
from recordgate.progress import Progress
from recordgate.report.tally import Tally
from recordgate.validation.defaults.lopsided import LopsidedFeatures
from recordgate.validation.defaults.norms import NormFinder
from recordgate.validation.defaults.survey import Survey

_GUESSED_FROM = 32  # Records.


class Settled(NamedTuple):
    numbered: Numbered  # With its norms.
    was_guessed: bool


def guess_norms(shard: Shard, first: _native.Batch, *, defaults: bool) -> Norms:
    """The shard's norms, if the whole dataset is sound and like the start of this batch."""
    if not shard.reading.norms.has_splits:  # To tell a key takes all the records there are.
        records = [(first.payload(at), at, 0) for at in range(min(len(first), _GUESSED_FROM))]
        first = _native.Batch(first.parser, records)
    survey = Survey.of(shard, [first])
    finder = NormFinder(survey, shard.reading, defaults=defaults)
    return replace(finder.norms(shard.file.split, survey), kinds=(), never_finite=(), required=())


def to_settle(
    numbered: Numbered, surveyed: Iterable[Output | bytes | Survey | Norms], stage: str = ""
) -> Iterator[Output]:
    """Sends on a shard's survey and guess. All else that it yielded waits in `stage`, pickled."""
    survey, guess = Survey(), None
    for item in surveyed:
        if isinstance(item, Progress):
            yield item
        elif isinstance(item, Survey):
            survey.merge(item)
        elif isinstance(item, Norms):
            guess = item
        else:
            yield Send(stage, numbered.number, pickle.dumps(item))
    yield Send("settle", 0, pickle.dumps((numbered, survey, guess)))


def settle(pieces: Iterable[bytes], *, defaults: bool) -> Generator[Settled | Output, None, None]:
    whole, lopsided = Survey(), LopsidedFeatures()
    with Shuffle() as again:
        for piece in pieces:
            numbered, survey, _ = pickle.loads(piece)
            whole.merge(survey)
            if defaults:
                lopsided.add(numbered.shard.file, survey)
            again.add(0, piece)
            yield Progress()
        finder = NormFinder(whole, numbered.shard.reading, defaults=defaults)
        for numbered, survey, guess in map(pickle.loads, again.take_all()):
            shard = numbered.shard
            norms = finder.norms(shard.file.split, survey)
            yield Settled(numbered._replace(shard=shard.read_with(norms=norms)), guess == norms)
    lopsided.add_findings(tally := Tally())
    yield tally
