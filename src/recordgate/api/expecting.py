"""`diff --write-expect`: several diffs that work out the file, and one that checks it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from recordgate.api.checks import to_diff
from recordgate.api.running import JobRunner
from recordgate.expecting.search import Unmeant, search
from recordgate.expecting.study import Study, Studying
from recordgate.report.model import Report


def work_out_expect(
    arguments: Mapping[str, Any], path: str, runner: JobRunner
) -> tuple[str | None, Report]:
    """The file's text, and the diff's report under it. With no text, the first note says why.

    `arguments` are those of `diff`, and `path` is what the report calls the file.
    """
    job = to_diff(arguments)

    def study(text: str) -> Study:
        return runner.run(
            Studying(replace(job.expecting(path, text), takes_clues=True, failures=None))
        )

    try:
        text = search(study, job.tolerances)
    except Unmeant as cause:
        return None, _noted(runner.run(job), f"{cause}. No change can mean that")
    report = runner.run(job.expecting(path, text))
    if not report.passed:
        return None, _noted(report, "the diff fails even under the rules that describe it")
    return text, report


def _noted(report: Report, cause: str) -> Report:
    return replace(report, notes=(f"No expect file was written: {cause}.", *report.notes))
