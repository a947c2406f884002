"""Lets the threads that have no shard of their own help with another's.

They take turns to read and inflate its next batch, and then each checks the batch that it took.
"""

import queue
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from contextvars import ContextVar, copy_context
from typing import Generic, NamedTuple, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
_Work = Callable[[Iterator[Item]], Iterator[Result]]

# Counts the threads that the job may use and is not using. Beam's workers have none.
idle_threads: ContextVar[threading.Semaphore | None] = ContextVar("idle_threads", default=None)

_MOST_HELPERS = 15  # More would only wait for their turn to read.
_ITEMS_ALONE = 3  # A small shard is not worth a second checker.


class _Ended(NamedTuple):
    error: BaseException | None


def shared(
    items: Iterator[Item], work: _Work[Item, Result], helping: _Work[Item, Result]
) -> Iterator[Result]:
    """What `work` yields in this thread, and `helping` in others. Each gets its items in order."""
    idle = idle_threads.get()
    return work(items) if idle is None else _Sharing(items, helping, idle).run(work)


class _Sharing(Generic[Item, Result]):
    def __init__(
        self,
        items: Iterator[Item],
        helping: _Work[Item, Result],
        idle: threading.Semaphore,
    ) -> None:
        self._items, self._helping, self._idle = items, helping, idle
        self._turn = threading.Lock()
        self._stop = threading.Event()
        self._results: queue.Queue[Result | _Ended] = queue.Queue(64)
        self._helpers = 0

    def run(self, work: _Work[Item, Result]) -> Iterator[Result]:
        try:
            for result in work(self._take_and_recruit()):
                yield result
                while not self._results.empty():
                    yield from self._receive()
            while self._helpers:
                yield from self._receive()
        finally:
            self._stop.set()
            while self._helpers:
                with suppress(Exception):  # The error that stopped them is on its way up.
                    list(self._receive())

    def _take(self) -> Iterator[Item]:
        while not self._stop.is_set():
            with self._turn:
                try:
                    item = next(self._items)
                except StopIteration:
                    return
            yield item

    def _take_and_recruit(self) -> Iterator[Item]:
        for count, item in enumerate(self._take(), 1):
            has_room = count >= _ITEMS_ALONE and self._helpers < _MOST_HELPERS
            if has_room and self._idle.acquire(blocking=False):
                threading.Thread(target=copy_context().run, args=[self._help], daemon=True).start()
                self._helpers += 1
            yield item

    def _help(self) -> None:
        ended = _Ended(None)
        try:
            for result in self._helping(self._take()):
                if self._stop.is_set():
                    break
                self._results.put(result)
        except BaseException as error:
            ended = _Ended(error)
        self._idle.release()
        self._results.put(ended)

    def _receive(self) -> Iterator[Result]:
        result = self._results.get()
        if not isinstance(result, _Ended):
            yield result
            return
        self._helpers -= 1
        if result.error:
            raise result.error
