"""The benchmark datasets: perception (images and float grids) and tabular (41 small features)."""

import io
import zlib
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from recordgate import _native
from recordgate.synthetic import serialize

SHARDS = 16
_POOL = 512
Numbers = NDArray[np.int64]


def _entry(name: str, value: object) -> bytes:
    """One entry of the feature map, without the Example around it."""
    whole = serialize({name: value})
    return whole[next(i for i in range(1, 7) if whole[i] < 0x80) + 1 :]


def _wrap(entries: Iterable[bytes]) -> bytes:
    body = b"".join(entries)
    size, length = len(body), bytearray()
    while size > 0x7F:
        length.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([0x0A, *length, size]) + body


@cache
def _perception() -> dict[str, list[bytes]]:
    random = np.random.default_rng(0)

    def photo() -> bytes:
        coarse = Image.fromarray(random.integers(0, 256, (12, 16, 3), np.uint8))
        file = io.BytesIO()
        coarse.resize((320, 240), Image.Resampling.BICUBIC).save(file, "jpeg")
        return file.getvalue()

    def grid() -> NDArray[np.float64]:
        occupied = np.kron(random.random((32, 16)) < 0.08, np.ones((4, 8)))
        return occupied * random.normal(0, 5, (128, 128))

    names = [f"frame_{n}/{camera}/encoded" for n in range(2) for camera in ("front", "rear")]
    pools = {name: [_entry(name, photo()) for _ in range(64)] for name in names}
    for name in (f"frame_{n}/{part}" for n in range(4) for part in ("vx", "vy", "intensity")):
        pools[name] = [_entry(name, grid()) for _ in range(16)]
    return pools | {"speed": [_entry("speed", random.random(3)) for _ in range(_POOL)]}


@cache
def _tabular() -> dict[str, list[bytes]]:
    random = np.random.default_rng(0)
    makers: dict[str, Callable[[], object]] = {
        "amount": lambda: round(random.exponential(3), 1),
        "count": lambda: int(random.zipf(1.5) % 100_000),
        "label": lambda: b"v%d" % (random.zipf(1.5) % 1000),
    }
    names = [(f"{kind}_{n}", make) for n in range(13) for kind, make in makers.items()]
    return {
        name: [_entry(name, make()) for _ in range(_POOL)]
        for name, make in [*names, ("speed", makers["amount"])]
    }


@dataclass(frozen=True)
class Kind:
    name: str
    pools: Callable[[], dict[str, list[bytes]]]

    def records(self, numbers: Numbers, changed: bool = False) -> list[bytes]:
        """Record N is the same whenever it is asked for. `changed` gives it another speed."""
        prefix = _entry("key", b"0" * 10)[:-10]
        columns: list[Sequence[bytes]] = [[prefix + b"%010d" % n for n in numbers.tolist()]]
        for salt, (name, pool) in enumerate(self.pools().items()):
            mixed = (numbers.astype(np.uint64) + np.uint64(salt << 40)) * np.uint64(
                0x9E3779B97F4A7C15
            )
            mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
            picks = (mixed >> np.uint64(40)) % np.uint64(len(pool))
            if changed and name == "speed":
                pool = [_entry(name, np.full(3 if self.name == "perception" else 1, -1.0))] * len(
                    pool
                )
            columns.append(np.array(pool, object)[picks.astype(np.intp)].tolist())
        return [_wrap(entries) for entries in zip(*columns, strict=True)]

    def count_for(self, size: float) -> int:
        sample = self.records(np.arange(50))
        return int(size * 1.01 * len(sample) / sum(len(record) + 16 for record in sample)) + 1

    def contract(self, images: bool = False) -> str:
        """Keys, kinds and lengths; with `images`, decoding as well."""
        features = _native.decode("example", self.records(np.arange(1))[0])
        assert isinstance(features, list)
        kinds = {"bytes": "BYTES", "float32": "FLOAT", "int64": "INT64"}
        return "".join(
            f'feature {{ name: "{name}" kind: {kinds[stored]} length: {len(values)} '
            f"{'encoding: IMAGE ' * (images and name.endswith('encoded'))}}}\n"
            for name, _, [(stored, values)], *_ in features
        )


PERCEPTION, TABULAR = Kind("perception", _perception), Kind("tabular", _tabular)
TABULAR_IN_CITIES = Kind(
    "cities", lambda: _tabular() | {"city": [_entry("city", b"city%d" % n) for n in range(50)]}
)
# Ten checks that the tabular data passes. Together they read twenty of its features.
_FORMS = [
    "amount_{n} * count_{n} >= 0",
    "amount_{n} + 1.5 > 0 and count_{n} % 7 < 7",
    "0 <= amount_{n} / (count_{n} + 1) < 1e6",
    "abs(amount_{n} - 3) < 1000 or count_{n} == 0",
    "2 * count_{n} - amount_{n} > -1000",
]
TEN_CHECKS = "".join(
    f'check {{ name: "c{n}" expr: "{_FORMS[n % 5].format(n=n)}" }}\n' for n in range(10)
)


def write(
    kind: Kind, folder: Path, size: float, variant: str = "control", shards: int = SHARDS
) -> Path:
    """Writes about `size` raw bytes, unless they are there already.

    The variants: "control"; "shuffled"; "changed", which is shuffled with one feature changed in
    every record; and "plain", which is the control uncompressed.
    """
    folder = folder / f"{kind.name}-{size / 1e9:g}GB" / variant
    folder = folder if shards == SHARDS else folder.with_name(f"{variant}-in-{shards}")
    if (folder / "contract.pbtxt").exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    numbers = np.arange(kind.count_for(size))
    if variant in ("shuffled", "changed"):
        np.random.default_rng(1).shuffle(numbers)

    def write_shard(index: int, shard: Numbers) -> None:
        plain = variant == "plain"
        deflater = zlib.compressobj(wbits=31)  # The level at which TensorFlow writes.
        with open(folder / f"data-{index:05}-of-{shards:05}{'' if plain else '.gz'}", "wb") as file:
            for part in np.array_split(shard, 1 + int(size / shards / 2e7)):
                data = _native.frame("tfrecord", kind.records(part, variant == "changed"))
                file.write(data if plain else deflater.compress(data))
            file.write(b"" if plain else deflater.flush())

    with ThreadPoolExecutor() as pool:
        list(pool.map(write_shard, range(shards), np.array_split(numbers, shards)))
    (folder / "contract.pbtxt").write_text(kind.contract())
    return folder


def without_contract(dataset: Path) -> Path:
    """The same shards, linked into a folder of their own."""
    (bare := dataset.with_name(f"{dataset.name}-bare")).mkdir(exist_ok=True)
    for shard in dataset.glob("data-*"):
        if not (bare / shard.name).exists():
            (bare / shard.name).hardlink_to(shard)
    return bare
