"""`repair`: the copy, the files that go with it, and its validation."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from recordgate import storage
from recordgate.api.inputs import Inputs
from recordgate.api.running import JobRunner
from recordgate.contract.expand import to_message
from recordgate.contract.includes import is_preset, read_with_includes
from recordgate.contract.load import CONTRACT_FILE, OPTIONS_FILE, beside, find_contract
from recordgate.contract.options import syntax_of
from recordgate.contract.text import to_text
from recordgate.errors import RecordgateError
from recordgate.records import dataset_info
from recordgate.records.discovery import Dataset, Listing
from recordgate.report.model import Report
from recordgate.setups import validation_job
from recordgate.storage.local import folder_whole
from recordgate.storage.permissions import audience, write_for
from recordgate.validation.losses import check_ceiling
from recordgate.validation.repair import ACCOUNT, Repair

_REJECTED = ".rejected"  # Hidden, so that nothing takes its files for shards.
_FG_CONFIG = "fg.json"


class TooMuchLost(Exception):
    """A split would lose more than its ceiling, so nothing was written."""

    def __init__(self, account: Report) -> None:
        super().__init__(str(account))
        self.account = account


def repair(
    location: str,
    out: str,
    contract: str | None,
    inputs: Inputs,
    max_pixels: int,
    runner: JobRunner,
    checks: Sequence[str] | None = None,
    max_dropped_fraction: float | None = None,
) -> tuple[Report, Report]:
    """Returns the account of what was left out, and the copy's own report."""
    check_ceiling("--max-dropped-fraction", max_dropped_fraction)
    if storage.is_url(out):
        raise RecordgateError("repair writes to a local folder; upload the copy afterwards")
    if runner.is_dataflow:
        raise RecordgateError(
            "repair writes to a local folder, which Dataflow's workers cannot reach"
        )
    dataset = inputs.whole_dataset(location)
    rules = inputs.contract(contract, dataset)
    job = validation_job(
        dataset, rules, checks=checks, max_pixels=max_pixels, on_beam=runner.is_beam
    )
    found = dataset.discover()
    if _would_be_read(out, found):
        raise RecordgateError(f"{out} is inside the dataset; name a folder outside it")
    readers = audience((file.path for file in found.files), out)
    with storage.failing_as("write", out), folder_whole(out, readers) as staging:
        rejected = os.path.join(staging, _REJECTED)
        copied = runner.run(Repair(job, staging, rejected, max_dropped_fraction))
        account, kept = copied.account, copied.kept
        if copied.is_refused:
            raise TooMuchLost(account)
        if not all(os.path.isfile(os.path.join(staging, name)) for name in kept):
            raise RecordgateError(
                f"the workers must share the folder that {out} is in; they do not"
            )
        for info in (info for info in found.infos if not (info.rewrite or info.fault)):
            note = f"The copy has no {info.name}, nor the files that go with it."
            account = replace(account, notes=(*account.notes, note))
        with write_for(readers, os.path.join(staging, ACCOUNT)) as file:
            file.write(account.to_json().encode())
        files = _copy_infos(found, kept, staging) | _side_files(dataset, contract, inputs)
        own = files.get(CONTRACT_FILE)
        # No one file may say what the copy passed.
        if own and ((contract and inputs.schema) or _has_layers(own)):
            was_applied = contract or not (inputs.schema or inputs.rows)
            whole = rules if was_applied else find_contract(dataset.folder)
            assert whole
            storage.write_text(f"{staging}/{CONTRACT_FILE}", to_text(to_message(whole)))
            del files[CONTRACT_FILE]
        for name, path in files.items():
            with storage.open_file(path) as source, storage.write_whole(f"{staging}/{name}") as to:
                shutil.copyfileobj(source, to)
        copy = os.path.join(staging, found.files[0].name) if found.single else staging
        names = None if found.single else frozenset(kept).union(*(i.shards for i in found.infos))
        report = runner.run(replace(job, dataset=replace(dataset, location=copy, only=names)))
    return account, report


def _has_layers(path: str) -> bool:
    try:
        return is_preset(path) or len(read_with_includes(path)) > 1
    except RecordgateError:  # Then it is not the contract that was applied, and is just copied.
        return False


def _would_be_read(out: str, found: Listing) -> bool:
    """Whether the dataset would take in a copy at `out`, and so hold its records twice."""
    if found.single or storage.is_url(found.dataset.location):
        return False
    glob, target = found.dataset.glob(), storage.resolved(out)
    root = glob.root if glob else found.dataset.location
    # Any of the dataset's folders may be a link to where `out` is.
    folders = {str(parent) for file in found.files for parent in PurePath(file.name).parents}
    for folder in folders | {os.curdir}:
        inside = os.path.relpath(target, storage.resolved(os.path.join(root, folder)))
        if inside.split("/")[0] != os.pardir:
            copies = (os.path.normpath(f"{folder}/{inside}/{file.name}") for file in found.files)
            if not glob or any(map(glob.takes_in, copies)):
                return True
    return False


def _copy_infos(found: Listing, kept: dict[str, int], staging: str) -> dict[str, str]:
    """Writes each side file with the copy's counts. Returns those to copy as they are."""
    files = {}
    root = found.dataset.folder()
    sizes = {name: os.path.getsize(os.path.join(staging, name)) for name in kept}
    for info in found.infos:
        folder, base = os.path.split(info.name)
        if info.fault:
            files[info.name] = os.path.join(root, info.name)
        elif info.rewrite and (info.totals or any(name in kept for name in info.shards)):
            storage.write_text(os.path.join(staging, info.name), info.rewrite(kept, sizes))
            for name, _ in storage.list_files(os.path.join(root, folder) or os.curdir) or ():
                if base == dataset_info.FILE and dataset_info.is_companion(name):
                    files[os.path.join(folder, name)] = os.path.join(root, folder, name)
    return files


def _side_files(dataset: Dataset, contract: str | None, inputs: Inputs) -> dict[str, str]:
    """The dataset's own contract and options, or those given in their place."""
    files = {name: beside(dataset.folder, name) for name in (CONTRACT_FILE, OPTIONS_FILE)}
    if contract:
        files[CONTRACT_FILE] = contract
    if inputs.rows:
        files[_FG_CONFIG] = inputs.rows.settings.config.path
    for given in (inputs.options, inputs.schema, inputs.descriptors):
        if isinstance(given, str):
            is_message = given is inputs.options and syntax_of(given) == "pbtxt"
            files[OPTIONS_FILE if is_message else os.path.basename(given)] = given
    return {name: path for name, path in files.items() if path}
