"""TFX components that stand between ExampleGen and Trainer."""

from recordgate.components.artifacts import LegacyContractArtifact, LegacyReportArtifact
from recordgate.components.contract_gen import ContractGen
from recordgate.components.gate import RecordGate
from recordgate.components.record_diff import RecordDiff
from recordgate.components.record_drift import RecordDrift
from recordgate.components.record_filter import RecordFilter
from recordgate.components.resolver import last_passed
from recordgate.components.statistics import RecordStatistics
from recordgate.components.validator import RecordValidator
from recordgate.components.window import passed_spans

__all__ = [
    "ContractGen",
    "LegacyContractArtifact",
    "LegacyReportArtifact",
    "RecordDiff",
    "RecordDrift",
    "RecordFilter",
    "RecordGate",
    "RecordStatistics",
    "RecordValidator",
    "last_passed",
    "passed_spans",
]
