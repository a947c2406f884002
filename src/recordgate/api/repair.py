"""Repairs a dataset: copies its good records and its side files, then validates the copy."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import PurePath

from recordgate import storage
from recordgate.api.runner import JobRunner
from recordgate.arguments.builders import validation_job
from recordgate.arguments.inputs import Inputs
from recordgate.contract.expand import to_message
from recordgate.contract.includes import declared_options, is_preset, read_with_includes
from recordgate.contract.load import CONTRACT_FILE, OPTIONS_FILE, beside, load_contract
from recordgate.contract.model import Contract
from recordgate.contract.options import syntax_of
from recordgate.contract.text import to_text
from recordgate.datasets.discovery import Dataset, Listing
from recordgate.datasets.enclosing import standing_alone
from recordgate.errors import RecordgateError
from recordgate.repair.carrying import REJECTED, Carrier, account_name, copy_side_file
from recordgate.repair.job import Repair
from recordgate.repair.leaks import finding_leaks
from recordgate.repair.losses import check_ceiling
from recordgate.repair.unrepairable import refuse_holes_in_episodes, refuse_tables_with_a_log
from recordgate.report.model import Report
from recordgate.storage.local import folder_whole
from recordgate.storage.permissions import audience, write_for

_FG_CONFIG = "fg.json"


class TooMuchLost(Exception):
    """A split would lose more records than is allowed, so nothing was written."""

    def __init__(self, account: Report) -> None:
        super().__init__(str(account))
        self.account = account


def repair(
    location: str,
    out: str,
    contracts: Sequence[str] | None,
    inputs: Inputs,
    max_pixels: int,
    runner: JobRunner,
    checks: Sequence[str] | None = None,
    max_dropped_fraction: float | None = None,
    drop_leaks_from: str | None = None,
) -> tuple[Report, Report]:
    """Returns two reports: one of what was left out, and one from validating the copy."""
    check_ceiling("--max-dropped-fraction", max_dropped_fraction)
    if storage.is_url(out):
        raise RecordgateError("repair writes to a local folder; upload the copy afterwards")
    if runner.is_dataflow:
        raise RecordgateError(
            "repair writes to a local folder, which Dataflow's workers cannot reach"
        )
    dataset, rules = inputs.to_check(location, contracts)
    job = validation_job(
        dataset,
        rules,
        checks=checks,
        max_pixels=max_pixels,
        against=inputs.against,
        on_beam=runner.is_beam,
    )
    found = dataset.discover()
    if _would_be_read(out, found):
        raise RecordgateError(f"{out} is inside the dataset; name a folder outside it")
    refuse_tables_with_a_log(found)
    search = finding_leaks(job, found, drop_leaks_from)
    leaks = runner.run(search) if search else None
    readers = audience((file.path for file in found.files), out)
    with storage.failing_as("write", out), folder_whole(out, readers) as staging:
        rejected = os.path.join(staging, REJECTED)
        copied = runner.run(Repair(job, staging, rejected, max_dropped_fraction, leaks=leaks))
        account, kept = copied.account, copied.kept
        refuse_holes_in_episodes(found, copied)
        if copied.is_refused:
            raise TooMuchLost(account)
        if not all(os.path.isfile(os.path.join(staging, name)) for name in kept):
            raise RecordgateError(
                f"the workers must share the folder that {out} is in; they do not"
            )
        carrier = Carrier(found, copied, staging)
        notes = _carry_with_contract(carrier, staging, dataset, contracts or (), inputs, rules)
        account = replace(account, notes=(*account.notes, *notes))
        with write_for(readers, os.path.join(staging, account_name(found))) as file:
            file.write(account.to_json().encode())
        copy = replace(dataset, location=staging)
        if found.single:
            copy = replace(copy, location=os.path.join(staging, found.files[0].name))
        elif dataset.glob() or dataset.patterns or inputs.rows:  # These could take in other files.
            copy = replace(copy, only=frozenset(kept).union(*(i.shards for i in found.infos)))
        report = runner.run(replace(job, dataset=copy))
    return account, report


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


def _carry_with_contract(
    carrier: Carrier,
    staging: str,
    dataset: Dataset,
    contracts: Sequence[str],
    inputs: Inputs,
    rules: Contract | None,
) -> list[str]:
    """Copies the dataset's side files, such as its contract, and returns notes for the report.

    A file that a flag named is copied too, unless the dataset has its own file of that name.
    """
    own, options = (beside(dataset.folder, name) for name in (CONTRACT_FILE, OPTIONS_FILE))
    carrier.add(os.path.basename(path) for path in (own, options) if path)
    carried = [os.path.join(dataset.folder(), name) for name in carrier.names]
    is_typed = any(map(_declares_options, contracts or filter(None, [own])))
    given, place, notes = _given_files(inputs, is_typed), dataset.place, []
    merged = None  # The copy's contract, if it has to be merged from several files.
    if rules and place and place.is_part:
        merged = standing_alone(rules, place)
    elif own:
        if not _stands_with(own, carried):
            merged = load_contract(own, options or inputs.values["options"])
        if not all(storage.same_file(contract, own) for contract in contracts):
            notes.append(f"The copy has the dataset's own {CONTRACT_FILE}, and not the one given.")
    elif contracts or (place and place.folder != dataset.folder()):
        is_one_file = len(contracts) == 1 and not (
            inputs.values["schema"] or is_typed or (options and inputs.values["options"])
        )
        if is_one_file and _stands_with(contracts[0], ()):
            given[CONTRACT_FILE] = contracts[0]
        else:
            merged = rules
    texts = {os.path.basename(own or CONTRACT_FILE): to_text(to_message(merged))} if merged else {}
    notes += carrier.run(texts)
    for name in texts.keys() - carrier.names:
        storage.write_text(f"{staging}/{name}", texts[name])
    for name, path in given.items():
        if not (os.path.exists(f"{staging}/{name}") or (options and name == OPTIONS_FILE)):
            copy_side_file(path, f"{staging}/{name}")
    return notes


def _stands_with(contract: str, files: Collection[str]) -> bool:
    """Whether a contract's file needs only presets and these files, so that a copy works."""
    try:
        *included, _ = layers = read_with_includes(contract)
        descriptors = declared_options(layers).descriptors
    except RecordgateError:  # Then it is not the contract that was applied, and is just copied.
        return True
    there = set(map(os.path.normpath, files))
    needed = filter(None, [descriptors, *(file.path for file in included)])
    return not is_preset(contract) and all(
        is_preset(path) or os.path.normpath(path) in there for path in needed
    )


def _declares_options(contract: str) -> bool:
    return any(declared_options(read_with_includes(contract)))


def _given_files(inputs: Inputs, is_typed: bool) -> dict[str, str]:
    """The files that flags named, by their names in the copy. Only SafetyNet's are renamed."""
    files = {_FG_CONFIG: inputs.rows.settings.config.path} if inputs.rows else {}
    for given in (inputs.values["options"], inputs.values["schema"], inputs.values["descriptors"]):
        if isinstance(given, str):
            is_message = given is inputs.values["options"] and syntax_of(given) == "pbtxt"
            files[OPTIONS_FILE if is_message and not is_typed else os.path.basename(given)] = given
    return files
