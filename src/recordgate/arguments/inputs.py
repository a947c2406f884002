"""Acts on the reading options: finds the datasets and the contract that they describe."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from recordgate import formats
from recordgate.arguments.builders import diff_job, names_of
from recordgate.arguments.options import AllOptions, CandidateOptions, RtpOptions, Splits
from recordgate.arguments.signatures import Unpack, options_in
from recordgate.contract.load import Contracts
from recordgate.contract.model import Contract
from recordgate.datasets.discovery import Dataset
from recordgate.datasets.enclosing import contract_of, placed
from recordgate.errors import RecordgateError
from recordgate.formats.messages import Payload, to_payload
from recordgate.formats.rtp import Listed
from recordgate.formats.shard import Reading
from recordgate.limits import positive
from recordgate.storage import PathLike

if TYPE_CHECKING:
    from recordgate.diffing.job import Diff
    from recordgate.formats.rtp.container import RtpRows
    from recordgate.matching.against import Against

_FLAGS = {name: flag for name, (_, flag) in options_in(AllOptions).items()}


def _splits(split: Splits) -> tuple[tuple[str, str], ...]:
    if isinstance(split, Mapping):
        return tuple((name, glob) for name, globs in split.items() for glob in names_of(globs))
    pairs = []
    for item in names_of(split):
        name, _, glob = item.partition("=")
        if not name or not glob:
            raise RecordgateError(f'--split takes NAME=GLOB, not "{item}"')
        pairs.append((name, glob))
    return tuple(pairs)


class Inputs:
    """The options of one call. `values` has every option, with defaults for those not given."""

    def __init__(self, **keywords: Unpack[AllOptions]) -> None:
        self._by_name: dict[str, Any] = {name: flag.default for name, flag in _FLAGS.items()}
        self._by_name.update(keywords)
        self.values = cast(AllOptions, self._by_name)

    @property
    def files(self) -> list[str]:
        """The paths that the options name. No output may replace these files."""
        return [
            os.fspath(path).removeprefix("!" if name.endswith("fg_config") else "")
            for name, path in self._by_name.items()
            if _FLAGS[name].metavar in ("FILE", "DATASET") and isinstance(path, str | os.PathLike)
        ]

    @cached_property
    def payload(self) -> Payload | None:
        """What each record holds, or None for Examples."""
        return to_payload(self.values["message"], self.values["descriptors"], self.values["opaque"])

    @cached_property
    def rows(self) -> RtpRows | None:
        """The reader of RTP rows, or None for any other format."""
        config, columns = self.values["fg_config"], self.values["selected_cols"]
        if config is None:
            if given := self._first_flag(RtpOptions) or self._first_flag(CandidateOptions):
                raise RecordgateError(f"{given} is for RTP rows, and needs --fg-config")
            return None
        return self._rows(config, columns, self.values["rtp_layout"], "--selected-cols")

    @cached_property
    def candidate_rows(self) -> RtpRows | None:
        """A diff reads its candidate like its control, unless a `candidate_` option differs."""
        values = self.values
        if values["fg_config"] is None or not self._first_flag(CandidateOptions):
            return self.rows
        columns, layout = values["candidate_selected_cols"], values["candidate_rtp_layout"]
        if columns is None and layout != "keyed-line":  # Keyed lines have no columns.
            columns = values["selected_cols"]
        config = values["candidate_fg_config"] or values["fg_config"]
        layout = layout or values["rtp_layout"]
        return self._rows(config, columns, layout, "--candidate-selected-cols")

    def _rows(
        self, config: PathLike, columns: Listed | None, layout: str | None, flag: str
    ) -> RtpRows:
        from recordgate.formats.rtp.config import load_config
        from recordgate.formats.rtp.container import RtpRows
        from recordgate.formats.rtp.settings import settle

        settings = settle(
            load_config(os.fspath(config)),
            layout=layout,
            selected_cols=columns,
            label_fields=self.values["label_fields"],
            effective_fields=self.values["effective_fields"],
            unfiltered_requests=self.values["unfiltered_requests"],
            rtp_separator=self.values["rtp_separator"],
            field_separator=self.values["field_separator"],
            value_separator=self.values["value_separator"],
            flag=flag,
        )
        return RtpRows(settings)

    def _first_flag(self, group: type) -> str | None:
        """The flag of the group's first option that was given, for an error message."""
        given = (name for name in options_in(group) if self._by_name[name] is not None)
        switched_on = (name for name in given if self._by_name[name] is not False)
        return next((f"--{name.replace('_', '-')}" for name in switched_on), None)

    def dataset(self, location: PathLike) -> Dataset:
        return self._dataset(location, self.rows)

    def _dataset(self, location: PathLike, rows: RtpRows | None) -> Dataset:
        payload, format = self.payload, self.values["format"]
        if rows and (format or payload):
            raise RecordgateError(
                "--fg-config reads rows, so takes no --format, --message or --opaque"
            )
        limit = min(positive("max_record_bytes", self.values["max_record_bytes"]), 1 << 40)
        return Dataset(
            os.fspath(location),
            names_of(self.values["pattern"]),
            _splits(self.values["split"]),
            format=format and formats.of_format(format).format,
            config=self.values["config"],
            reading=Reading(limit, rows, payload),
        )

    def whole_dataset(self, location: PathLike) -> Dataset:
        """A dataset to scan. Unlike `dataset`, this may read the start of its first file."""
        if given := self._first_flag(CandidateOptions):
            raise RecordgateError(f"{given} is only for a diff")
        return self._surveyed(location, self.rows)

    def sides(self, control: PathLike, candidate: PathLike) -> tuple[Dataset, Dataset]:
        """The datasets of a diff. This too may read the start of their first files."""
        return self._surveyed(control, self.rows), self._surveyed(candidate, self.candidate_rows)

    def _surveyed(self, location: PathLike, rows: RtpRows | None) -> Dataset:
        dataset = self._dataset(location, rows)
        if rows is None:
            return dataset
        rows.settings.require_columns()
        rows = rows.surveyed(dataset.discover().files, dataset.reading.max_record_bytes)
        return replace(dataset, reading=replace(dataset.reading, container=rows))

    def to_check(
        self, location: PathLike, given: Contracts | None
    ) -> tuple[Dataset, Contract | None]:
        """A dataset to validate, and its contract. `data/train` stays the split `train`."""
        dataset = placed(self.whole_dataset(location), given)
        return dataset, self.contract_to_check(given, dataset)

    def contract_to_check(
        self, given: Contracts | None, dataset: Dataset | None
    ) -> Contract | None:
        """With slices and no contract, the default rules carry them."""
        contract = self.contract(given, dataset)
        if contract is None and self.slices:
            from recordgate.validation.defaults.rules import DEFAULTS

            return self.sliced(DEFAULTS)
        return contract

    @cached_property
    def against(self) -> Against | None:
        """The options about reading are not about this dataset, which is read as it stands."""
        from recordgate.matching.against import Against

        location, feature = self.values["against"], self.values["against_feature"]
        if location is None and feature is not None:
            raise RecordgateError("--against-feature needs --against")
        return None if location is None else Against(Dataset(os.fspath(location)), feature)

    @cached_property
    def slices(self) -> tuple[str, ...]:
        return names_of(self.values["slice"])

    def sliced(self, contract: Contract) -> Contract:
        """The contract with the slices of `--slice` after its own."""
        if not self.slices:
            return contract
        return replace(contract, slices=names_of((*contract.slices, *self.slices)))

    def contract(
        self, given: Contracts | None, dataset: Dataset | None, *, to_compare: bool = False
    ) -> Contract | None:
        derived = self.rows.contract() if self.rows else None
        options, schema = self.values["options"], self.values["schema"]
        found = contract_of(dataset, given, options, schema, derived, to_compare=to_compare)
        return found and self.sliced(found)

    def to_diff(
        self,
        datasets: tuple[Dataset, Dataset] | None,
        contract: Contracts | None,
        failures: PathLike | None,
        max_pixels: int,
        *,
        on_beam: bool,
    ) -> Diff:
        """The job that compares two datasets, or two PCollections if `datasets` is None."""
        rules = self.contract(contract, datasets[0] if datasets else None, to_compare=True)
        ignore = list(names_of(self.values["ignore"]))
        sides = [rows.settings for rows in (self.rows, self.candidate_rows) if rows]
        if any(side.serving for side in sides):  # Serving requests have no labels to compare.
            ignore += [label for side in sides for label in side.labels]
        return diff_job(
            datasets,
            rules,
            pair=self.values["pair"],
            id=self.values["id"],
            ignore=ignore,
            rtol=self.values["rtol"],
            atol=self.values["atol"],
            expect=self.values["expect"],
            failures=failures,
            max_pixels=max_pixels,
            on_beam=on_beam,
        )
