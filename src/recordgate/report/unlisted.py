"""Says how to list the places of a finding that a report does not show."""

from collections.abc import Iterable

from recordgate.report.values import Finding, ReportValues
from recordgate.report.words import job_of

_COMMANDS = {"video": "video validate", "partition": "graph verify"}  # By the report's unit.


def how_to_list(finding: Finding, shown: int, report: ReportValues) -> str | None:
    """None if the `shown` first samples are all that there is."""
    kept = len(finding.samples)
    if not kept or finding.count <= min(shown, kept):
        return None
    # `stats`, `repair` and `show` print findings too, so the advice names its command.
    command = _COMMANDS.get(report.unit or "") or job_of(report) or "validate"
    if command in ("validate", "diff") and any(s.record is not None for s in finding.samples):
        return f"`recordgate {command} --failures FILE` lists every record of each finding."
    if finding.count <= kept:
        return f"`recordgate {command} --json FILE` lists the places that are not shown."
    first = f"`recordgate {command} --json FILE` lists" if shown < kept else "A report keeps"
    return f"{first} the first places of a finding. Fix those, and run it again for the next."


def ways_to_list(findings: Iterable[Finding], shown: int, report: ReportValues) -> list[str]:
    """Each way once, for a summary of several findings."""
    return list(dict.fromkeys(filter(None, (how_to_list(f, shown, report) for f in findings))))
