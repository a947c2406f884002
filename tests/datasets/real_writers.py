"""Writes and reads datasets with the real libraries. It runs in the environment `writers`.

`write FOLDER` makes a dataset in each layout. `read FOLDER` prints what the libraries find there.
"""

import json
import sys
from pathlib import Path

import datasets
import deltalake
import pyarrow as pa
import webdataset
from huggingface_hub import DatasetCard, DatasetCardData
from PIL import Image

FEATURES = datasets.Features(
    text=datasets.Value("string"),
    label=datasets.ClassLabel(names=["no", "yes"]),
    point=datasets.List(datasets.Value("float32"), length=2),
    spans=datasets.List({"start": datasets.Value("int32"), "tag": datasets.Value("string")}),
)
RICH = datasets.Features(FEATURES, image=datasets.Image(), grid=datasets.Array2D((2, 2), "int8"))
made = iter(range(1 << 20))


def rows(count, features=FEATURES):
    """The last one has no label."""
    records = [
        {
            "text": f"text {n}",
            "label": n % 2,
            "point": [n, 0.5],
            "spans": [{"start": n, "tag": None}],
        }
        | {"image": Image.new("L", (4, 4), n % 256), "grid": [[1, 2], [3, 4]]}
        for _, n in zip(range(count), made, strict=False)
    ]
    data = datasets.Dataset.from_list([{k: r[k] for k in features} for r in records], features)
    table = data.data.table
    at = table.schema.get_field_index("label")
    labels = pa.array([*table["label"].to_pylist()[:-1], -1])
    return datasets.Dataset(table.set_column(at, "label", labels), data.info)


def with_card(folder, configs, features=FEATURES):
    """As `push_to_hub` lays it out. A config has its files by split, and any `data_files`."""
    card, infos = DatasetCardData(), datasets.info.DatasetInfosDict()
    listed = datasets.utils.metadata.MetadataConfigs()
    for config, (files, said) in configs.items():
        splits = datasets.SplitDict()
        for split, names in files.items():
            for name in names:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                data, path = rows(25, features), str(folder / name)
                if ".json" in name:
                    data.to_json(path, compression="gzip" if name.endswith(".gz") else None)
                else:
                    data.to_parquet(path)
            splits.add(datasets.SplitInfo(split, 1000, 25 * len(names)))
        infos[config] = datasets.DatasetInfo(features=features, splits=splits, config_name=config)
        listed |= {config: said} if said else {}
    infos.to_dataset_card_data(card)
    listed.to_dataset_card_data(card)
    (folder / "README.md").write_text(str(DatasetCard(f"---\n{card}\n---\n")))


def pushed(folder, *splits):
    files = {s: [f"{folder}/{s}-0000{n}-of-00002.parquet" for n in range(2)] for s in splits}
    return files, {"data_files": [{"split": s, "path": f"{folder}/{s}-*"} for s in splits]}


def write(root):
    with_card(root / "hub-pushed", {"default": pushed("data", "train", "test_ood")}, RICH)
    with_card(
        root / "hub-configs", {"en": pushed("en", "train", "test"), "fr": pushed("fr", "train")}
    )
    for name, files in {
        "sharded": pushed("data", "train", "eval")[0],
        "folders": {"train": ["a/training/x.parquet"], "validation": ["a/my-dev/test.parquet"]},
        "names": {"train": ["train1.jsonl", "x_train.jsonl"], "test": ["a.eval.jsonl"]},
        "plain": {"train": ["a.jsonl.gz", "more/b.jsonl.gz"]},
        "json": {"train": ["train.json"], "validation": ["val.json"]},
    }.items():
        with_card(root / f"hub-{name}", {"default": (files, None)})
    rows(3).to_parquet(str(root / "hub-folders/left-out.parquet"))
    inside = {"train": ["v1/train.parquet"], "test": ["v1/test.parquet"]}
    deep = {"train": ["v2/a/b/0.parquet", "v2/1.parquet"]}, {"data_files": "v2/**/*.parquet"}
    with_card(root / "hub-dirs", {"one": (inside, {"data_dir": "v1"}), "two": deep})

    rows(60, RICH).save_to_disk(root / "saved-one", num_shards=2)
    datasets.load_from_disk(root / "saved-one").map(lambda row: {"text": "x"})  # Leaves a cache.
    parts = {"train": rows(50), "holdout": rows(90).select(range(60, 90))}
    datasets.DatasetDict(parts).save_to_disk(root / "saved-dict")

    for ending in "tar", "tar.gz", "tar.bz2", "tar.xz":
        (folder := root / f"wds-{ending}").mkdir()
        for shard in range(2):
            with webdataset.TarWriter(str(folder / f"train-{shard:06}.{ending}")) as writer:
                for _, n in zip(range(25), made, strict=False):
                    picture = Image.new("RGB", (4, 4), n)
                    sample = {"__key__": f"{n}", "json": {"n": n}, "png": picture, "cls": n}
                    writer.write(sample | {"npy": pa.array([n]).to_numpy()})
                writer.write(sample | {"__key__": f"bad{n}", "json": b"{"})

    def table(count, by=None):
        """Only a partition is of text, as pyarrow 10 cannot read the text that Delta rewrites."""
        parts = ["a b", "c%"] if by else [1, 2]
        return pa.table({"n": [next(made) for _ in range(count)], "part": parts * (count // 2)})

    for name in "appended", "overwritten", "compacted", "partitioned":
        path, by = root / f"delta-{name}", ["part"] if name == "partitioned" else None
        for mode in "append", "append", "overwrite" if name == "overwritten" else "append":
            deltalake.write_deltalake(path, table(10, by), mode=mode, partition_by=by)
    wider = table(4).append_column("later", pa.array([0.5] * 4))
    deltalake.write_deltalake(root / "delta-appended", wider, mode="append", schema_mode="merge")
    deltalake.DeltaTable(root / "delta-partitioned").delete("n % 5 = 0")
    (compacted := deltalake.DeltaTable(root / "delta-compacted")).optimize.compact()
    compacted.create_checkpoint()
    vectors = {"delta.enableDeletionVectors": "true"}
    deltalake.write_deltalake(root / ".vectors", table(2), configuration=vectors)


def load(folder, config):
    """The number of files, and of each split's records."""
    if folder.name.startswith("delta"):
        table = deltalake.DeltaTable(folder)
        return len(table.file_uris()), {"": table.to_pyarrow_table().num_rows}
    if folder.name.startswith("wds"):
        tars = sorted(map(str, folder.glob("*.tar*")))
        return len(tars), {"train": sum(1 for _ in webdataset.WebDataset(tars, shardshuffle=False))}
    if folder.name.startswith("saved"):
        data = datasets.load_from_disk(folder)
        data = data if isinstance(data, dict) else {"": data}
        files = sum(len(split.cache_files) for split in data.values())
    else:
        cache = str(folder.parent / ".cache")
        builder = datasets.load_dataset_builder(str(folder), config, cache_dir=cache)
        builder.download_and_prepare()  # It holds the files to the card's counts.
        data, files = builder.as_dataset(), sum(map(len, builder.config.data_files.values()))
    return files, {str(name): len(split) for name, split in data.items()}


def read(root):
    for folder in sorted(root.glob("[a-z]*")):
        name, _, only = folder.name.partition("@")
        for config in [only] if only else CONFIGS.get(name, [None]):
            yield "@".join(filter(None, [name, config])), load(folder, config)


CONFIGS = {"hub-configs": ["en", "fr"], "hub-dirs": ["one", "two"]}

if __name__ == "__main__":
    datasets.disable_progress_bars()
    command, root = sys.argv[1], Path(sys.argv[2])
    if command == "write":
        write(root)
    print(json.dumps(dict(read(root))))
