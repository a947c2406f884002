"""A job is a chain of plain functions with a shuffle between them.

The local thread pool and the Beam transforms only arrange these calls, so both give one result.
"""

import base64
import pickle
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, Generic, NamedTuple, TypeVar

from recordgate.progress import Progress
from recordgate.report.model import Report
from recordgate.report.tally import Tally

Result = TypeVar("Result")


class Send(NamedTuple):
    """Gives `value` to a later stage, which gets all the values of one `key` in one call.

    Values must pickle, and arrive in any order. Bulk data goes as `bytes`, which can spill.
    """

    stage: str
    key: int
    value: Any


Output = Tally | Send | Progress


class Job(ABC, Generic[Result]):
    """A picklable description of some work. Its methods keep no state between calls."""

    # The names, in order, of methods of the form `(key, values) -> Iterator[Output]`.
    stages: tuple[str, ...]

    @abstractmethod
    def plan(self) -> Iterator[Output]:
        """Finds the inputs and sends them to the stages."""

    @abstractmethod
    def finish(self, tally: Tally) -> Result:
        """Turns the merge of every tally yielded into the result."""

    @abstractmethod
    def pack(self, result: Result) -> str:
        """The result as text, in which form a Beam worker hands it to the driver."""

    @abstractmethod
    def unpack(self, text: str) -> Result: ...

    def run_stage(self, stage: str, key: int, values: Iterable[Any]) -> Iterator[Output]:
        outputs: Iterator[Output] = getattr(self, stage)(key, values)
        return outputs


class PicklingJob(Job[Result]):
    """A job whose result only this program reads, and so has no stored form."""

    def pack(self, result: Result) -> str:
        return base64.b64encode(pickle.dumps(result)).decode()

    def unpack(self, text: str) -> Result:
        result: Result = pickle.loads(base64.b64decode(text))
        return result


class ReportJob(Job[Report]):
    def pack(self, result: Report) -> str:
        from recordgate.report.json_format import to_json

        return to_json(result, previews=True)

    def unpack(self, text: str) -> Report:
        return Report.from_json(text)
