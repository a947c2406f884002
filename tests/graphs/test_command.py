"""The command as users run it: on real partitions, on each runner, and misused."""

import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

from tests.graphs.verifying import arguments, edit_json, found, verify
from tests.graphs.verifying import run as run_here
from tests.graphs.writing import Dataset
from tests.support.cli import refusal, report, run
from tests.support.places import real, sources

SETS = {
    row["path"].split("/")[0]: row["expected facts"]
    for row in sources("dgl")
    if row["path"].endswith("/partitions/")
}


@pytest.mark.parametrize(("name", "facts"), SETS.items(), ids=list(SETS))
def test_real_sets(name, facts):
    config = re.search(r"config (\S+);", facts)[1]
    stored = re.search(r"; (c[osrc+]+)( only)?;", facts)[1].split("+")
    parts = re.search(r"inner/all nodes ([^;]+)", facts)[1].count("/")
    command = arguments(real(f"dgl/{name}"), config)
    result = run_here(*command, "--formats", ",".join(stored))
    assert facts.startswith("valid")
    assert (result["findings"], result["records"], result["unit"]) == ([], parts, "partition")
    assert found(run_here(*command, "--formats", "coo,csr,csc")) == {
        f"missing-format {form}": parts for form in {"coo", "csr", "csc"} - set(stored)
    }


def test_only_the_original_reveals_swapped_real_features(tmp_path):
    root = shutil.copytree(real("dgl/homo_numpy"), tmp_path / "copy", copy_function=shutil.copyfile)
    first, second = (root / f"partitions/part{n}/node_feat.dgl" for n in (0, 1))
    data = first.read_bytes()
    first.write_bytes(second.read_bytes())
    second.write_bytes(data)
    command = arguments(root, "homo_numpy.json")
    alone = run_here(*command[:3])
    assert alone["verdict"] == "PASS"
    assert "--original" in alone["notes"][0]
    assert found(run_here(*command))["feature-mismatch _N/feat"] == 24


def test_every_runner_gives_one_exact_report_over_many_blocks(tmp_path):
    edges = {"item:bought_by:user": 500, "user:follows:user": 150_000}
    data = Dataset({"item": 100, "user": 20_000}, edges, formats=("coo", "csc"), width=64)
    data.edges["user:follows:user"][::1000, 0] ^= 1
    data.data["node"]["user"]["feat"][::100, 63] = 2
    data.assignments["item"][:30] ^= 1
    data.parts[0].files["orig_eids"]["item:bought_by:user"][0] = 500
    command = arguments(data.write(tmp_path, "parquet"))
    result = report(*command, "--jobs", 1)
    assert found(result) == {
        "edge-mismatch user:follows:user": 150,
        "feature-mismatch user/feat": 200,
        "not-owned-once item:bought_by:user": 2,
        "wrong-partition item": 30,
    }
    first_rows = np.flatnonzero(data.parts[0].files["orig_nids"]["user"] % 100 == 0)[:10]
    assert [s["record"] for s in result["findings"][1]["samples"]] == first_rows.tolist()
    assert report(*command, "--jobs", 4) == result
    assert report(*command, "--runner", "DirectRunner") == result


def test_reports_are_written_without_torch_dgl_or_beam(tmp_path):
    command = [*arguments(Dataset().write(tmp_path)), "--html", "r.html", "--junit", "r.xml"]
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "recordgate", *command],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert result.stdout.startswith("PASS: 2 partitions in 31 files")
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert imported & {"numpy", "torch", "dgl", "apache_beam", "tensorflow"} == {"numpy"}
    assert all("PASS" in (tmp_path / name).read_text() for name in ("r.html", "r.xml"))


def test_a_terminal_shows_a_features_name_as_text(tmp_path):
    data = Dataset()
    data.parts[0].files["node_feat"]["\x1b[2J/x"] = np.zeros(1)
    output = run(*arguments(data.write(tmp_path))).stdout
    assert "\\x1b[2J/x" in output
    assert "\x1b" not in output


CONFIG = "partitions/g.json"
MISUSE = {
    "absent": (["nothing.json"], "no such file"),
    "folder": (["partitions"], "name the partitions' JSON"),
    "URL": (["gs://bucket/g.json"], "local files only"),
    "URL of the original": ([CONFIG, "--original", "s3://bucket/g"], "local files only"),
    "URL of assignments": ([CONFIG, "--assignments", "s3://bucket/g"], "local files only"),
    "original as config": (["original/metadata.json"], "give it to --original"),
    "config as original": ([CONFIG, "--original", CONFIG], "describes partitions"),
    "no original": ([CONFIG, "--original", "assignments"], "metadata.json: there is no such"),
    "no assignments": ([CONFIG, "--assignments", "nothing"], "takes a folder"),
    "format": ([CONFIG, "--formats", "coo,ell"], '"ell"'),
    "overwrite": ([CONFIG, "--json", "partitions/part0/graph.dgl"], "is not a report"),
}


@pytest.mark.parametrize(("args", "message"), MISUSE.values(), ids=list(MISUSE))
def test_misuse_is_refused(tmp_path, args, message):
    assert message in refusal("graph", "verify", *args, cwd=Dataset().write(tmp_path))


def test_a_url_inside_the_metadata_is_refused(tmp_path):
    config = Dataset().write(tmp_path) / CONFIG
    edit_json(config, lambda document: document["part-0"].update(part_graph="s3://bucket/g.dgl"))
    assert "local files only" in refusal("graph", "verify", config)


def places(value):
    for key in range(len(value)) if isinstance(value, list) else value:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@pytest.mark.parametrize("name", [CONFIG, "original/metadata.json"])
def test_any_json_value_of_another_kind_is_a_finding(tmp_path, name):
    path = Dataset({"_N": 4}, {"_N:_E:_N": 5}).write(tmp_path, "csv") / name
    sound = path.read_text()
    for index in range(len(list(places(json.loads(sound))))):
        for wrong in (None, [[]], -1):
            document = json.loads(sound)
            container, key = list(places(document))[index]
            container[key] = wrong
            path.write_text(json.dumps(document))
            # The original's name is not used.
            harmless = key == "graph_name" and name != CONFIG
            assert (verify(tmp_path, "--jobs", 1)["verdict"] == "PASS") == harmless, (key, wrong)
