"""Stops bad training data before it reaches a trainer.

The names below are public, and so are those that `recordgate.safetynet`, `recordgate.beam`,
`recordgate.components`, `recordgate.tf`, `recordgate.recordio` and `recordgate.video` export. The
rest is private.
"""

import importlib

from recordgate.api.check_records import check_records
from recordgate.api.diff import diff
from recordgate.api.drift import drift
from recordgate.api.stats import statistics
from recordgate.api.validate import validate
from recordgate.contract.load import load_contract
from recordgate.contract.model import Contract
from recordgate.errors import RecordgateError
from recordgate.imports import lock_packages_on_import
from recordgate.report.model import Report
from recordgate.report.values import Finding
from recordgate.stats.model import Statistics

__all__ = [
    "Contract",
    "Finding",
    "RecordgateError",
    "Report",
    "Statistics",
    "check_records",
    "diff",
    "drift",
    "load_contract",
    "statistics",
    "validate",
]

lock_packages_on_import()


def __getattr__(name: str) -> type:
    """Serves the TFX artifact types, which Kubeflow imports by their names, only when asked."""
    if name not in ("ContractArtifact", "ReportArtifact"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    served: type = getattr(importlib.import_module("recordgate.components.artifacts"), name)
    return served
