"""A finished report, and the forms that it takes. Each renderer is imported when it is needed."""

from __future__ import annotations

from dataclasses import dataclass

from recordgate.report.values import ReportValues


@dataclass(frozen=True)
class Report(ReportValues):
    """The result of a check. It holds no timings, so every runner gives the same one.

    A diff sets `pair` and each side's records, and its `records` counts pairs. `drift` sets
    `baseline_records`. `unit` says what `records` counts if that is partitions or videos.
    """

    def to_json(self) -> str:
        from recordgate.report.json_format import to_json

        return to_json(self)

    @staticmethod
    def from_json(text: str) -> Report:
        """Opens a stored report."""
        from recordgate.report.json_format import from_json

        return Report(**vars(from_json(text)))

    def to_html(self) -> str:
        """One self-contained page."""
        from recordgate.report.html import to_html

        return to_html(self)

    def to_junit(self) -> str:
        """JUnit XML, in which an error is a failed case and a warning is a skipped one."""
        from recordgate.report.junit import to_junit

        return to_junit(self)

    def to_markdown(self) -> str:
        """A summary for a pull request or a CI job's page, of under 60,000 characters."""
        from recordgate.report.markdown import to_markdown

        return to_markdown(self)

    def _repr_html_(self) -> str:
        from recordgate.report.html import to_notebook

        return to_notebook(self)

    def __str__(self) -> str:
        from recordgate.report.terminal import summary

        return summary(self)
