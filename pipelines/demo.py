"""Runs the pipeline on what `recordgate demo DIR` wrote: once passing, and once stopped.

The candidate is the control generated again, which is what a diff with `last_passed()` is for.
"""

import glob
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

from recordgate.errors import RecordgateError


@contextmanager
def _logging_to(path: str) -> Iterator[None]:
    """TensorFlow and TFX write a great deal, some of it from C++."""
    saved = os.dup(2)
    with open(path, "a") as log, redirect_stdout(log):
        os.dup2(log.fileno(), 2)
        try:
            yield
        finally:
            sys.stderr.flush()
            os.dup2(saved, 2)
            os.close(saved)


def main(folder: str) -> None:
    root, log = os.path.join(folder, "pipeline"), os.path.join(folder, "pipeline.log")

    def run(data: str) -> None:
        with _logging_to(log):
            from recordgate.pipelines import gated, local

            local.run(gated.Settings(data=os.path.join(folder, data), root=root))

    def models() -> list[str]:
        return glob.glob(f"{glob.escape(root)}/Trainer/model_run/*/losses.json")

    print(f"\n4. A TFX pipeline on the control. Its log is {log}.", flush=True)
    run("control")
    [trained] = models()
    losses = json.loads(Path(trained).read_text())
    print(
        "The gate passed, and Trainer took the evaluation loss "
        f"from {losses['loss_before']:.4f} to {losses['loss_after']:.4f}."
    )
    print(
        "\n5. The same pipeline on the candidate, against the last dataset that passed.", flush=True
    )
    try:
        run("candidate")
    except RecordgateError as error:
        print(f"Stopped: {error}")
    if models() != [trained]:
        sys.exit("Trainer ran on the candidate, which it should not have.")
    print("\nTrainer never started.")


if __name__ == "__main__":
    main(sys.argv[1])
