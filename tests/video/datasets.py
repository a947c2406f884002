"""Writes small video datasets, and runs the commands on them."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from itertools import groupby

import numpy as np
import pytest
from PIL import Image

from recordgate.cli import main

HEIGHT, WIDTH = 12, 20


def labels(*ids):
    """A mask in which each id is a stripe, two pixels wide, at a place of its own."""
    pixels = np.zeros((HEIGHT, WIDTH), np.uint8)
    for id_ in ids:
        left = 3 * min(id_, 6)
        pixels[2:8, left : left + 2] = id_
    return pixels


def save(path, image, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)


def palette(pixels):
    image = Image.fromarray(pixels)
    image.putpalette([value for index in range(256) for value in (index, 255 - index, 7)])
    return image


def write_frames(root, name, numbers):
    for number in numbers:
        image = Image.new("RGB", (WIDTH, HEIGHT), (number * 9 % 256, 80, 160))
        save(root / "JPEGImages" / name / f"{number:05d}.jpg", image)


def write_palette(root, objects, name="v", step=1):
    """`objects` has the visible ids of each annotated frame, as it has for the other layouts."""
    write_frames(root, name, range((len(objects) - 1) * step + 1))
    for index, ids in enumerate(objects):
        save(root / "Annotations" / name / f"{index * step:05d}.png", palette(labels(*ids)))
    return root


def write_per_object(root, objects, name="v", step=1):
    write_frames(root, name, range((len(objects) - 1) * step + 1))
    for index, ids in enumerate(objects):
        for id_ in set().union(*objects) or {1}:
            path = root / "Annotations" / name / f"{id_ - 1:03d}" / f"{index * step:05d}.png"
            save(path, Image.fromarray((labels(*ids) == id_) * np.uint8(255)))
    return root


def write_json(root, objects, name="v", step=1):
    """The objects get the ids 0, 1 and so on: one less than in `objects`."""
    write_frames(root, name, range((len(objects) - 1) * step + 1))
    every = range(1, max(set().union(*objects), default=1) + 1)
    rows = [[encode_rle(labels(*ids) == id_) for id_ in every] for ids in objects]
    (root / "Annotations").mkdir(exist_ok=True)
    (root / "Annotations" / f"{name}_manual.json").write_text(json.dumps({"masklet": rows}))
    return root


WRITERS = {"palette": write_palette, "per-object": write_per_object, "json": write_json}


def encode_rle(mask):
    flat = mask.T.ravel().tolist()
    runs = [0] * bool(flat[0]) + [len(list(run)) for _, run in groupby(flat)]
    text = ""
    for index, run in enumerate(runs):
        number = run - (runs[index - 2] if index > 2 else 0)
        while not -16 <= number < 16:
            text += chr(48 + 32 + number % 32)
            number //= 32
        text += chr(48 + number % 32)
    return {"size": list(mask.shape), "counts": text}


def video(*args):
    """The exit status, output and error output of `recordgate video ...`, run in this process."""
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as stopped:
        main(["video", *map(str, args)])
    return stopped.value.code, out.getvalue(), err.getvalue()


def validate(root, *args):
    status, out, err = video("validate", root, *args, "--json", "-")
    assert status in (0, 1), err
    report = json.loads(out)
    assert status == (report["verdict"] == "FAIL")
    return report


def sample(root, *args):
    status, out, err = video("sample", root, *args)
    assert status == bool(err), err
    return [json.loads(line) for line in out.splitlines()]


def codes(report):
    """The findings' codes, with a `?` after each warning's.

    Most datasets here have one video, so it leaves out `empty-dataset` if that video is skipped.
    """
    found = {f["code"] + "?" * (f["severity"] == "warning") for f in report["findings"]}
    if 0 < report["records"] == skipped(report):
        found.remove("empty-dataset")
    return found


def details(report):
    return "\n".join(
        f"{sample['file']}: {sample['detail']}"
        for finding in report["findings"]
        for sample in finding["samples"]
    )


def skipped(report):
    return int(report["notes"][0].split("silently skip ")[1].split()[0])
