"""Whether a contract that `infer` writes today passes a like day, and stops a ruined one.

python -m benchmarks.inference [PAIRS]
"""

import math
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import recordgate
from recordgate import _native
from recordgate.api.infer import infer
from recordgate.api.runner import JobRunner
from recordgate.arguments.inputs import Inputs
from recordgate.inference.writing import inferred_text
from recordgate.limits import MAX_PIXELS
from recordgate.protos.example_pb2 import Example

FAULTS: dict[str, Callable[[list[Any]], list[Any] | None]] = {
    "absent": lambda values: None,
    "kind": lambda values: [1] if isinstance(values[0], bytes) else [b"?"],
    "length": lambda values: [*values, values[0]],
    "nan": lambda values: [math.nan, *values[1:]],
}


@dataclass
class Column:
    kind: str
    length: int  # 0 if it varies.
    fault: str | None
    rate: float

    def faults(self) -> list[str]:
        return [
            "absent",
            "kind",
            *["length"] * bool(self.length),
            *["nan"] * (self.kind == "float"),
        ]

    def draw(self, rng: np.random.Generator) -> list[Any]:
        length = self.length or int(rng.integers(1, 12))
        if self.kind == "float":
            return rng.normal(size=length).tolist()
        numbers = rng.integers(1000, size=length).tolist()
        return numbers if self.kind == "int" else [b"w%d" % number for number in numbers]


class Generator:
    """3 to 12 features. A quarter of them have a common fault, and a quarter a rare one."""

    def __init__(self, seed: int) -> None:
        self.rng = rng = np.random.default_rng(seed)
        self.splits = {"train": int(rng.integers(500, 3000))}
        if rng.random() < 0.5:
            self.splits["val"] = self.splits["train"] // 4
        self.columns = [self._column() for _ in range(rng.integers(3, 13))]

    def _column(self) -> Column:
        rng = self.rng
        column = Column(rng.choice(["float", "int", "text"]), rng.choice([1, 1, 4, 0]), None, 0)
        if (roll := rng.random()) < 0.25:
            column.fault = rng.choice([fault for fault in column.faults() if fault != "kind"])
            column.rate = rng.uniform(0.02, 0.25)
        elif roll < 0.5:  # From 8 to 16 records a day: a fault that today lacks gets no budget.
            column.fault = rng.choice(column.faults())
            column.rate = min(0.02, rng.uniform(8, 16) / self.splits["train"])
        return column

    def write(self, folder: Path, ruined: bool = False) -> Path:
        rng = self.rng
        victim = self.columns[rng.integers(len(self.columns))] if ruined else None
        ruin = victim and rng.choice(victim.faults())
        folder.mkdir()
        for split, size in self.splits.items():
            examples = [Example() for _ in range(size)]
            for number, column in enumerate(self.columns):
                for example in examples:
                    fault = column.fault if rng.random() < column.rate else None
                    fault = ruin if column is victim and rng.random() < 0.5 else fault
                    values = column.draw(rng)
                    if values := FAULTS[fault](values) if fault else values:
                        kind = {bytes: "bytes", float: "float", int: "int64"}[type(values[0])]
                        feature = example.features.feature[f"f{number}"]
                        getattr(feature, f"{kind}_list").value.extend(values)
            payloads = [example.SerializeToString() for example in examples]
            (folder / f"{split}.tfrecord").write_bytes(_native.frame("tfrecord", payloads))
        return folder


def verdicts(seed: int) -> tuple[recordgate.Report, recordgate.Report]:
    """The reports of a like day, and of one that is half ruined in one feature."""
    with tempfile.TemporaryDirectory() as name:
        folder, generator = Path(name), Generator(seed)
        today = Inputs().dataset(generator.write(folder / "today"))
        contract = folder / "contract.txt"
        contract.write_text(inferred_text(infer(today, MAX_PIXELS, JobRunner())))
        days = generator.write(folder / "like"), generator.write(folder / "ruined", ruined=True)
        like, ruined = (recordgate.validate(day, contract) for day in days)
        return like, ruined


def main(pairs: int = 200) -> None:
    passed = stopped = 0
    for seed in range(pairs):
        like, ruined = verdicts(seed)
        passed, stopped = passed + like.passed, stopped + (not ruined.passed)
        if ruined.passed or not like.passed:
            print(f"Seed {seed}:\n{ruined if like.passed else like}")
    print(
        f"Of {pairs} like days {passed} passed, and of {pairs} ruined days {stopped} were stopped."
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
