"""Which dataset the diff takes for its control, and when it cannot be trusted."""

import os
import time

import pytest

from recordgate import RecordgateError
from tests.support import cli
from tests.support.records import counts, dataset, save

pytest.importorskip("tfx")
from tfx.dsl.compiler.compiler import Compiler

from recordgate.components import RecordDiff, RecordGate, RecordValidator, last_passed
from tests.components.running import (
    artifact,
    diff,
    gate,
    importer,
    opened,
    pipeline,
    reports,
    rows,
    run,
    span,
)

FROM_GATE = {"gate_id": "RecordGate"}


def nodes(data, gate_id="RecordGate", sought=None, reimport=False):
    source, baseline = importer(data, reimport=reimport), last_passed(sought)
    differ = RecordDiff(baseline.outputs["control"], source.outputs["result"], id="id")
    passing = RecordGate(source.outputs["result"], diff=differ.outputs["report"])
    return source, baseline, differ, passing.with_id(gate_id)


def gate_sought(folder, *given):
    compiled = Compiler().compile(pipeline(folder, *given))
    resolver = next(
        n.pipeline_node for n in compiled.nodes if "Last" in n.pipeline_node.node_info.id
    )
    [channel] = (c for spec in resolver.inputs.inputs.values() for c in spec.channels)
    return channel.context_queries[-1].name.field_value.string_value.removeprefix("test.")


def test_a_renamed_gate_is_followed(tmp_path):
    run(tmp_path, *nodes(span(tmp_path / "a"), "Gate"))
    with pytest.raises(RecordgateError, match="values-differ x"):
        run(tmp_path, *nodes(span(tmp_path / "b", x=2.0), "Gate"))


def test_an_expect_file_accepts_just_its_change(tmp_path):
    def run_with(name, x):
        expect = save(tmp_path / "change.pbtxt", 'tolerance { features: "x" scale: 2 }')
        old, new = importer(span(tmp_path / "a", x=1.0)), importer(span(tmp_path / name, x=x))
        examples = new.with_id("New").outputs["result"]
        differ = RecordDiff(old.outputs["result"], examples, id="id", expect=expect)
        expect.unlink()
        run(tmp_path, old, new, differ, RecordGate(examples, diff=differ.outputs["report"]))

    run_with("b", 2.0)
    with pytest.raises(RecordgateError, match="values-differ x"):
        run_with("c", 1.0)


def test_a_digest_that_the_command_wrote_holds_in_a_pipeline(tmp_path):
    shard = "Split-train/data_tfrecord-00000-of-00001.gz"
    old = dataset(tmp_path / "a", {shard: rows(range(3), 1.0)})
    meant = dataset(tmp_path / "b", {shard: rows(range(3), "new")})
    expect = tmp_path / "change.pbtxt"
    assert cli.run("diff", old, meant, "--id", "id", "--write-expect", expect).returncode == 0

    def run_with(data):
        control, new = importer(old), importer(data).with_id("New")
        examples = new.outputs["result"]
        differ = RecordDiff(control.outputs["result"], examples, id="id", expect=expect)
        run(tmp_path, control, new, differ, RecordGate(examples, diff=differ.outputs["report"]))

    run_with(meant)
    with pytest.raises(RecordgateError, match="for other new values"):
        run_with(span(tmp_path / "c", x="junk"))


def test_a_gate_id_that_names_no_gate_stops_the_run(tmp_path):
    with pytest.raises(RecordgateError, match='seeks the gate "Gaet"'):
        run(tmp_path, *nodes(span(tmp_path / "a"), "Gate", sought="Gaet"))


def test_a_control_from_a_gate_that_is_gone_is_compared_with_a_warning(tmp_path):
    old, new = artifact(span(tmp_path / "a")), artifact(span(tmp_path / "b"))
    report = opened(
        diff(tmp_path, FROM_GATE | {"gate_is_absent": 1}, resolved=[old], candidate=[new])
    )
    assert (report.records, counts(report)) == (3, {("not-checked", None): 1})


@pytest.mark.parametrize(("sought", "found"), [(None, "Second"), ("RecordGate", "RecordGate")])
def test_of_two_gates_the_one_that_takes_the_diff_is_meant(tmp_path, sought, found):
    source, *rest = nodes(tmp_path, "Second", sought)
    validator = RecordValidator(source.outputs["result"])
    first = RecordGate(source.outputs["result"], validator.outputs["report"])
    assert gate_sought(tmp_path, source, *rest, validator, first) == found


def test_a_renamed_gate_is_followed_in_a_run_without_its_diff(tmp_path):
    source, baseline, differ, _ = nodes(tmp_path)
    validator = RecordValidator(source.outputs["result"])
    passing = RecordGate(source.outputs["result"], validator.outputs["report"]).with_id("Gate")
    assert gate_sought(tmp_path, source, baseline, differ, validator, passing) == "Gate"


def test_two_gates_that_take_the_diff_must_be_told_apart(tmp_path):
    source, baseline, differ, one = nodes(tmp_path, "One")
    two = RecordGate(source.outputs["result"], diff=differ.outputs["report"]).with_id("Two")
    with pytest.raises(RecordgateError, match=r'seeks the gate "RecordGate".*One.*Two'):
        gate_sought(tmp_path, source, baseline, differ, one, two)


@pytest.mark.parametrize(("cache", "reimport"), [(True, False), (False, True)])
def test_a_rerun_passes_until_the_folder_is_overwritten(tmp_path, cache, reimport):
    data = span(tmp_path / "data")
    for _ in range(2):
        run(tmp_path, *nodes(data, reimport=reimport), cache=cache)
    rerun = reports(tmp_path, "RecordDiff")[-1]
    assert (rerun.records, rerun.findings) == (3, [])
    span(data, x=2.0)
    with pytest.raises(RecordgateError, match=r"the control at .*data was overwritten"):
        run(tmp_path, *nodes(data, reimport=reimport), cache=cache)


def test_a_pass_from_the_cache_is_the_last_pass(tmp_path):
    def accept(name):
        # The Importer would otherwise pick the gate's copy of the artifact, and miss the cache.
        source = importer(tmp_path / name, custom_properties={"name": name})
        baseline, validator = last_passed(), RecordValidator(source.outputs["result"])
        passing = RecordGate(source.outputs["result"], validator.outputs["report"])
        passing.outputs["checked_examples"].additional_custom_properties["name"] = "checked"
        return run(tmp_path, source, baseline, validator, passing)

    span(tmp_path / "a"), span(tmp_path / "b", x=2.0)
    accept("a"), accept("b"), accept("a")
    assert len(reports(tmp_path, "RecordValidator")) == 2
    run(tmp_path, *nodes(span(tmp_path / "c")))
    assert reports(tmp_path, "RecordDiff")[0].records == 3


@pytest.mark.parametrize("key", ["control", "resolved"])
@pytest.mark.parametrize(
    "spelling", ["{}/data", "{}/data/", "{}/./data/../data", "{}/link", "file://{}/data", "data"]
)
def test_a_folder_does_not_pass_against_itself(tmp_path, monkeypatch, key, spelling):
    monkeypatch.chdir(tmp_path)
    candidate = [artifact(span(tmp_path / "data"))]
    (tmp_path / "link").symlink_to("data")
    report = diff(tmp_path, **{key: [artifact(spelling.format(tmp_path))]}, candidate=candidate)
    assert report.blessed == 0
    with pytest.raises(RecordgateError, match="the candidate's own folder: it was overwritten"):
        gate(candidate, diff=[report])


def passed(folder, data):
    examples = [artifact(data)]
    [control] = gate(examples, diff=[diff(folder, candidate=examples)])
    return control


def test_an_overwrite_that_keeps_the_size_and_date_is_seen_whatever_the_candidate(tmp_path):
    def plain(name, x):
        shard = dataset(tmp_path / name, {"Split-train/a": rows([1], x)}) / "Split-train/a"
        os.utime(shard, (0, 0))
        return tmp_path / name

    control = passed(tmp_path, plain("old", 1.0))
    plain("old", 2.0)
    report = diff(tmp_path, FROM_GATE, resolved=[control], candidate=[artifact(plain("new", 2.0))])
    assert report.blessed == 0
    assert "was overwritten" in str(opened(report))


def test_a_folder_written_again_with_the_same_bytes_passes(tmp_path):
    control = passed(tmp_path, span(tmp_path / "data"))
    candidate = artifact(span(tmp_path / "data"))
    assert diff(tmp_path, FROM_GATE, resolved=[control], candidate=[candidate]).blessed == 1


@pytest.mark.parametrize(("seconds_later", "blessed"), [(60, 1), (-60, 0)])
def test_a_control_with_no_digest_is_judged_by_its_dates(tmp_path, seconds_later, blessed):
    control, candidate = artifact(span(tmp_path / "data")), artifact(tmp_path / "data")
    control.mlmd_artifact.create_time_since_epoch = int(time.time() + seconds_later) * 1000
    assert diff(tmp_path, FROM_GATE, resolved=[control], candidate=[candidate]).blessed == blessed
