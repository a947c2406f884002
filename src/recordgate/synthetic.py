"""Synthetic SafetyNet data, for the demo: a control, a changed candidate and a damaged copy."""

import gzip
import io
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from google.protobuf.wrappers_pb2 import BytesValue
from numpy.typing import NDArray
from PIL import Image

from recordgate import storage
from recordgate.contract.load import OPTIONS_FILE, SAFETYNET, load_contract
from recordgate.formats.writing import frame_tfrecord
from recordgate.protos.example_pb2 import Example

Record = dict[str, Any]  # Bytes, or arrays of floats or integers.
_OPTIONS = os.path.join(os.path.dirname(SAFETYNET), OPTIONS_FILE)
_SHARDS = {"train/records.00000.gz": 0, "train/records.00001.gz": 1, "val/records.00000.gz": 2}
_RECORDS_A_SHARD = 20
_SIDE = 64

CHANGES = (
    "run0-0003: hero_velocity moves from 0.1 to 0.4",
    "run0-0007: po2_ts is one nanosecond later",
    "run1-0024 and run1-0031: a vehicle appears in frame_N/po2 and its velocity grid",
    "run2-0045: hero_yaw_rate is renamed hero_yawrate",
    "every record: a few lidar intensities change, within the contract's 1% (not reported)",
)
DAMAGE = (
    "train/records.00000.gz: a NaN in record 4, and a cut JPEG in record 9",
    "train/records.00001.gz: a flipped bit in record 6",
    "val/records.00000.gz: a record copied from train, and a cut gzip trailer",
)


def serialize(record: Mapping[str, Any]) -> bytes:
    example = Example()
    for name, value in record.items():
        feature = example.features.feature[name]
        if isinstance(value, bytes):
            feature.bytes_list.value.append(value)
        elif (values := np.ravel(value)).dtype.kind == "f":
            # Packed floats are one field of bytes. `extend` would convert them one by one.
            packed = BytesValue(value=values.astype("<f4").tobytes())
            feature.float_list.MergeFromString(packed.SerializeToString())
        else:
            feature.int64_list.value.extend(values.tolist())
    return example.SerializeToString(deterministic=True)


def _occupancy(number: int, frame: int, extra_vehicle: bool = False) -> NDArray[np.float64]:
    """A road with a few vehicles that move from frame to frame, from 0 to 1."""
    random = np.random.default_rng(number)
    y, x = np.ogrid[:_SIDE, :_SIDE]
    grid: NDArray[np.float64] = 0.18 * (np.abs(x - _SIDE / 2 - 6 * np.sin(y / 20 + number)) < 18)
    vehicles = [*random.uniform((4, 18), (50, 46), (4, 2)), *([(44, 22)] if extra_vehicle else [])]
    for row, column in vehicles:
        shape = np.exp(-(((y - row - 3 * frame) / 5) ** 4) - ((x - column) / 2.5) ** 4)
        grid = np.maximum(grid, shape.round(2))
    return grid


def _encode(pixels: NDArray[np.float64], kind: str) -> bytes:
    file = io.BytesIO()
    Image.fromarray((pixels * 255).astype(np.uint8)).save(file, kind)
    return file.getvalue()


def _record(keys: Iterable[str], number: int, extra_vehicle: bool = False) -> Record:
    random = np.random.default_rng(number)
    run = f"run{number // _RECORDS_A_SHARD}"
    speed = random.uniform(0, 1)
    record: Record = {
        "key": f"{run}-{number:04}".encode(),
        "run_id": run.encode(),
        "po2_ts": np.int64(1_700_000_000_000_000_000 + number * 100_000_000),
        "hero_velocity": np.array([0.1 if number == 3 else speed, 0, 0]),
        "hero_yaw_rate": np.array([0.2 * speed + random.normal(0, 0.01)]),
        "baselink_t0_from_smooth": np.eye(4),
    }
    for key in sorted(set(keys) - set(record)):
        stem, _, last = key.rpartition("/")
        if last in ("format", "shape"):
            continue
        if stem == "lidar_points" or last.endswith("offset"):
            record[key] = random.normal(0, 10, 200 + number if stem == "lidar_points" else 3)
            continue
        frame = int(key.split("/")[0].removeprefix("frame_"))
        grid = _occupancy(number, frame, extra_vehicle and ("/po2" in key or last == "vy_po2"))
        if last != "encoded":
            record[key] = grid * (len(last) % 5 + 1)
            continue
        camera = not stem.endswith(("po2", "zrn"))
        pixels = np.dstack([grid, 0.3 + grid / 2, 0.6 - grid / 2]) if camera else grid
        kind = "jpeg" if camera else "png"
        record[key], record[f"{stem}/format"] = _encode(pixels, kind), kind.encode()
        record[f"{stem}/shape"] = np.array([_SIDE, _SIDE, 3 if camera else 1])
    return record


def _write(
    folder: str,
    records: list[Record],
    spoil: Mapping[str, Callable[[list[bytes]], bytes]] | None = None,
) -> None:
    storage.write_text(os.path.join(folder, OPTIONS_FILE), storage.read_text(_OPTIONS))
    for name, position in _SHARDS.items():
        shard = records[position * _RECORDS_A_SHARD :][:_RECORDS_A_SHARD]
        frames = [frame_tfrecord(serialize(record)) for record in shard]
        with storage.write_whole(os.path.join(folder, name)) as file:
            file.write((spoil or {}).get(name, _compress)(frames))


def _compress(frames: list[bytes]) -> bytes:
    return gzip.compress(b"".join(frames), compresslevel=1, mtime=0)


def _flip_a_bit(frames: list[bytes]) -> bytes:
    flipped = bytearray(frames[6])
    flipped[1000] ^= 1
    return _compress([*frames[:6], bytes(flipped), *frames[7:]])


def write_datasets(folder: str) -> None:
    """Writes `control`, `candidate` (see CHANGES) and `damaged` (see DAMAGE) in `folder`."""
    keys = load_contract(SAFETYNET, _OPTIONS).keys
    control = [_record(keys, number) for number in range(len(_SHARDS) * _RECORDS_A_SHARD)]
    _write(os.path.join(folder, "control"), control)

    candidate = [dict(record) for record in control]
    for number in (24, 31):
        candidate[number] = _record(keys, number, extra_vehicle=True)
    candidate[3]["hero_velocity"] = np.array([0.4, 0, 0])
    candidate[7]["po2_ts"] = control[7]["po2_ts"] + 1
    candidate[45]["hero_yawrate"] = candidate[45].pop("hero_yaw_rate")
    for record in candidate:
        record["frame_0/lidar_intensity"] = record["frame_0/lidar_intensity"].copy()
        record["frame_0/lidar_intensity"][0, :20] += 1
    _write(os.path.join(folder, "candidate"), candidate)

    damaged = [dict(record) for record in control]
    damaged[4]["hero_velocity"] = np.array([0.5, np.nan, 0])
    damaged[9]["frame_1/front/encoded"] = control[9]["frame_1/front/encoded"][:-200]
    damaged[52] = control[12]
    spoil = {
        "train/records.00001.gz": _flip_a_bit,
        "val/records.00000.gz": lambda frames: _compress(frames)[:-4],
    }
    _write(os.path.join(folder, "damaged"), damaged, spoil)
