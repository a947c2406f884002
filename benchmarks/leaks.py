"""Edited copies and bad images beside CleanVision, edited texts, and growth, as Markdown tables.

The photos are tiles of those in scikit-image and scikit-learn. `--peer` is a Python that has both,
and cleanvision.
"""

import argparse
import io
import json
import random
import resource
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

from benchmarks.timing import Command, recordgate, run, table
from recordgate.formats.writing import frame_tfrecord
from recordgate.synthetic import serialize

_PHOTOS = [
    *(
        f"skimage/data/{name}.png"
        for name in ("chelsea", "coins", "grass", "gravel", "ihc", "text")
    ),
    *("skimage/data/retina.jpg", "skimage/data/rocket.jpg"),
    *("sklearn/datasets/images/china.jpg", "sklearn/datasets/images/flower.jpg"),
]
_TILE = 160, 120
_CLEANVISION = """
import json, sys
from cleanvision import Imagelab
lab = Imagelab(data_path=sys.argv[1])
lab.find_issues(n_jobs=1, verbose=False)
columns = [c for c in lab.issues if c[:3] == "is_" and "duplicates" not in c and "gray" not in c]
sets = [s for kind in ("near", "exact") for s in lab.info[f"{kind}_duplicates"]["sets"]]
json.dump([sets, list(lab.issues.index[lab.issues[columns].any(axis=1)])], open(sys.argv[2], "w"))
"""
_SIMILAR = 'allow_unexpected: true distinct { of: "x" match: SIMILAR }'
_Edit = Callable[[Image.Image], Image.Image]


def _cropped(share: float) -> _Edit:
    return lambda p: ImageOps.crop(p, tuple(round(side * (1 - share) / 2) for side in p.size * 2))


def _watermarked(photo: Image.Image) -> Image.Image:
    ImageDraw.Draw(photo := photo.copy()).text((photo.width - 45, photo.height - 16), "sample")
    return photo


EDITS: dict[str, _Edit] = {
    "re-encoded": lambda p: p,
    "resized": lambda p: p.resize((p.width * 6 // 10, p.height * 6 // 10)),
    "grey": lambda p: p.convert("L"),
    "brighter": lambda p: ImageEnhance.Brightness(p).enhance(1.2),
    "watermarked": _watermarked,
    "mirrored": ImageOps.mirror,
    "letterboxed": lambda p: ImageOps.expand(p, (0, p.height // 6)),
    "cropped to 90%": _cropped(0.9),
    "cropped to 75%": _cropped(0.75),
    "cropped to a square": lambda p: ImageOps.fit(p, (p.height, p.height)),
}
FAULTS: dict[str, _Edit] = {
    "blank": lambda p: Image.new("RGB", p.size, p.getpixel((0, 0))),
    "dark": lambda p: ImageEnhance.Brightness(p).enhance(0.1),
    "blurred": lambda p: p.filter(ImageFilter.GaussianBlur(4)),
    "tiny": lambda p: p.resize((16, 12)),
    "a strip": lambda p: p.resize((480, 40)),
}


def _jpeg(photo: Image.Image, quality: int = 90) -> bytes:
    photo.save(file := io.BytesIO(), "JPEG", quality=quality)
    return file.getvalue()


def _tiles(peer: str) -> Iterator[Image.Image]:
    """Less those of one colour, such as the corners of the retina."""
    where = [peer, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))"]
    packages = Path(subprocess.check_output(where, text=True).strip())
    for photo in (Image.open(packages / name).convert("RGB") for name in _PHOTOS):
        for top in range(0, photo.height - _TILE[1] + 1, _TILE[1]):
            for left in range(0, photo.width - _TILE[0] + 1, _TILE[0]):
                tile = photo.crop((left, top, left + _TILE[0], top + _TILE[1]))
                if np.asarray(tile.convert("L")).std() > 4:
                    yield tile


def _mosaics(tiles: list[Image.Image], count: int) -> Iterator[Image.Image]:
    """Of nine tiles each, so that they have the size of the photos in most datasets."""
    rng = random.Random(0)
    for _ in range(count):
        rows = [np.hstack(list(map(np.asarray, rng.sample(tiles, 3)))) for _ in range(3)]
        yield Image.fromarray(np.vstack(rows))


def _write(folder: Path, **splits: Iterable[bytes | str]) -> Path:
    folder.mkdir()
    for split, values in splits.items():
        records = (
            frame_tfrecord(serialize({"x": value.encode() if isinstance(value, str) else value}))
            for value in values
        )
        with open(folder / f"{split}.tfrecord", "wb") as file:
            file.writelines(records)
    (folder / "contract.pbtxt").write_text(_SIMILAR)
    return folder


def _cpu(command: Command, status: int = 0) -> tuple[float, float]:
    """Seconds of CPU, and megabytes."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    megabytes = run(command, status).megabytes
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, megabytes


def _failures(data: Path, *flags: object) -> list[dict[str, object]]:
    command = recordgate("validate", data, "--failures", "-", *flags)
    lines = subprocess.run(list(map(str, command)), capture_output=True, text=True).stdout
    return list(map(json.loads, lines.splitlines()))


def _pairs(data: Path) -> set[tuple[object, int]]:
    """Each leaked record of val, with its match in train."""
    leaks = (line for line in _failures(data) if line["code"] == "leaked-record")
    return {(line["record"], int(str(line["detail"]).split()[-1])) for line in leaks}


def copies(scratch: Path, tiles: list[Image.Image]) -> None:
    """Every edit of every tile."""
    rows, originals = [["Edit", "Found", "False"]], list(map(_jpeg, tiles))
    total = Counter[str]()
    for name, edit in EDITS.items():
        edited = (_jpeg(edit(tile), 60) for tile in tiles)
        pairs = _pairs(_write(scratch / name, train=originals, val=edited))
        own = Counter(found=sum(a == b for a, b in pairs), false=sum(a != b for a, b in pairs))
        rows.append([name, f"{own['found'] / len(tiles):.1%}", str(own["false"])])
        total += own
    rows.append(["All", f"{total['found'] / len(tiles) / len(EDITS):.1%}", str(total["false"])])
    apart = _pairs(_write(scratch / "apart", train=originals[::2], val=originals[1::2]))
    table(f"Edited copies of {len(tiles)} tiles", [*rows, ["Other tiles", "", str(len(apart))]])


def beside_cleanvision(scratch: Path, tiles: list[Image.Image], peer: str) -> None:
    random.Random(0).shuffle(tiles := list(tiles))
    edits, faults = list(EDITS.values()) * 5, list(FAULTS.values()) * 4
    train, spoilt = tiles[len(faults) :], [f(tile) for f, tile in zip(faults, tiles, strict=False)]
    splits = {
        "train": list(map(_jpeg, [*train, *spoilt])),
        "val": [_jpeg(edit(tile), 60) for edit, tile in zip(edits, train, strict=False)],
    }
    data, folder = _write(scratch / "planted", **splits), scratch / "files"
    folder.mkdir()
    for split, images in splits.items():
        for number, image in enumerate(images):
            (folder / f"{split}-{number}.jpg").write_bytes(image)
    bad, inferred, theirs = set(range(len(train), len(tiles))), scratch / "c", scratch / "peer.json"
    ours_cpu = _cpu(recordgate("infer", data, "-o", inferred, "--jobs", 1))[0]
    peer_cpu = _cpu([peer, "-c", _CLEANVISION, folder, theirs])[0]
    lines = _failures(data, "--contract", inferred)
    flagged = {
        n["record"] for n in lines if n["code"] == "check-failed" and "train" in str(n["file"])
    }
    sets, issues = json.loads(theirs.read_text())
    names = [{Path(name).stem for name in own} for own in sets]
    found = {
        "`recordgate infer`": (sum(a == b for a, b in _pairs(data)), flagged, ours_cpu),
        "CleanVision": (
            sum(any({f"train-{n}", f"val-{n}"} <= own for own in names) for n in range(len(edits))),
            {int(Path(name).stem[6:]) for name in issues if "train-" in Path(name).name},
            peer_cpu,
        ),
    }
    rows = [["", f"Copies missed, of {len(edits)}", f"Bad images missed, of {len(bad)}"]]
    rows[0] += ["Other images flagged", "CPU, s"]
    for name, (pairs, own, cpu) in found.items():
        counts = len(edits) - pairs, len(bad - own), len(own - bad)
        rows.append([name, *map(str, counts), f"{cpu:.2f}"])
    table(f"Planted faults among {len(tiles) + len(edits)} images", rows)


def _prose(rng: random.Random, words: int) -> str:
    """A few words are common and most are rare, as in any language."""
    return " ".join(f"w{int(20_000 ** rng.random())}" for _ in range(words))


def _prompted(count: int) -> list[str]:
    rng = random.Random(0)
    prompt = _prose(rng, 60)
    return [f"{prompt}\n{_prose(rng, rng.randint(25, 70))}?" for _ in range(count)]


def texts(scratch: Path) -> None:
    rng, train = random.Random(1), _prompted(100_000)
    train, val, prompt = train[:-1000], train[-1000:], train[0].partition("\n")[0]

    def changed(words: list[str]) -> list[str]:
        words[rng.randrange(len(words))] = "other"
        return words

    edits: list[Callable[[list[str]], list[str]]] = [
        lambda words: [f"{word.upper()}," for word in words],
        changed,
        lambda words: [*words[:-5], _prose(rng, 5)],
        lambda words: [_prose(rng, 150), *words, _prose(rng, 150)],
    ]
    for n in range(400):
        val[n] = f"{prompt}\n{' '.join(edits[n % 4](train[n].split()[60:]))}"
    pairs = _pairs(data := _write(scratch / "texts", train=train, val=val))
    cpu, _ = _cpu(recordgate("validate", data, "--jobs", 1), 1)
    row = [str(sum(a == b for a, b in pairs)), str(sum(a != b for a, b in pairs)), f"{cpu:.1f}"]
    table("100,000 texts with one system prompt", [["Found, of 400", "False", "CPU, s"], row])


def growth(scratch: Path, records: int) -> None:
    def images(count: int) -> list[bytes]:
        cells = np.random.default_rng(0).integers(0, 256, (count, 12, 12), np.uint8)
        return [_jpeg(Image.fromarray(own).resize((64, 64), 3)) for own in cells]

    cases: dict[str, Callable[[int], list[bytes] | list[str]]] = {
        "Different texts": _prompted,
        "One text": lambda count: _prompted(1) * count,
        "Different images": images,
        "One image": lambda count: images(1) * count,
    }
    rows = [["", f"{records // 10:,} records, s", f"{records:,}, s", "Ratio", "Memory, MB"]]
    for name, make in cases.items():
        runs = []
        for count in records // 10, records:
            values = make(count)
            data = _write(
                scratch / f"{name}{count}", train=values[count // 10 :], val=values[: count // 10]
            )
            runs.append(_cpu(recordgate("validate", data, "--jobs", 1), name.startswith("One")))
        (small, least), (large, most) = runs
        figures = f"{small:.1f}", f"{large:.1f}", f"{large / small:.1f}", f"{least:.0f}, {most:.0f}"
        rows.append([name, *figures])
    table("Growth of SIMILAR, in CPU time", rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", metavar="PYTHON", help="Without it, photos are left out.")
    parser.add_argument("--records", type=int, default=100_000, help="For growth; 0 skips it.")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if flags.peer:
            tiles = list(_tiles(flags.peer))
            copies(Path(folder), tiles)
            for name, photos in ("tiles", tiles), ("mosaics", list(_mosaics(tiles, 950))):
                (scratch := Path(folder, name)).mkdir()
                beside_cleanvision(scratch, photos, flags.peer)
        if flags.records:
            texts(Path(folder))
            growth(Path(folder), flags.records)


if __name__ == "__main__":
    main()
