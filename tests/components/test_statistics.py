"""The stock components take RecordStatistics for StatisticsGen."""

import math

import pytest

import recordgate
from tests.support.media import photo
from tests.support.places import real
from tests.support.records import KINDLESS, NO_INTS, dataset, example, save

pytest.importorskip("tfx")
import tensorflow_data_validation as tfdv
from tensorflow_metadata.proto.v0.anomalies_pb2 import Anomalies
from tfx import v1 as tfx

from recordgate.components import ContractGen, RecordDrift, RecordStatistics
from tests.components.running import importer, reports, run


def schemas(tmp_path, source):
    """From StatisticsGen and from RecordStatistics, with features and domains in order."""
    examples = source.outputs["result"]
    makers = tfx.components.StatisticsGen(examples), RecordStatistics(examples)
    nodes = [tfx.components.SchemaGen(m.outputs["statistics"]).with_id(f"Of{m.id}") for m in makers]
    run(tmp_path, source, *makers, *nodes)
    for node in nodes:
        [path] = tmp_path.glob(f"root/{node.id}/schema/*/schema.pbtxt")
        schema = tfdv.load_schema_text(str(path))
        lists = (f.struct_domain.feature for f in schema.feature if f.HasField("struct_domain"))
        for named in schema.feature, schema.string_domain, *lists:
            named.sort(key=lambda item: item.name)
        yield schema


def test_the_same_schema_from_the_taxi_data(tmp_path):
    theirs, ours = schemas(tmp_path, importer(real("tfrecord/tfx/taxi"), "train", "eval"))
    assert ours == theirs and len(ours.feature) == 18


def test_the_same_schema_from_varied_features(tmp_path):
    def record(n):
        features = {
            "id": f"r{n}",
            "some": f"v{n % 150}",
            **({"name": f"secret{n}"} if n < 20 else {}),
            "digits": str(n % 3),
            "flag": n % 2,
            "nan": math.nan,
            "never": KINDLESS,
            "ragged": [1] * (n % 3) or NO_INTS,
            "image": photo(n % 2),
            "long": "ab"[n % 2] * 1000,
            **({"rare": 1.5} if n < 9 else {}),
        }
        steps = {"fixed": [[1, 2]] * 3, "free": ["a", KINDLESS, ["b", "c"]][: n % 4]}
        return example(features, steps)

    data = dataset(tmp_path / "data", {"Split-train/a.gz": list(map(record, range(1500)))})
    source = importer(data, custom_properties={"payload_format": "FORMAT_TF_SEQUENCE_EXAMPLE"})
    theirs, ours = schemas(tmp_path, source)
    assert ours == theirs and "secret7" in str(ours)
    files = [path for path in tmp_path.glob("root/RecordStatistics/**/*") if path.is_file()]
    assert [path.name for path in files if b"secret" in path.read_bytes()] == ["FeatureStats.pb"]


def test_a_contracts_slices_reach_drift_and_leave_schema_gen_the_whole(tmp_path):
    def source(name, dead):
        records = [{"shop": n % 20, "x": n % 7 * (n % 20 != dead)} for n in range(2000)]
        return importer(dataset(tmp_path / name, {"Split-train/a.gz": records}), name=name)

    rules = 'feature { name: "shop" } feature { name: "x" } slice { by: "shop" }'
    old, new, contract = (
        source("Old", None),
        source("New", 3),
        ContractGen(save(tmp_path / "c", rules)),
    )
    statistics = RecordStatistics(new.outputs["result"], contract=contract.outputs["contract"])
    found = statistics.outputs["statistics"]
    drift = RecordDrift(old.outputs["result"], found)
    run(tmp_path, old, new, contract, statistics, drift, tfx.components.SchemaGen(found))
    [report] = reports(tmp_path, "RecordDrift")
    assert [(f.code, f.feature, f.slice) for f in report.findings] == [("drifted", "x", "shop=3")]
    [path] = tmp_path.glob("root/SchemaGen/schema/*/schema.pbtxt")
    assert len(tfdv.load_schema_text(str(path)).feature) == 2


SCHEMA = """
feature { name: "x" type: FLOAT float_domain { max: 5 } }
feature { name: "y" type: FLOAT float_domain { disallow_nan: true } }
feature { name: "s" type: BYTES string_domain { value: "a" } }
feature { name: "fine" type: INT presence { min_fraction: 1 } int_domain { min: 0 } }
"""


def test_example_validator_finds_anomalies_and_damage_stops_the_component(tmp_path):
    records = [{"x": float(n), "y": math.nan, "s": f"id{n}", "fine": n} for n in range(2000)]
    source = importer(dataset(tmp_path / "data", {"Split-train/a.gz": records}))
    statistics = RecordStatistics(source.outputs["result"])
    schema = tfx.components.ImportSchemaGen(str(save(tmp_path / "schema.pbtxt", SCHEMA)))
    validator = tfx.components.ExampleValidator(
        statistics.outputs["statistics"], schema.outputs["schema"]
    )
    store = run(tmp_path, source, statistics, schema, validator)
    [path] = tmp_path.glob("root/ExampleValidator/anomalies/*/Split-train/SchemaDiff.pb")
    assert set(Anomalies.FromString(path.read_bytes()).anomaly_info) == {"x", "y", "s"}
    assert store.get_artifacts_by_type("ExampleStatistics")[0].properties["span"].int_value == 7

    shard = tmp_path / "data/Split-train/a.gz"
    shard.write_bytes(shard.read_bytes()[:-9])
    with pytest.raises(recordgate.RecordgateError, match="damaged: truncated-file"):
        again = importer(tmp_path / "data")
        run(tmp_path, again, RecordStatistics(again.outputs["result"]), cache=False)
