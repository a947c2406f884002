"""Finished statistics, and the forms that they take. Each is imported when it is needed."""

from __future__ import annotations

from recordgate.stats.values import StatisticsValues


class Statistics(StatisticsValues):
    """`splits[NAME].features[NAME]` has the fields of the JSON as attributes.

    `damage` lists what could not be read. It is empty if every record was counted.
    """

    def to_json(self) -> str:
        from recordgate.stats.json_format import to_json

        return to_json(self)

    @staticmethod
    def from_json(text: str) -> Statistics:
        """Opens stored statistics."""
        from recordgate.stats.json_format import from_json

        return Statistics(**vars(from_json(text)))

    def to_html(self) -> str:
        """One self-contained page."""
        from recordgate.stats.page import to_html

        return to_html(self._shown())

    def to_markdown(self) -> str:
        """A summary for a pull request or a CI job's page, of under 60,000 characters."""
        from recordgate.stats.markdown import to_markdown

        return to_markdown(self._shown())

    def to_tfdv(self) -> bytes:
        """A serialized DatasetFeatureStatisticsList, with a dataset for each split."""
        from recordgate.stats.tfdv import to_tfdv

        return to_tfdv(self.splits)

    def _repr_html_(self) -> str:
        from recordgate.stats.page import to_notebook

        return to_notebook(self._shown())

    def __str__(self) -> str:
        from recordgate.stats.table import to_table

        return to_table(self._shown())

    def _shown(self) -> Statistics:
        """Stored statistics may name rare strings."""
        from recordgate.stats.rare import concealed

        return concealed(self)[0]

    def __repr__(self) -> str:
        return f"<Statistics of {self.records:,} records>"
