"""Validates and diffs SafetyNet's datasets, each with one call."""

import os

from recordgate.api.diff import diff
from recordgate.api.validate import validate
from recordgate.contract.load import OPTIONS_FILE, SAFETYNET, load_contract
from recordgate.contract.model import Contract
from recordgate.contract.options import OptionsLike
from recordgate.protos.safetynet_pb2 import DatasetGeneratorOptions
from recordgate.storage import PathLike

__all__ = ["DatasetGeneratorOptions", "diff_tfrecords", "get_expected_keys", "validate_dataset"]


def get_expected_keys(options: OptionsLike) -> set[str]:
    """The features of every record, given a DatasetGeneratorOptions or its file."""
    return load_contract(SAFETYNET, options).keys


def _contract(folder: PathLike) -> Contract:
    return load_contract(SAFETYNET, os.path.join(folder, OPTIONS_FILE))


def validate_dataset(dataset_dir: PathLike) -> bool:
    """Whether every record is intact and has exactly the expected keys. Prints the findings.

    The folder must hold the generator's `dataset_generator.pbtxt`.
    """
    report = validate(dataset_dir, _contract(dataset_dir), keys_only=True)
    print(report)
    return report.passed


def diff_tfrecords(control_dir: PathLike, candidate_dir: PathLike) -> bool:
    """Whether the records match, paired by position. Prints the findings.

    The control's folder must hold the generator's `dataset_generator.pbtxt`.
    """
    report = diff(control_dir, candidate_dir, _contract(control_dir), pair="position")
    print(report)
    return report.passed
