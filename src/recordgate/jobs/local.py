"""Runs jobs on a pool of threads. The work releases the GIL, so threads use every core."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import ContextVar, copy_context
from functools import partial
from operator import length_hint
from typing import TypeVar

from recordgate.jobs import Job, Output, Send
from recordgate.jobs.sharing import idle_threads
from recordgate.jobs.spill import Shuffle
from recordgate.limits import positive
from recordgate.progress import Progress
from recordgate.report.tally import Tally

Item = TypeVar("Item")
Result = TypeVar("Result")

# Hears the progress of the jobs that are run in this context.
listener: ContextVar[Callable[[Progress], None] | None] = ContextVar("listener", default=None)


def thread_count(jobs: int | None) -> int:
    if jobs is not None:
        return positive("jobs", jobs)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def for_each(
    items: Iterable[Item],
    work: Callable[[Item], Iterator[Result]],
    consume: Callable[[Result], None],
    jobs: int | None,
) -> None:
    """Passes all that `work` yields for each item to `consume`, one call at a time.

    An exception or Ctrl-C stops every thread at its next yield.
    """
    pending = iter(items)
    lock = threading.Lock()
    stop = threading.Event()
    most = thread_count(jobs)
    threads = max(1, min(most, length_hint(items, most)))
    idle = threading.Semaphore(most - threads)

    def worker() -> None:
        idle_threads.set(idle if most > 1 else None)
        try:
            while not stop.is_set():
                with lock:
                    try:
                        item = next(pending)
                    except StopIteration:
                        idle.release()
                        return
                for result in work(item):
                    if stop.is_set():
                        return
                    with lock:
                        consume(result)
        except BaseException:
            stop.set()
            raise

    if threads == 1:
        copy_context().run(worker)
        return
    with ThreadPoolExecutor(threads) as pool:
        try:
            # Each thread gets the caller's context, which has the storage flags.
            futures = [pool.submit(copy_context().run, worker) for _ in range(threads)]
            # A thread that is done then ends, and malloc gives its memory to the next helper.
            pool.shutdown(wait=False)
            for future in futures:
                future.result()
        finally:
            stop.set()


def run_local(job: Job[Result], jobs: int | None = None) -> Result:
    progress = listener.get()
    total = Tally()
    shuffles = {stage: Shuffle() for stage in job.stages}

    def consume(output: Output) -> None:
        if isinstance(output, Send):
            shuffles[output.stage].add(output.key, output.value)
        elif isinstance(output, Tally):
            total.merge([output])
        elif progress:
            progress(output)

    def work(stage: str, key: int) -> Iterator[Output]:
        return job.run_stage(stage, key, shuffles[stage].take(key))

    threads = thread_count(jobs)
    with ExitStack() as cleanup:
        for shuffle in shuffles.values():
            cleanup.callback(shuffle.close)
        for output in job.plan():
            consume(output)
        for stage, shuffle in shuffles.items():
            if keys := shuffle.keys():
                for_each(keys, partial(work, stage), consume, threads)
            shuffle.close()
    return job.finish(total)
