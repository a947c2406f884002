"""Each check, with its fault planted in an otherwise sound graph."""

import shutil

import numpy as np
import pytest

from tests.graphs.verifying import edit_json, found, verify, verify_alone
from tests.graphs.writing import Dataset

BOUGHT, FOLLOWS = "item:bought_by:user", "user:follows:user"
ALL = ("coo", "csr", "csc")


def put(container, key, value):
    container[key] = value


def change(container, key, function):
    container[key] = function(container[key])


def swap(values, a=0, b=1):
    values[[a, b]] = values[[b, a]]


def feats(data, part=1):
    return data.parts[part].files["node_feat"]


def nids(data, part=1):
    return data.parts[part].files["orig_nids"]


def rewire(data, end, row, node):
    part = data.parts[1]
    getattr(part, end)[row] = node(getattr(part, end)[row])
    part.store(*ALL)


def another_item(row):
    return (row + 1) % 6  # A partition's first 6 node rows are its own items.


def uncopied(data):
    """The row of an edge from an own item, which no other partition holds as a halo."""
    return np.argmax(data.parts[1].src < 6)


def stored(data, name):
    return data.parts[1].formats[name]


def copy_last_edge(data):
    for values in (data.parts[1].src, data.parts[1].dst, *data.parts[1].edata.values()):
        values[-2] = values[-1]
    data.parts[1].store(*ALL)


# Partition 1 owns the nodes 15 to 20 (items) and 21 to 29 (users), in its first 15 rows.
SEEN_ALONE = {
    # The metadata
    "no part": (lambda d: d.config.pop("part-1"), {"bad-metadata": 1}),
    "a part too many": (lambda d: put(d.config, "part-2", {}), {"bad-metadata": 1}),
    "no path": (lambda d: d.config["part-1"].pop("edge_feats"), {"bad-metadata": 1}),
    "NUL in a path": (lambda d: put(d.config["part-1"], "part_graph", "a\0"), {"bad-metadata": 1}),
    "no name": (lambda d: d.config.pop("graph_name"), {"bad-metadata": 1}),
    "gap": (lambda d: put(d.config["node_map"]["item"], 1, [16, 21]), {"bad-metadata": 1}),
    "overlap": (lambda d: put(d.config["node_map"]["item"], 1, [14, 21]), {"bad-metadata": 1}),
    "backwards": (lambda d: put(d.config["node_map"]["user"], 1, [21, 20]), {"bad-metadata": 1}),
    "huge range": (
        lambda d: put(d.config["node_map"]["user"], 1, [21, 10**30]),
        {"bad-metadata": 1},
    ),
    "huge range in limits": (
        lambda d: put(d.config["node_map"]["user"], 1, [21, 10**12]),
        {
            "bad-metadata": 1,
            "count-mismatch user": 2,
            "count-mismatch user/feat": 1,
            "count-mismatch user/label": 1,
        },
    ),
    "num_nodes": (lambda d: put(d.config, "num_nodes", 31), {"bad-metadata": 1}),
    "num_edges": (lambda d: put(d.config, "num_edges", "80"), {"bad-metadata": 1}),
    "num_parts": (lambda d: put(d.config, "num_parts", 10**12), {"bad-metadata": 1}),
    "type ids": (lambda d: put(d.config["ntypes"], "user", 0), {"bad-metadata": 1}),
    "bare etype": (
        lambda d: [
            put(d.config[k], "follows", d.config[k].pop(FOLLOWS)) for k in ("etypes", "edge_map")
        ],
        {"bad-metadata": 1},
    ),
    "shared features": (
        lambda d: put(d.config["part-1"], "node_feats", "part0/node_feat.dgl"),
        {"bad-metadata": 1},
    ),
    "GraphBolt": (
        lambda d: put(
            d.config["part-1"], "part_graph_graphbolt", d.config["part-1"].pop("part_graph")
        ),
        {"unsupported-format": 1},
    ),
    # Reserved fields
    "no _ID": (lambda d: d.parts[1].edata.pop("_ID"), {"missing-feature edata/_ID": 1}),
    "no _TYPE": (lambda d: d.parts[1].ndata.pop("_TYPE"), {"missing-feature ndata/_TYPE": 1}),
    "no inner": (
        lambda d: d.parts[1].ndata.pop("inner_node"),
        {"missing-feature ndata/inner_node": 1},
    ),
    "int32 _ID": (
        lambda d: change(d.parts[1].ndata, "_ID", np.int32),
        {"wrong-dtype ndata/_ID": 1},
    ),
    "int16 _TYPE": (
        lambda d: change(d.parts[1].ndata, "_TYPE", np.int16),
        {"wrong-dtype ndata/_TYPE": 1},
    ),
    "int64 inner": (
        lambda d: change(d.parts[1].edata, "inner_edge", np.int64),
        {"wrong-dtype edata/inner_edge": 1},
    ),
    "short field": (
        lambda d: change(d.parts[1].edata, "_ID", lambda a: a[1:]),
        {"count-mismatch edata/_ID": 1},
    ),
    "column field": (
        lambda d: change(d.parts[1].edata, "_ID", lambda a: a[:, None]),
        {"wrong-shape edata/_ID": 1},
    ),
    # Ids
    "inner made halo": (
        lambda d: put(d.parts[1].ndata["inner_node"], 0, 0),
        {"count-mismatch item": 1, "wrong-partition item": 1},
    ),
    "halo made inner": (
        lambda d: put(d.parts[1].edata["inner_edge"], -1, 1),
        {f"count-mismatch {FOLLOWS}": 1, f"wrong-partition {FOLLOWS}": 1},
    ),
    "inner is 2": (
        lambda d: put(d.parts[1].ndata["inner_node"], -1, 2),
        {"wrong-partition user": 1},
    ),
    "another's id": (lambda d: put(d.parts[1].ndata["_ID"], 0, 0), {"wrong-partition item": 1}),
    "id past the end": (
        lambda d: put(d.parts[0].ndata["_ID"], -1, 30),
        {"wrong-partition user": 1},
    ),
    "ids out of order": (lambda d: swap(d.parts[1].ndata["_ID"]), {"wrong-partition item": 2}),
    "types swapped": (
        lambda d: swap(d.parts[1].ndata["_TYPE"], 0, 6),
        {"wrong-partition item": 1, "wrong-partition user": 1},
    ),
    "unknown type": (lambda d: put(d.parts[1].ndata["_TYPE"], -1, -5), {"wrong-partition user": 1}),
    "part_id": (lambda d: put(d.parts[1].ndata["part_id"], -1, 1), {"wrong-partition user": 1}),
    "halo twice": (copy_last_edge, {"bad-graph": 1}),
    # Edges
    "index too large": (lambda d: put(stored(d, "coo").minor, 3, 99), {"bad-graph": 1}),
    "index negative": (lambda d: put(stored(d, "csc").minor, 3, -1), {"bad-graph": 1}),
    "formats disagree": (lambda d: swap(stored(d, "csr").numbers, 0, -1), {"bad-graph": 1}),
    "indptr falls": (lambda d: put(stored(d, "csr").major, 1, 50), {"bad-graph": 1}),
    "edge number too large": (lambda d: put(stored(d, "csr").numbers, 0, 999), {"bad-graph": 1}),
    "edge number twice": (
        lambda d: (d.parts[1].store("csr"), put(stored(d, "csr").numbers, slice(2), 0)),
        {"bad-graph": 1},
    ),
    "matrix size": (lambda d: setattr(stored(d, "csc"), "size", 99), {"bad-graph": 1}),
    "float indices": (
        lambda d: change(vars(stored(d, "coo")), "minor", np.float64),
        {"bad-graph": 1},
    ),
    "short indices": (
        lambda d: change(vars(stored(d, "coo")), "major", lambda a: a[1:]),
        {"bad-graph": 1},
    ),
    "coo not sorted": (lambda d: setattr(stored(d, "coo"), "flags", b"\1\0"), {"bad-graph": 1}),
    "csr not sorted": (lambda d: setattr(stored(d, "csr"), "flags", b"\1"), {"bad-graph": 1}),
    "source of another type": (
        lambda d: rewire(d, "src", uncopied(d), lambda _: 6),
        {f"edge-mismatch {BOUGHT}": 1},
    ),
    "destination is a halo": (
        lambda d: rewire(d, "dst", uncopied(d), lambda _: d.parts[1].size - 1),
        {f"wrong-partition {BOUGHT}": 1},
    ),
    "halo edge differs": (
        lambda d: rewire(d, "src", d.parts[1].edata["inner_edge"].argmin(), another_item),
        {f"edge-mismatch {BOUGHT}": 1},
    ),
    # Features
    "a row short": (
        lambda d: change(feats(d), "user/feat", lambda a: a[1:]),
        {"count-mismatch user/feat": 1},
    ),
    "scalar": (
        lambda d: [put(feats(d, n), "user/label", np.array(1)) for n in (0, 1)],
        {"wrong-shape user/label": 2},
    ),
    "absent in one": (lambda d: feats(d).pop("user/feat"), {"missing-feature user/feat": 1}),
    "dtype in one": (
        lambda d: change(feats(d), "user/feat", np.float64),
        {"wrong-dtype user/feat": 1},
    ),
    "width in one": (
        lambda d: change(feats(d), "user/feat", lambda a: a[:, 1:]),
        {"wrong-shape user/feat": 1},
    ),
    "of no type": (
        lambda d: put(feats(d), "shop/x", np.zeros(3)),
        {"unexpected-feature shop/x": 1},
    ),
    # Original ids
    "owned twice": (
        lambda d: put(nids(d)["user"], 0, nids(d, 0)["user"][0]),
        {"not-owned-once user": 2},
    ),
    "edge owned twice": (
        lambda d: change(d.parts[1].files["orig_eids"], FOLLOWS, lambda a: np.append(a[1], a[1:])),
        {f"not-owned-once {FOLLOWS}": 2},
    ),
    "unknown original": (lambda d: put(nids(d)["user"], 0, -3), {"not-owned-once user": 2}),
    "few originals": (
        lambda d: change(nids(d), "user", lambda a: a[1:]),
        {"count-mismatch user": 1},
    ),
    "float originals": (lambda d: change(nids(d), "user", np.float32), {"wrong-dtype user": 1}),
    "no originals of a type": (lambda d: nids(d).pop("user"), {"missing-feature user": 1}),
    "no originals in one": (
        lambda d: d.parts[1].files.pop("orig_eids"),
        {"missing-file original edge ids": 1},
    ),
}

SEEN_BY_COMPARING = {
    "rows swapped": (lambda d: swap(feats(d)["user/feat"]), {"feature-mismatch user/feat": 2}),
    "one bit": (
        lambda d: change(feats(d)["item/feat"].view(np.int32), (5, 2), lambda n: n ^ 1),
        {"feature-mismatch item/feat": 1},
    ),
    "a NaN": (
        lambda d: put(feats(d)["item/feat"], (0, 0), np.nan),
        {"feature-mismatch item/feat": 1},
    ),
    "edge feature": (
        lambda d: put(d.parts[0].files["edge_feat"][f"{FOLLOWS}/weight"], -1, 2),
        {f"feature-mismatch {FOLLOWS}/weight": 1},
    ),
    "edge": (
        lambda d: change(d.edges[BOUGHT], (7, 0), lambda n: n ^ 1),
        {f"edge-mismatch {BOUGHT}": 1},
    ),
    "edges reversed": (
        lambda d: change(d.edges[FOLLOWS], slice(3), np.fliplr),
        {f"edge-mismatch {FOLLOWS}": 3},
    ),
    "lost everywhere": (
        lambda d: [feats(d, n).pop("user/feat") for n in (0, 1)],
        {"missing-feature user/feat": 2},
    ),
    "not in the original": (
        lambda d: d.data["node"]["user"].pop("feat"),
        {"unexpected-feature user/feat": 2},
    ),
    "original is wider": (
        lambda d: put(d.data["node"]["user"], "feat", np.zeros((18, 4))),
        {"wrong-shape user/feat": 1},
    ),
    "original is a row short": (
        lambda d: change(d.data["node"]["user"], "feat", lambda a: a[:-1]),
        {"bad-metadata user/feat": 1},
    ),
    "original has an edge more": (
        lambda d: change(d.edges, FOLLOWS, lambda a: np.vstack([a, a[:1]])),
        {f"bad-metadata {FOLLOWS}": 1},
    ),
    "edges of three columns": (
        lambda d: change(d.edges, FOLLOWS, lambda a: a[:, [0, 1, 1]]),
        {f"wrong-shape {FOLLOWS}": 1},
    ),
    "original's count": (
        lambda d: put(d.metadata, "num_nodes_per_type", [12, 19]),
        {"bad-metadata user": 1},
    ),
    "original's chunk counts": (
        lambda d: put(d.metadata, "num_nodes_per_chunk", [[6, 6], [9, 8]]),
        {"bad-metadata": 1},
    ),
    "original lists no edges": (lambda d: put(d.metadata, "edges", {}), {"bad-metadata": 1}),
    "no original ids": (
        lambda d: [part.files.pop("orig_nids") for part in d.parts],
        {"missing-file original node ids": 2},
    ),
    "assigned elsewhere": (
        lambda d: change(d.assignments["user"], 4, lambda n: 1 - n),
        {"wrong-partition user": 1},
    ),
    "assigned to no partition": (
        lambda d: put(d.assignments["user"], 4, 2),
        {"bad-assignment user": 1},
    ),
    "assigned to -1": (lambda d: put(d.assignments["user"], 4, -1), {"bad-assignment user": 1}),
    "a line short": (
        lambda d: change(d.assignments, "user", lambda a: a[:-1]),
        {"bad-assignment user": 1},
    ),
    "a line more": (
        lambda d: change(d.assignments, "user", lambda a: np.append(a, 0)),
        {"bad-assignment user": 1},
    ),
    "no assignments of a type": (lambda d: d.assignments.pop("item"), {"missing-file item": 1}),
}


def planted(root, plant):
    data = Dataset(formats=ALL)
    plant(data)
    return data.write(root)


@pytest.mark.parametrize(("plant", "expected"), SEEN_ALONE.values(), ids=list(SEEN_ALONE))
def test_fault_shows_in_the_partitions_alone(tmp_path, plant, expected):
    assert found(verify_alone(planted(tmp_path, plant))) == expected
    assert verify(tmp_path)["verdict"] == "FAIL"


@pytest.mark.parametrize(
    ("plant", "expected"), SEEN_BY_COMPARING.values(), ids=list(SEEN_BY_COMPARING)
)
def test_fault_shows_only_by_comparing(tmp_path, plant, expected):
    assert found(verify(planted(tmp_path, plant))) == expected
    assert found(verify_alone(tmp_path)) == {}


def test_a_finding_names_the_partition_type_feature_and_id(tmp_path):
    data = Dataset()
    data.set_feature("user", "age", np.arange(36, dtype=np.float32).reshape(18, 2))
    feats(data)["user/age"][4, 1] = 0.1
    node = nids(data)["user"][4]
    (finding,) = verify(data.write(tmp_path))["findings"]
    assert finding["feature"] == "user/age"
    assert finding["samples"] == [
        {
            "file": "part1/node_feat.dgl",
            "record": 4,
            "offset": None,
            "id": str(node),
            "detail": f"partition 1: element 1 is 0.1, but {2 * node + 1}.0 in the original node",
        }
    ]


@pytest.mark.parametrize(
    ("file", "key", "said"),
    [
        ("edge_feat", "follows/w", f'its full name is "{FOLLOWS}"'),
        ("edge_feat", "('user', 'follows', 'user')/w", f'its full name is "{FOLLOWS}"'),
        ("orig_eids", "bought_by", f'its full name is "{BOUGHT}"'),
        ("node_feat", "shop/x", 'there are "item", "user"'),
    ],
)
def test_an_unknown_type_is_given_with_the_types_that_there_are(tmp_path, file, key, said):
    planted(tmp_path, lambda d: put(d.parts[1].files[file], key, np.zeros(3)))
    [finding] = verify_alone(tmp_path)["findings"]
    assert finding["samples"][0]["detail"].endswith(said) and "Key each" in finding["hint"]


def test_one_partitions_graph_in_anothers_folder(tmp_path):
    folder = Dataset().write(tmp_path) / "partitions"
    shutil.copy(folder / "part0/graph.dgl", folder / "part1")
    assert {"wrong-partition item", "wrong-partition user"} <= found(verify_alone(tmp_path)).keys()


def test_a_damaged_partition_does_not_hide_a_fault_in_another(tmp_path):
    planted(tmp_path, lambda d: swap(feats(d)["user/feat"]))
    shutil.rmtree(tmp_path / "partitions/part0")
    errors = found(verify(tmp_path))
    assert (errors["missing-file"], errors["feature-mismatch user/feat"]) == (3, 2)


@pytest.mark.parametrize(
    ("flags", "errors", "warnings"),
    [
        ([], {}, {"missing-format coo": 2}),
        (["--formats", "csc"], {}, {}),
        (["--formats", "COO, csc,csr"], {"missing-format coo": 2, "missing-format csr": 2}, {}),
    ],
)
def test_formats(tmp_path, flags, errors, warnings):
    report = verify(Dataset(formats=["csc"]).write(tmp_path), *flags)
    assert (found(report), found(report, "warning")) == (errors, warnings)


def test_graphbolt_beside_a_graph_is_not_checked(tmp_path):
    planted(tmp_path, lambda d: put(d.config["part-1"], "part_graph_graphbolt", "graph.pt"))
    report = verify(tmp_path)
    assert (found(report), found(report, "warning")) == ({}, {"not-checked": 1})


@pytest.mark.parametrize("wrong", [{"num_parts": 3}, {"version": "2"}])
def test_assignments_of_another_run(tmp_path, wrong):
    meta = Dataset().write(tmp_path) / "assignments/partition_meta.json"
    edit_json(meta, lambda document: document.update(wrong))
    assert found(verify(tmp_path)) == {"bad-assignment": 1}


def test_an_old_homogeneous_set_passes(tmp_path):
    data = Dataset({"_N": 20}, {"_N:_E:_N": 50})
    for noun in ("node", "edge"):
        (ranges,) = data.config[f"{noun}_map"].values()
        data.config[f"{noun}_map"] = [end for _, end in ranges]
        del data.config[f"{noun[0]}types"]
        for part in data.parts:
            arrays = part.files[f"{noun}_feat"]
            part.files[f"{noun}_feat"] = {key.split("/")[1]: a for key, a in arrays.items()}
            del getattr(part, f"{noun[0]}data")["_TYPE"]
    assert verify(data.write(tmp_path))["findings"] == []


def test_empty_types_and_partitions_pass_with_a_note(tmp_path):
    report = verify(Dataset({"item": 1, "user": 2}, {BOUGHT: 3, FOLLOWS: 0}, 3).write(tmp_path))
    assert report["findings"] == []
    assert "no item node is owned by partition 1, 2" in report["notes"]
