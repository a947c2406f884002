"""The file that `--write-expect` names."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from recordgate import storage
from recordgate.api.running import JobRunner
from recordgate.cli.output import echo, write_output
from recordgate.errors import RecordgateError
from recordgate.report.model import Report
from recordgate.report.words import printable


def refuse_misplaced(path: str, expect: str | None, reports: Sequence[str | None]) -> None:
    from recordgate.expecting.text import START

    if expect is not None:
        raise RecordgateError("give --expect or --write-expect, not both")
    if any(other and storage.same_file(path, other) for other in reports):
        raise RecordgateError("--write-expect and the other outputs need a different file each")
    if os.path.isdir(path):
        raise RecordgateError(f"cannot write {path}: it is a folder")
    if (storage.is_url(path) or os.path.isfile(path)) and storage.file_size(path):
        with storage.open_file(path) as file, storage.failing_as("read", path):
            if START.encode() not in file.read(1024):
                raise RecordgateError(f"{path} was not written by --write-expect; name a new file")


def write(path: str, arguments: Mapping[str, Any], runner: JobRunner) -> Report:
    """Gives the report of the diff under the file."""
    from recordgate.api.expecting import work_out_expect
    from recordgate.expecting.text import NOTHING

    text, report = work_out_expect(arguments, "the expect file" if path == "-" else path, runner)
    if text is None:
        _, _, cause = report.notes[0].partition(": ")
        echo(printable(f"{path} was not written: {cause}"), err=True)
        return report
    write_output(path, lambda: text)
    if path != "-":
        advice = (
            "Nothing changes." if text.endswith(NOTHING) else "Read it: it lets this diff pass."
        )
        echo(printable(f"Wrote {path}. {advice}"), err=True)
    return report
