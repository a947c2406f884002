"""The keyword arguments that say how to read a dataset and where its contract is."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

from recordgate.contract.model import Contract
from recordgate.errors import RecordgateError
from recordgate.limits import MAX_RECORD_BYTES
from recordgate.records.discovery import Dataset
from recordgate.records.payloads import to_payload
from recordgate.records.rtp import Listed
from recordgate.setups import Names, Splits, to_dataset
from recordgate.storage import PathLike

if TYPE_CHECKING:
    from recordgate.contract.load import Contracts
    from recordgate.contract.options import OptionsLike
    from recordgate.records.rtp.reader import RtpRows

_RTP_FLAGS = (
    *("selected_cols", "rtp_layout", "label_fields", "effective_fields", "unfiltered_requests"),
    *("rtp_separator", "field_separator", "value_separator"),
)
_CANDIDATE_FLAGS = ("candidate_fg_config", "candidate_selected_cols", "candidate_rtp_layout")


@dataclass(frozen=True, kw_only=True)
class Inputs:
    options: OptionsLike | None = None
    schema: PathLike | None = None
    pattern: Names | None = None
    split: Splits | None = None
    max_record_bytes: int = MAX_RECORD_BYTES
    format: str | None = None
    message: str | None = None
    descriptors: PathLike | None = None
    opaque: bool = False
    fg_config: PathLike | None = None
    selected_cols: Listed | None = None
    rtp_layout: str | None = None
    label_fields: Listed | None = None
    effective_fields: Listed | None = None
    unfiltered_requests: bool = False
    rtp_separator: str | None = None
    field_separator: str | None = None
    value_separator: str | None = None
    candidate_fg_config: PathLike | None = None
    candidate_selected_cols: Listed | None = None
    candidate_rtp_layout: str | None = None

    @staticmethod
    def among(arguments: Mapping[str, Any]) -> Inputs:
        """Picks its fields from a call's arguments."""
        return Inputs(**{f.name: arguments[f.name] for f in fields(Inputs) if f.name in arguments})

    @cached_property
    def rows(self) -> RtpRows | None:
        if self.fg_config is None:
            if given := self._given(*_RTP_FLAGS, *_CANDIDATE_FLAGS):
                raise RecordgateError(f"{given} is for RTP rows, and needs --fg-config")
            return None
        return self._rows(self.fg_config, self.selected_cols, self.rtp_layout, "--selected-cols")

    @cached_property
    def candidate_rows(self) -> RtpRows | None:
        """How a diff reads its candidate: as the control, but for the `candidate_` flags."""
        if self.fg_config is None or not self._given(*_CANDIDATE_FLAGS):
            return self.rows
        columns, layout = self.candidate_selected_cols, self.candidate_rtp_layout
        if columns is None and layout != "keyed-line":  # Keyed lines have no columns.
            columns = self.selected_cols
        config = self.candidate_fg_config or self.fg_config
        return self._rows(config, columns, layout or self.rtp_layout, "--candidate-selected-cols")

    def _rows(
        self, config: PathLike, columns: Listed | None, layout: str | None, flag: str
    ) -> RtpRows:
        from recordgate.records.rtp.config import load_config
        from recordgate.records.rtp.reader import RtpRows
        from recordgate.records.rtp.settings import settle

        settings = settle(
            load_config(os.fspath(config)),
            layout=layout,
            selected_cols=columns,
            label_fields=self.label_fields,
            effective_fields=self.effective_fields,
            unfiltered_requests=self.unfiltered_requests,
            rtp_separator=self.rtp_separator,
            field_separator=self.field_separator,
            value_separator=self.value_separator,
            flag=flag,
        )
        return RtpRows(settings)

    def _given(self, *names: str) -> str | None:
        """The flag of the first of these fields that is set."""
        values = {name: getattr(self, name) for name in names}
        given = (name for name, value in values.items() if value is not None and value is not False)
        return next((f"--{name.replace('_', '-')}" for name in given), None)

    def dataset(self, location: PathLike) -> Dataset:
        return self._dataset(location, self.rows)

    def _dataset(self, location: PathLike, rows: RtpRows | None) -> Dataset:
        payload = to_payload(self.message, self.descriptors, self.opaque)
        shards = location, self.pattern, self.split, self.max_record_bytes, rows
        return to_dataset(*shards, format=self.format, payload=payload)

    def whole_dataset(self, location: PathLike) -> Dataset:
        """A dataset to scan. Unlike `dataset`, this may read the start of its first file."""
        if given := self._given(*_CANDIDATE_FLAGS):
            raise RecordgateError(f"{given} is only for a diff")
        return self._surveyed(location, self.rows)

    def sides(self, control: PathLike, candidate: PathLike) -> tuple[Dataset, Dataset]:
        """The datasets of a diff. This too may read the start of their first files."""
        return self._surveyed(control, self.rows), self._surveyed(candidate, self.candidate_rows)

    def _surveyed(self, location: PathLike, rows: RtpRows | None) -> Dataset:
        dataset = self._dataset(location, rows)
        return rows.survey(dataset) if rows else dataset

    @property
    def unshared_labels(self) -> tuple[str, ...]:
        """The labels of one side of a diff, if the other side is serving requests."""
        sides = [rows.settings for rows in (self.rows, self.candidate_rows) if rows]
        if not any(side.serving for side in sides):
            return ()
        return tuple(label for side in sides for label in side.labels)

    def to_check(
        self, location: PathLike, given: Contracts | None
    ) -> tuple[Dataset, Contract | None]:
        """A dataset to validate, and its contract. A part of another keeps its split's name."""
        from recordgate.records.enclosing import placed

        dataset = placed(self.whole_dataset(location), given)
        return dataset, self.contract(given, dataset)

    def contract(
        self, given: Contracts | None, dataset: Dataset | None, *, to_compare: bool = False
    ) -> Contract | None:
        from recordgate.records.enclosing import contract_of

        derived = self.rows.contract() if self.rows else None
        return contract_of(
            dataset, given, self.options, self.schema, derived, to_compare=to_compare
        )
