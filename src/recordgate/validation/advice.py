"""Keeps a hint from advising `repair` where that would refuse, or keep nothing."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from recordgate.limits import DEFAULT_CEILING
from recordgate.report.codes import CODES, ERROR
from recordgate.report.model import Report
from recordgate.report.tally import Tally
from recordgate.report.values import Finding

_REPAIR = re.compile(r", or (drop|keep) [^.]* with `recordgate repair`")


def with_sound_advice(report: Report, tally: Tally, records: Mapping[str | None, int]) -> Report:
    """`records` has the size of each split. Repair drops a record for any of its errors."""
    at_least: Counter[str | None] = Counter()
    for finding in report.findings:
        is_dropped = CODES[finding.code].unit == "record" and finding.code != "leaked-record"
        if is_dropped and finding.severity == ERROR:
            at_least |= tally.by_split(finding.code, finding.feature, ERROR)
    keeps_nothing = not report.records or any(0 < n <= at_least[s] for s, n in records.items())
    needs_flag = any(at_least[split] > max(1, DEFAULT_CEILING * n) for split, n in records.items())

    def advised(finding: Finding) -> Finding:
        if keeps_nothing:
            return replace(finding, hint=_REPAIR.sub("", finding.hint))
        with_flag = _REPAIR.sub(
            lambda m: f"{m[0][:-1]} --max-dropped-fraction SHARE`", finding.hint
        )
        return replace(finding, hint=with_flag) if needs_flag else finding

    return replace(report, findings=list(map(advised, report.findings)))
