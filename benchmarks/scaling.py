"""Start-up, growth, refusals, memory and shuffle sizes, as Markdown tables."""

import argparse
import pickle
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.datasets import PERCEPTION, TABULAR, TEN_CHECKS, write
from benchmarks.timing import Run, in_turns, medians, recordgate, run, table
from recordgate.arguments.builders import diff_job, validation_job
from recordgate.arguments.inputs import Inputs
from recordgate.contract.model import Contract
from recordgate.formats.writing import frame_tfrecord
from recordgate.jobs import Output, ReportJob, Send
from recordgate.jobs.local import run_local
from recordgate.report.model import Report
from recordgate.report.tally import Tally
from recordgate.synthetic import serialize
from tests.support.oversized import CASES


def _dataset(folder: Path, shards: int, records: int, features: int, kind: str) -> Path:
    folder.mkdir()
    data = frame_tfrecord(serialize({f"feature_{n}": 1.0 for n in range(features)})) * records
    for number in range(shards):
        (folder / f"data-{number:05}-of-{shards:05}").write_bytes(data)
    rules = (f'feature {{ name: "feature_{n}" kind: {kind} length: 1 }}\n' for n in range(features))
    (folder / "contract.pbtxt").write_text("".join(rules))
    return folder


def start_up(scratch: Path) -> None:
    tiny = recordgate("validate", _dataset(scratch / "tiny", 1, 3, 5, "FLOAT"))
    times = medians(in_turns({"numpy": [sys.executable, "-c", "import numpy"], "tiny": tiny}, 15))
    row = [f"{times['tiny']:.3f}", f"{times['numpy']:.3f}", f"{times['tiny'] / times['numpy']:.2f}"]
    table("Start-up", [["A tiny file, s", "`import numpy`, s", "Ratio"], row])


def growth(scratch: Path) -> None:
    cases: dict[str, Callable[[int], tuple[int, int, int, str]]] = {
        "1,000 and 10,000 shards": lambda times: (1000 * times, 20, 40, "FLOAT"),
        "500 and 5,000 features": lambda times: (1, 5000, 500 * times, "FLOAT"),
        "100,000 and 1,000,000 records, each bad in 40 features": lambda times: (
            1,
            100_000 * times,
            40,
            "INT64",
        ),
        "1,000 and 10,000 shards, every record bad": lambda times: (1000 * times, 20, 5, "INT64"),
    }
    rows = [["Growth", "Small, s", "Ten times, s", "Ratio"]]
    for title, shape in cases.items():
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            commands = {
                str(n): recordgate(
                    "validate", _dataset(Path(folder, str(n)), *shape(n)), "--jobs", 1
                )
                for n in (1, 10)
            }
            small, large = medians(in_turns(commands, 3, int(shape(1)[3] == "INT64"))).values()
        rows.append([title, f"{small:.2f}", f"{large:.2f}", f"{large / small:.1f}"])
    table("Time", rows)


def refusals(scratch: Path) -> None:
    runs: dict[str, list[Run]] = {}
    for case in CASES.values():
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            command = recordgate(*case.prepare(Path(folder)))
            runs.setdefault(case.limit, []).append(run(command, case.status))
    rows = [
        [limit, f"{max(r.seconds for r in found):.1f}", f"{max(r.megabytes for r in found):.0f}"]
        for limit, found in runs.items()
    ]
    table("The slowest and largest refusal of each limit", [["Limit", "Seconds", "MB"], *rows])


def memory(folder: Path, size: float) -> None:
    rows: dict[str, list[str]] = {}
    for kind in (PERCEPTION, TABULAR):
        control, changed = (write(kind, folder, size, v) for v in ("control", "changed"))
        (keyed := folder / "keyed.pbtxt").write_text('id: "key"\n' + kind.contract())
        own = TEN_CHECKS if kind is TABULAR else 'check { name: "c" each: "*/v?" expr: "it < 99" }'
        (checked := folder / "checked.pbtxt").write_text(kind.contract() + own)
        runs = {
            "validate, a tenth of the data": run(
                recordgate("validate", write(kind, folder, size / 10))
            ),
            "validate": run(recordgate("validate", control)),
            "validate with checks, a tenth of the data": run(
                recordgate("validate", write(kind, folder, size / 10), "--contract", checked)
            ),
            "validate with checks": run(recordgate("validate", control, "--contract", checked)),
            "stats, a tenth of the data": run(recordgate("stats", write(kind, folder, size / 10))),
            "stats": run(recordgate("stats", control)),
            "validate with an id": run(recordgate("validate", control, "--contract", keyed)),
            "diff by id, shuffled, one feature changed in every record": run(
                recordgate("diff", control, changed, "--id", "key"), 1
            ),
        }
        for title, (seconds, megabytes) in runs.items():
            rows.setdefault(title, [title]).append(f"{megabytes:.0f} MB, {seconds:.1f} s")
    table("Peak memory, on all cores", [["Run", "Perception", "Tabular"], *rows.values()])


def ctrl_c(folder: Path, size: float) -> None:
    sides = [write(TABULAR, folder, size, variant) for variant in ("control", "changed")]
    command = list(map(str, recordgate("diff", *sides, "--id", "key")))
    whole, waits = run(command, 1).seconds, []
    # A shell's background job ignores SIGINT, and so would the commands that it starts.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for share in (0.1, 0.3, 0.5, 0.7):
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        time.sleep(whole * share)
        start = time.perf_counter()
        process.send_signal(signal.SIGINT)
        if (status := process.wait()) != 128 + signal.SIGINT:
            sys.exit(f"{command} exited with {status}, so Ctrl-C did not stop it")
        waits.append(f"{time.perf_counter() - start:.2f}")
    table("Seconds from Ctrl-C to exit, in that diff", [["At 10%", "30%", "50%", "70%"], waits])


class _Weighed(ReportJob):
    """Adds up what a job shuffles, by the stage that receives it."""

    def __init__(self, job: ReportJob) -> None:
        self.job, self.stages = job, job.stages
        self.sizes: Counter[str] = Counter()

    def _weigh(self, outputs: Iterator[Output]) -> Iterator[Output]:
        for output in outputs:
            if isinstance(output, Send):
                self.sizes[output.stage] += len(pickle.dumps((output.key, output.value)))
            yield output

    def plan(self) -> Iterator[Output]:
        return self._weigh(self.job.plan())

    def run_stage(self, stage: str, key: int, values: Iterable[Any]) -> Iterator[Output]:
        return self._weigh(self.job.run_stage(stage, key, values))

    def finish(self, tally: Tally) -> Report:
        return self.job.finish(tally)


def shuffle(folder: Path, size: float) -> None:
    rows: dict[str, list[str]] = {}
    keyed = Contract("", id=("key",), allow_unexpected=True)
    for kind in (PERCEPTION, TABULAR):
        variants = "control", "shuffled", "changed"
        control, shuffled, changed = (
            Inputs().dataset(write(kind, folder, size, v)) for v in variants
        )
        jobs = {
            "validate without an id": validation_job(control, None),
            "validate with an id": validation_job(control, keyed),
            "diff by position": diff_job((control, control), None),
            "diff by id, equal data": diff_job((control, shuffled), keyed),
            "diff by id, one feature changed in every record": diff_job((control, changed), keyed),
        }
        for title, job in jobs.items():
            weighed = _Weighed(job)
            records = run_local(weighed, 1).records * (1 + title.startswith("diff"))
            rows.setdefault(title, [title]).append(f"{sum(weighed.sizes.values()) / records:,.1f}")
    table("Bytes shuffled for each record read", [["Job", "Perception", "Tabular"], *rows.values()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=2)
    parser.add_argument("--folder", type=Path, default=Path("build/bench"))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        start_up(Path(scratch))
        growth(Path(scratch))
        refusals(Path(scratch))
    for part in (memory, ctrl_c, shuffle):
        part(arguments.folder, arguments.gigabytes * 1e9)


if __name__ == "__main__":
    main()
