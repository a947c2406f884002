"""The files that count the samples in tars: those of wids, timm, img2dataset and OpenCLIP."""

import json
import os
import re
from collections import defaultdict
from typing import Any

from recordgate.datasets.manifests.editing import edited_json, restate
from recordgate.datasets.manifests.statement import (
    Copy,
    Fault,
    Folder,
    Listed,
    Statement,
    Total,
    is_tar,
    listed,
)

_MOST_SHARDS = 1 << 20


def sizes_json(folder: Folder, name: str) -> Statement | None:
    if not folder.has_tars:
        return None
    sizes = json.loads(text := folder.text(name))

    def rewrite(copy: Copy) -> str | None:
        kept = {name: type(n)(copy[name].records) for name, n in sizes.items() if name in copy}
        return edited_json(text, kept) if kept else None

    return Statement(
        listed(*(Listed(n, "", int(size)) for n, size in sizes.items())), rewrite=rewrite
    )


def length_file(folder: Folder, name: str) -> Statement | None:
    if not folder.has_tars:
        return None
    beside = frozenset(name for name in folder.names if "/" not in name and is_tar(name))
    total = Total("the folder", beside, None, int(text := folder.text(name)))

    def rewrite(copy: Copy) -> str:
        return text.replace(text.strip(), str(sum(copy[n].records for n in beside if n in copy)))

    return Statement(totals=(total,), rewrite=rewrite)


def wids_index(folder: Folder, name: str) -> Statement | None:
    if not folder.has_tars or '"shardlist"' not in (text := folder.text(name)):
        return None
    index = json.loads(text)
    names = _local_names([shard["url"] for shard in index["shardlist"]], folder)
    shards = dict(zip(names, index["shardlist"], strict=True))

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

    own = (Listed(n, "", int(s["nsamples"]), str(s.get("md5sum") or "")) for n, s in shards.items())
    return Statement(listed(*own), rewrite=rewrite)


def _local_names(urls: list[str], folder: Folder) -> list[str]:
    """An absolute path or a URL stands for the longest of its endings that is a file here."""
    names, roots = {}, set()
    for url in (url for url in urls if "://" in url or url.startswith("/")):
        endings = (url[slash.end() :] for slash in re.finditer("/", url))
        names[url] = next((ending for ending in endings if ending in folder.names), "")
        roots |= {url.removesuffix(names[url])} if names[url] else set()
    for url in (url for url, name in names.items() if not name):  # It is missing.
        root = max(filter(url.startswith, roots), default=url.removesuffix(os.path.basename(url)))
        names[url] = url.removeprefix(root)
    return [names.get(url, url) for url in urls]


def timm_info(folder: Folder, name: str) -> Statement | None:
    if not folder.has_tars or '"filenames"' not in (text := folder.text(name)):
        return None
    shards: dict[str, Listed] = {}
    totals = []
    for split, said in json.loads(text)["splits"].items():
        names = _filenames(said)
        lengths: list[Any] = [*map(int, said.get("shard_lengths") or ())]
        lengths = lengths or [None] * len(names)
        if len(lengths) != len(names):
            raise ValueError(f'its split "{split}" has other numbers of files and of lengths')
        shards |= listed(*(Listed(n, split, size) for n, size in zip(names, lengths, strict=True)))
        # Where the lengths add up to the total, each shard's own count says all.
        if said.get("num_samples") and int(said["num_samples"]) != sum(filter(None, lengths)):
            records = int(said["num_samples"])
            totals.append(Total(f'the split "{split}"', frozenset(names), split, records))

    def rewrite(copy: Copy) -> str:
        info = json.loads(text)
        for said in info["splits"].values():
            if all(name in copy for name in _filenames(said)):
                lengths = [copy[name].records for name in _filenames(said)]
                restate(said, "num_samples", sum(lengths))
                said.update({"shard_lengths": lengths} if said.get("shard_lengths") else {})
        return edited_json(text, info)

    return Statement(shards, tuple(totals), rewrite=rewrite)


def _filenames(split: Any) -> list[str]:
    """A list, or one text such as train-{0000..0127}.tar."""
    if not isinstance(names := split["filenames"], str):
        return [*map(os.path.normpath, names)]
    if not (braced := re.fullmatch(r"(.*)\{(\d+)\.\.(\d+)\}(.*)", names)):
        return [names]
    start, first, last, end = braced.groups()
    if int(last) - int(first) >= _MOST_SHARDS:
        raise ValueError(f"it lists more than {_MOST_SHARDS:,} shards, the limit")
    return [f"{start}{n:0{len(first)}}{end}" for n in range(int(first), int(last) + 1)]


def img2dataset_stats(folder: Folder, name: str) -> Statement | None:
    """One shard's statistics, which are written last. A Parquet file beside a tar is its log."""
    if '"successes"' not in (text := folder.text(name)):
        return None
    stats, stem = json.loads(text), name.removesuffix("_stats.json")
    numbered = folder.memo(_numbered)
    ending = next((e for e in ("tar", "tfrecord", "parquet") if numbered[e]), None)
    if ending is None or folder.format not in (None, {"tar": "webdataset"}.get(ending, ending)):
        return None
    shard, key = f"{stem}.{ending}", "count" if ending == "parquet" else "successes"
    detail = "it has no statistics, which img2dataset writes last, so it is unfinished"
    unfinished = numbered[ending] - numbered["stats"] if stem == folder.memo(_first) else ()
    faults = (Fault("missing-shard", f"{own}.{ending}", detail) for own in sorted(unfinished))

    def rewrite(copy: Copy) -> str | None:
        if shard not in copy:
            return None
        return edited_json(text, stats | {key: copy[shard].records})

    return Statement(
        listed(Listed(shard, "", int(stats[key]))),
        is_one_of_many=True,
        others=frozenset(f"{own}.parquet" for own in (stem, *unfinished) if ending != "parquet"),
        faults=tuple(fault for fault in faults if folder.is_wanted(fault.name)),
        rewrite=rewrite,
    )


def _numbered(folder: Folder) -> dict[str, set[str]]:
    stems = defaultdict(set)
    for name in folder.names:
        if found := re.fullmatch(r"(\d+)(?:\.(\w+)|_stats\.json)", name):
            stems[found[2] or "stats"].add(found[1])
    return stems


def _first(folder: Folder) -> str:
    return min(folder.memo(_numbered)["stats"])


READERS = {
    r"sizes\.json$": sizes_json,
    r"__len__$": length_file,
    r"[^/]*(?:index|wids)[^/]*\.json$": wids_index,
    r"_?info\.json$": timm_info,
    r"\d+_stats\.json$": img2dataset_stats,
}
