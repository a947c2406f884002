"""Artifacts that ML Metadata holds as `recordgate.Contract` and `recordgate.Report`."""

import pytest

import recordgate
from tests.support.records import save

pytest.importorskip("tfx")
from ml_metadata.proto.metadata_store_pb2 import ArtifactType
from tfx import v1 as tfx
from tfx.types import Artifact, artifact_utils

from recordgate.components import (
    ContractGen,
    LegacyContractArtifact,
    LegacyReportArtifact,
    RecordGate,
    RecordValidator,
    contract_gen,
)
from tests.components.running import importer, reports, run, span


@pytest.mark.parametrize("name", ["Contract", "Report"])
def test_the_stored_names_resolve_to_their_classes(name):
    found = artifact_utils.get_artifact_type_class(ArtifactType(name=f"recordgate.{name}"))
    assert issubclass(found, getattr(recordgate, f"{name}Artifact"))


@pytest.mark.parametrize("kind", [LegacyReportArtifact, recordgate.ReportArtifact])
def test_a_report_that_names_only_its_uri_opens_a_cond_and_the_gate(tmp_path, kind):
    data = span(tmp_path / "data")
    stored = save(tmp_path / "report/report.json", recordgate.Report([], 3).to_json()).parent
    custom = {"blessed": 1, "records": 3, "examples_uri": str(data)}
    run(tmp_path, tfx.dsl.Importer(str(stored), kind, custom_properties=custom))

    latest = tfx.dsl.experimental.LatestArtifactStrategy
    source, resolver = importer(data), tfx.dsl.Resolver(latest, report=tfx.dsl.Channel(kind))
    report = resolver.outputs["report"]
    with tfx.dsl.Cond(report.future()[0].property("blessed") == 1):
        gate = RecordGate(source.outputs["result"], report)
    assert len(run(tmp_path, source, resolver, gate).get_artifacts_by_uri(str(data))) == 2


def test_a_stored_contract_is_usable_and_the_cache_does_not_starve_the_validator(
    tmp_path, monkeypatch
):
    path = save(tmp_path / "c.pbtxt", 'allow_unexpected: true feature { name: "x" max: 0 }')
    with monkeypatch.context() as patch:
        patch.setattr(contract_gen, "ContractArtifact", LegacyContractArtifact)
        patch.setattr(LegacyContractArtifact, "set_mlmd_artifact", Artifact.set_mlmd_artifact)
        assert run(tmp_path, ContractGen(path)).get_artifacts_by_type("recordgate.Contract")

    source, fresh = importer(span(tmp_path / "data")), ContractGen(path)
    latest = tfx.dsl.experimental.LatestArtifactStrategy
    stored = tfx.dsl.Resolver(latest, contract=tfx.dsl.Channel(LegacyContractArtifact))
    validators = [
        RecordValidator(source.outputs["result"], node.outputs["contract"]).with_id(name)
        for name, node in {"Fresh": fresh, "Stored": stored}.items()
    ]
    run(tmp_path, source, fresh, stored, *validators)
    for name in ("Fresh", "Stored"):
        [report] = reports(tmp_path, name)
        assert [finding.code for finding in report.findings] == ["out-of-range"]
