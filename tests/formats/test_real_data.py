import pytest
from google.protobuf import text_format

import recordgate
from recordgate.protos.example_pb2 import SequenceExample
from tests.support import cli
from tests.support.places import real, sources
from tests.support.records import counts, payloads, places, write

FILES = [row for row in sources("tfrecord") if row["records"] != "-"]
DATASETS = [
    *("tfx/taxi", "tfx/taxi_external", "tfx/taxi_transformed", "tfx/penguin", "tfx/sequence"),
    *("tfx/sequence_external", "tfx/cifar10", "tfx/mnist", "tfx/next_page", "tensor2robot", "ydf"),
    *("torchdata/example.tfrecord", "torchdata/sequence_example.tfrecord"),
    *(
        "lingvo/wmt14_ende_wpm_32k_test.tfrecord",
        "lingvo/wmt14_ende_wpm_32k_doublebatch_test-000-001",
    ),
]


@pytest.mark.parametrize("row", FILES, ids=lambda row: row["path"])
def test_every_file_has_its_records_and_its_message_type(row):
    report = recordgate.validate(real("tfrecord") / row["path"])
    assert report.records == int(row["records"])
    if row["payload type"] == "other":
        assert counts(report) == {("unparsable-record", None): report.records}
        assert all("message type" in sample.detail for sample in report.findings[0].samples)
    else:
        assert report.findings == []


def test_gzipped_text_is_not_a_shard():
    report = recordgate.validate(real("tfrecord/nucleus/test_features.gff.gz"))
    assert places(report) == [("unsupported-format", None, 0)]


def values(feature):
    kind = feature.WhichOneof("kind")
    return getattr(feature, kind).value if kind else []


def faults(record, contract):
    """Each fault that applies: its code, its feature, how to plant it, and a rule that it needs."""
    context = record.context.feature
    rules = [
        rule for name, rule in contract.features.items() if values(context.get(name, context["-"]))
    ]
    del context["-"]

    def first(test):
        return [rule.name for rule in rules if test(rule)][:1]

    def put(name, value):
        return lambda r: values(r.context.feature[name]).__setitem__(0, value)

    yield (
        "unexpected-feature",
        "extra",
        lambda r: r.context.feature["extra"].int64_list.value.append(1),
        "",
    )
    for name in first(lambda rule: not rule.optional):
        yield "missing-feature", name, lambda r, n=name: r.context.feature.pop(n), ""
    for name in first(lambda rule: rule.kind in ("FLOAT", "INT64")):
        yield (
            "wrong-kind",
            name,
            lambda r, n=name: r.context.feature[n].bytes_list.value.append(b""),
            "",
        )
        yield "out-of-range", name, put(name, 2**62), "max: 1e15"
    for name in first(lambda rule: rule.max_length and not rule.encoding):
        yield (
            "wrong-length",
            name,
            lambda r, n=name: (v := values(r.context.feature[n])).append(v[0]),
            "",
        )
    for name in first(lambda rule: rule.finite):
        yield "non-finite", name, put(name, float("nan")), ""
    for name in first(lambda rule: rule.encoding):
        yield "undecodable", name, put(name, values(context[name])[0][:-30]), ""
    for name in list(contract.feature_lists)[:1]:
        yield "missing-feature", name, lambda r, n=name: r.feature_lists.feature_list.pop(n), ""
        yield (
            "wrong-length",
            name,
            lambda r, n=name: r.feature_lists.feature_list[n].feature.add(),
            "",
        )


@pytest.mark.parametrize("name", DATASETS)
def test_the_inferred_contract_passes_and_finds_each_planted_fault(tmp_path, name):
    data, path = real("tfrecord") / name, tmp_path / "inferred.pbtxt"
    assert cli.run("infer", data, "-o", path).returncode == 0
    report = recordgate.validate(data, path)
    assert report.passed and all(finding.budget for finding in report.findings)  # The suspects.

    shard = data if data.is_file() else min(p for p in data.rglob("*.*") if p.suffix != ".pbtxt")
    records, text = payloads(shard)[:3], path.read_text()
    planted = set()
    for code, feature, plant, rule in faults(
        SequenceExample.FromString(records[2]), recordgate.load_contract(path)
    ):
        record = SequenceExample.FromString(records[2])
        plant(record)
        path.write_text(text.replace(f'name: "{feature}"', f'name: "{feature}" {rule}'))
        copy = write(tmp_path / "copy", [*records[:2], record.SerializeToString(), records[0]])
        found = recordgate.validate(copy, path)
        others = "not-checked", "check-failed", "low-presence"  # Four records are no whole split.
        errors = [p for p in places(found) if p[0] not in others]
        assert not found.passed
        assert errors == [(code, feature, 2)], text_format.MessageToString(record)[:200]
        planted.add(code)
    assert len(planted) >= 3


def test_real_ids_and_duplicates(tmp_path):
    contract = tmp_path / "contract.pbtxt"
    contract.write_text('id: "id" allow_unexpected: true')
    assert recordgate.validate(real("tfrecord/tfx/cifar10"), contract).findings == []
    pages = real("tfrecord/tfx/next_page")
    names = cli.run("show", pages, "--json", "--limit", 1).stdout
    keys = [key for key in ("cur_page", "label", "session_index") if key in names]
    contract.write_text(" ".join(f'id: "{key}"' for key in keys))
    assert counts(recordgate.validate(pages, contract)) == {
        ("duplicate-id", ",".join(keys)): 100 - 72
    }


def test_the_taxi_trips_pair_by_content():
    control, candidate = real("tfrecord/tfx/taxi/Split-*"), real("tfrecord/tfx/taxi_external")
    changed = [
        "dropoff_census_tract",
        "dropoff_community_area",
        "trip_seconds",
        "pickup_census_tract",
    ]
    report = recordgate.diff(control, candidate, pair="content")
    assert report.records == 5
    assert all(name in str(report).rpartition("note:")[2] for name in changed)
    report = recordgate.diff(control, candidate, pair="content", ignore=changed)
    assert report.records == 14_999
    assert counts(report) == {("only-in-candidate", None): 1, ("only-in-control", None): 1}
    unlabelled = real("tfrecord/tfx/taxi/unlabelled")
    assert recordgate.diff(control, unlabelled, pair="content", ignore="tips").records == 2458


def test_real_sequence_examples_pair_by_content():
    report = recordgate.diff(
        real("tfrecord/tfx/sequence"), real("tfrecord/tfx/sequence_external"), pair="content"
    )
    assert (report.records, report.findings) == (15_000, [])
