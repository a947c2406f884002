"""Works out the file for `diff --write-expect` with several diffs, the last under that file."""

from dataclasses import replace

from recordgate.api.runner import JobRunner
from recordgate.diffing.expect.search import Unmeant, search
from recordgate.diffing.expect.study import Study, Studying
from recordgate.diffing.job import Diff
from recordgate.report.model import Report


def work_out_expect(job: Diff, path: str, runner: JobRunner) -> tuple[str | None, Report]:
    """Returns the expect file's text, and the diff's report with that file applied.

    If the text is None, the report's first note says why. The report calls the file `path`.
    """

    tried: dict[str, Report] = {}

    def study(text: str) -> Study:
        found = runner.run(
            Studying(replace(job.expecting(path, text), takes_clues=True, failures=None))
        )
        tried[text] = found.report
        return found

    try:
        text = search(study, job.tolerances)
    except Unmeant as cause:
        return None, _noted(runner.run(job), f"{cause}. No change can mean that")
    is_tried = text in tried and not job.failures
    report = tried[text] if is_tried else runner.run(job.expecting(path, text))
    if not report.passed:
        return None, _noted(report, "the diff fails even under the rules that describe it")
    return text, report


def _noted(report: Report, cause: str) -> Report:
    return replace(report, notes=(f"No expect file was written: {cause}.", *report.notes))
