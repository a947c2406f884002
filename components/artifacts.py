"""The artifact types, and how the components read and write them.

The types declare no properties, as Kubeflow refuses those on custom types: all are custom ones.
Kubeflow also imports a type by its TYPE_NAME, which may hold one dot, so `recordgate` serves them.
"""

import os
from collections.abc import Mapping
from typing import Any

from tfx.types import Artifact

from recordgate import storage
from recordgate.contract.load import CONTRACT_FILE, load_contract
from recordgate.contract.model import Contract
from recordgate.errors import RecordgateError
from recordgate.limits import MAX_REPORT_BYTES
from recordgate.report.model import Report
from recordgate.stats.model import Statistics

Artifacts = Mapping[str, list[Artifact]]
STATISTICS_FILE = "statistics.json"


class _CachedByType(Artifact):
    """Puts the type's name in the artifact's message, and so in TFX's cache key.

    Without it the cache can answer with an artifact of a legacy type. The next component would
    find no input of the type that it expects, and TFX would skip it.
    """

    def set_mlmd_artifact(self, artifact: Any) -> None:
        artifact.type = self.TYPE_NAME
        super().set_mlmd_artifact(artifact)


class ContractArtifact(_CachedByType):
    """Holds `contract.pbtxt`, expanded."""

    TYPE_NAME = "recordgate.ContractArtifact"


class ReportArtifact(_CachedByType):
    """Holds `report.json` and `report.html`. `blessed` is 1 if the report passed, else 0."""

    TYPE_NAME = "recordgate.ReportArtifact"

    def __getattr__(self, name: str) -> Any:
        # Lets a Cond say `.property("blessed")` as well as `.custom_property("blessed")`.
        return (
            self.get_int_custom_property(name) if name == "blessed" else super().__getattr__(name)
        )


class LegacyContractArtifact(ContractArtifact):
    """A contract that ML Metadata holds under the type name `recordgate.Contract`."""

    TYPE_NAME = "recordgate.Contract"


class LegacyReportArtifact(ReportArtifact):
    """A report that ML Metadata holds under the type name `recordgate.Report`."""

    TYPE_NAME = "recordgate.Report"


# TFX reads this to let an input take channels of other types.
ContractArtifact._compatible_types = (LegacyContractArtifact,)
ReportArtifact._compatible_types = (LegacyReportArtifact,)


def single(artifacts: Artifacts, key: str) -> Artifact | None:
    found = artifacts.get(key) or []
    if len(found) > 1:
        raise RecordgateError(f"`{key}` has {len(found)} artifacts; give one at a time")
    return found[0] if found else None


def contract_of(inputs: Artifacts) -> Contract | None:
    artifact = single(inputs, "contract")
    return artifact and load_contract(os.path.join(artifact.uri, CONTRACT_FILE))


def write_report(report: Report, folder: str) -> None:
    storage.write_text(os.path.join(folder, "report.html"), report.to_html())
    storage.write_text(os.path.join(folder, "report.json"), report.to_json())


def read_statistics(path: str) -> Statistics:
    return Statistics.from_json(storage.read_text(path, MAX_REPORT_BYTES))


def read_report(artifact: Artifact) -> Report:
    path = os.path.join(artifact.uri, "report.json")
    return Report.from_json(storage.read_text(path, MAX_REPORT_BYTES))
