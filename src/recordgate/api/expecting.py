"""`diff --write-expect`: several diffs that work out the file, and one that checks it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from recordgate.api.checks import to_diff
from recordgate.api.running import JobRunner
from recordgate.expecting.search import search
from recordgate.expecting.study import Study, Studying
from recordgate.report.model import Report


def work_out_expect(
    arguments: Mapping[str, Any], path: str, runner: JobRunner
) -> tuple[str | None, Report]:
    """The file's text, unless none can make the diff pass; and the diff's report under it.

    `arguments` are those of `diff`, and `path` is what the report calls the file.
    """
    job = to_diff(arguments)

    def study(text: str) -> Study:
        return runner.run(
            Studying(replace(job.expecting(path, text), takes_clues=True, failures=None))
        )

    text = search(study, job.tolerances)
    if text is None:
        return None, runner.run(job)
    report = runner.run(job.expecting(path, text))
    return text if report.passed else None, report
