"""The files that give the number of samples in tars: sizes.json, __len__ and a wids index."""

import json
import os
from collections.abc import Collection

from recordgate.datasets.manifests.editing import edited_json
from recordgate.datasets.manifests.statement import Copy, Statement, Total
from recordgate.datasets.manifests.tfds import Listed, restate


def sizes_json(text: str, names: Collection[str]) -> Statement:
    sizes = json.loads(text)

    def rewrite(copy: Copy) -> str | None:
        kept = {name: type(n)(copy[name].records) for name, n in sizes.items() if name in copy}
        return edited_json(text, kept) if kept else None

    return Statement(tuple(Listed(name, "", int(n)) for name, n in sizes.items()), (), rewrite)


def length_file(text: str, names: Collection[str]) -> Statement:
    beside = frozenset(name for name in names if "/" not in name)
    total = Total("the folder", beside, None, int(text))

    def rewrite(copy: Copy) -> str:
        return text.replace(text.strip(), str(sum(copy[n].records for n in beside if n in copy)))

    return Statement((), (total,), rewrite)


def wids_index(text: str, names: Collection[str]) -> Statement | None:
    if '"shardlist"' not in text:
        return None
    index = json.loads(text)
    shards = {}
    for shard in index["shardlist"]:
        shards[os.path.basename(url) if "://" in (url := shard["url"]) else url] = shard

    def rewrite(copy: Copy) -> str | None:
        from recordgate.datasets.manifests.checksums import digest

        kept = []
        for name, shard in shards.items():
            if copied := copy.get(os.path.normpath(name)):
                kept.append(shard := shard | {"url": name})  # A URL would lead to the source.
                restate(shard, "nsamples", copied.records)
                restate(shard, "filesize", copied.size)
                if copied.is_rewritten and "md5sum" in shard:
                    shard["md5sum"] = digest(copied.path, "md5")
        document = {key: value for key, value in index.items() if key != "base"}
        return edited_json(text, document | {"shardlist": kept}) if kept else None

    listed = (
        Listed(os.path.normpath(n), "", int(shard["nsamples"])) for n, shard in shards.items()
    )
    return Statement(tuple(listed), (), rewrite)
