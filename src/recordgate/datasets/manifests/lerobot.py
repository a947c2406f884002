"""LeRobot 2 and 3: meta/info.json, with the lists of episodes and tasks beside it."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from recordgate import storage
from recordgate.contract.model import Check, Contract, Rule
from recordgate.datasets.manifests.features import rule_for
from recordgate.datasets.manifests.statement import Fault, Folder, Listed, Statement, Total
from recordgate.formats import adapters, stream
from recordgate.limits import MAX_CONFIG_BYTES

_EPISODES_A_CHECK = 50_000  # Their table fits in one expression.
_SLOT = re.compile(r"\{(\w+)(?::0?(\d)?d)?\}")
_COLUMNS = re.compile(r"(episode|task|dataset_from|dataset_to)_index|length|.*/(chunk|file)_index")
_RECORD_AGAIN = "Record the episode again, or delete it with LeRobot's own tools."


def read_info(folder: Folder, name: str) -> Statement | None:
    """Its splits are ranges of episodes, and not files."""
    if '"codebase_version"' not in (text := folder.text(name)):
        return None
    info = json.loads(text)
    tables = frozenset(n for n in folder.names if n.endswith((".parquet", ".jsonl")))
    frames = frozenset(n for n in tables if n.startswith("data/"))
    total = Total("the dataset", frames, None, int(info["total_frames"]))
    said = Statement(totals=(total,), has_splits=True, others=tables - frames)
    if "data_path" not in info:
        return said
    episodes, tasks = _rows(folder, "episodes"), _rows(folder, "tasks")
    counts: dict[str, dict[int, int]] = defaultdict(dict)
    for episode in episodes or ():
        file = _path(info, "data_path", "data", episode)
        counts[file][int(episode["episode_index"])] = int(episode["length"])
    contract = _contract(info, episodes or [], {int(task["task_index"]) for task in tasks or ()})
    return said._replace(
        shards={file: Listed(file, "", sum(own.values())) for file, own in counts.items()},
        counts_by=("episode_index", counts),
        faults=tuple(dict.fromkeys(_faults(folder, name, info, episodes, tasks))),
        contract=lambda shards: contract,
    )


def _rows(folder: Folder, what: str) -> list[dict[str, Any]] | None:
    """The episodes or the tasks. None if they have no file."""
    if f"meta/{what}.jsonl" in folder.names:
        lines = folder.text(f"meta/{what}.jsonl").split("\n")
        try:
            return [json.loads(line) for line in lines if line.strip()]
        except json.JSONDecodeError as error:
            raise ValueError(
                f"its {what}.jsonl has a line that is not JSON: {error.msg}"
            ) from error
    names = [n for n in folder.names if re.fullmatch(rf"meta/{what}(/.*)?\.parquet", n)]
    return [row for name in names for row in _table(folder, name)] if names else None


def _table(folder: Folder, name: str) -> Iterator[dict[str, Any]]:
    from recordgate.formats.parquet.reading import ERRORS, ParquetReader  # Imports pyarrow.

    with stream.OpenFile(folder.path(name), storage.file_size(folder.path(name)) or 0) as file:
        try:
            table = ParquetReader(adapters.RandomAccess(file), 1 << 16)
            wanted = [*filter(_COLUMNS.fullmatch, table.schema.names)]
            if 64 * sum(table.group_rows) > MAX_CONFIG_BYTES or not wanted:
                raise ValueError(f"its {name} has no indexes, or over a million rows, the limit")
            for group, rows in enumerate(table.group_rows):
                yield from table.leading_rows(group, rows, wanted).to_pylist() if rows else ()
        except ERRORS as error:
            raise ValueError(f"its {name} is damaged: {error}") from error


def _path(info: Any, template: str, part: str, episode: dict[str, Any], key: str = "") -> str:
    """`part` starts the names of the episode's columns about that file, in version 3."""
    values = {name.removeprefix(f"{part}/"): value for name, value in episode.items()}
    values["episode_chunk"] = episode["episode_index"] // max(1, int(info.get("chunks_size", 1000)))
    values["video_key"] = key
    return _SLOT.sub(lambda slot: str(values[slot[1]]).zfill(int(slot[2] or 0)), info[template])


def _faults(folder: Folder, name: str, info: Any, episodes: Any, tasks: Any) -> Iterator[Fault]:
    for what, rows in ("episodes", episodes), ("tasks", tasks):
        if rows is None:
            yield Fault("missing-file", f"meta/{what}", f"{name} needs its list of {what}")
        elif len(rows) != (stated := info.get(f"total_{what}", len(rows))):
            yield Fault(
                "bad-metadata", name, f"total_{what} is {stated}, and {len(rows):,} are listed"
            )
    cameras = [key for key, said in info["features"].items() if said["dtype"] == "video"]
    for episode in episodes or ():
        first, stop = episode.get("dataset_from_index"), episode.get("dataset_to_index")
        if first is not None and stop - first != episode["length"]:
            detail = f"episode {episode['episode_index']} has the length {episode['length']:,}"
            yield Fault(
                "bad-metadata", "meta/episodes", f"{detail}, and the rows {first} to {stop}"
            )
        for key in cameras if folder.is_wanted(_path(info, "data_path", "data", episode)) else ():
            video = _path(info, "video_path", f"videos/{key}", episode, key)
            if video not in folder.names:
                yield Fault("missing-file", video, f"{name} gives the camera {key} this video")


def _contract(info: Any, episodes: list[dict[str, Any]], tasks: set[int]) -> Contract:
    rules: dict[str, Rule] = {}
    for name, said in info["features"].items():
        if said["dtype"] == "image":
            rule = Rule(f"{name}/bytes", "BYTES", optional=True, encoding="ANY_IMAGE")
        else:
            rule = rule_for(name, said["dtype"], tuple(map(int, said["shape"])))
        rules |= {rule.name: rule} if rule.kind else {}
    if tasks and (rule := rules.get("task_index", Rule(""))).kind == "INT64":
        is_range = len(tasks) == max(tasks) - min(tasks) + 1
        allowed = frozenset(() if is_range else map(str, tasks))
        rules[rule.name] = replace(rule, min=min(tasks), max=max(tasks), allowed=allowed)
    if not 0 < (fps := float(info["fps"])) < math.inf:
        raise ValueError(f"its fps is {fps}")
    # A float32 is exact to one part in 2**23.
    expr = f"abs(timestamp - frame_index / {fps}) <= 1e-4 + abs(timestamp) / {1 << 23}"
    checks = [Check("frame-rate", expr, hint=f"Frames must be 1/{fps:g} s apart. {_RECORD_AGAIN}")]
    episodes = sorted(episodes, key=lambda episode: int(episode["episode_index"]))
    for at in range(0, len(episodes), _EPISODES_A_CHECK):
        checks += _episode_checks(episodes[at : at + _EPISODES_A_CHECK], f"-{at}" if at else "")
    return Contract("", rules, allow_unexpected=True, checks=tuple(checks))


def _episode_checks(episodes: list[dict[str, Any]], suffix: str) -> Iterator[Check]:
    """With each episode's count and no frame twice, these leave no frame out."""
    numbers = [int(episode["episode_index"]) for episode in episodes]
    where = f"{numbers[0]} <= episode_index <= {numbers[-1]}"
    for name, column, expr in (
        ("frame-in-episode", "length", "0 <= frame_index < {}[episode_index]"),
        ("row-of-frame", "dataset_from_index", "index - frame_index == {}[episode_index]"),
    ):
        if column in episodes[0]:
            pairs = (f"{n}:{int(e[column])}" for n, e in zip(numbers, episodes, strict=True))
            hint = f"The frame is not where its episode's `{column}` puts it. {_RECORD_AGAIN}"
            yield Check(name + suffix, expr.format(f"{{{','.join(pairs)}}}"), where, hint=hint)


READERS = {r"meta/info\.json$": read_info}
