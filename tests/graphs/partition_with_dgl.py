"""Runs under DGL's Python: `partition FOLDER CASES_JSON`, or `load CONFIG`."""

import json
import sys
from pathlib import Path

import dgl
import numpy as np
import torch
from dgl.data.utils import save_tensors

from tests.graphs.writing import write_assignments, write_original

HETERO = [("item", "bought_by", "user"), ("user", "buys", "item"), ("user", "follows", "user")]


def random_graph(random, hetero):
    etypes = HETERO if hetero else [("_N", "_E", "_N")]
    nodes = {name: int(random.integers(150, 300)) for name in sorted({t[0] for t in etypes})}
    edges = {}
    for etype in etypes:
        size = random.integers(600, 1200)
        edges[etype] = tuple(torch.tensor(random.integers(nodes[t], size=size)) for t in etype[::2])
    graph = dgl.heterograph(edges, nodes)
    for name, size in nodes.items():
        data = graph.nodes[name].data
        data["feat"] = torch.tensor(random.random((size, 2, 3), np.float32))
        data["feat"][::7, 0, 0] = torch.nan
        data["half"] = torch.tensor(random.random(size).astype(np.float16))
        data["brain"] = torch.tensor(random.random(size, np.float32)).bfloat16()
        data["label"] = torch.tensor(random.integers(1 << 62, size=size))
        data["mask"] = torch.tensor(random.random(size) < 0.5)
    for etype in etypes:
        graph.edges[etype].data["weight"] = torch.tensor(random.random(graph.num_edges(etype)))
    return graph


def in_numpy(data):
    return {k: (v.float() if v.dtype == torch.bfloat16 else v).numpy() for k, v in data.items()}


def partition(root, seed, hetero, **options):
    dgl.seed(seed)
    graph = random_graph(np.random.default_rng(seed), hetero)
    etypes = {":".join(etype): etype for etype in graph.canonical_etypes}
    metadata = {
        "node_type": graph.ntypes,
        "num_nodes_per_type": [graph.num_nodes(t) for t in graph.ntypes],
        "edge_type": list(etypes),
        "num_edges_per_type": [graph.num_edges(t) for t in etypes.values()],
    }
    edges = {name: torch.stack(graph.edges(etype=t), 1).numpy() for name, t in etypes.items()}
    data = {
        "node": {t: in_numpy(graph.nodes[t].data) for t in graph.ntypes},
        "edge": {name: in_numpy(graph.edges[t].data) for name, t in etypes.items()},
    }
    root.mkdir()
    write_original(root, metadata, edges, data, "numpy", "numpy")

    out = root / "partitions"
    nids, eids = dgl.distributed.partition_graph(
        graph, "g", out_path=str(out), return_mapping=True, **options
    )
    # The rest of the recipe in docs/formats/graphs.md, as it is printed.
    page = Path(__file__).parents[2] / "docs/formats/graphs.md"
    recipe = page.read_text().split("return_mapping=True)\n")[1].split("```")[0]
    names = {"json": json, "Path": Path, "save_tensors": save_tensors}
    names |= {"graph": graph, "out": out, "nids": nids, "eids": eids}
    exec(recipe, names)
    nids, config = names["nids"], names["config"]

    book = dgl.distributed.load_partition_book(str(out / "g.json"), 0)[0]
    owners = {t: book.nid2partid(ids.argsort(), t).numpy() for t, ids in nids.items()}
    write_assignments(root, owners, config["num_parts"])


def load(config):
    loaded = []
    for part in range(json.loads(Path(config).read_text())["num_parts"]):
        graph, node_features, *_ = dgl.distributed.load_partition(config, part)
        ends = [end.tolist() for end in graph.edges()]
        loaded.append([*ends, node_features["user/feat"].tolist()])
    print(json.dumps(loaded))


if __name__ == "__main__":
    if sys.argv[1] == "load":
        load(sys.argv[2])
    else:
        for seed, (name, options) in enumerate(json.loads(sys.argv[3]).items()):
            partition(Path(sys.argv[2], name), seed, **options)
