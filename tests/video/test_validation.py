"""Each check, with its fault planted in an otherwise sound video."""

import json
import os
import shutil

import numpy as np
import pytest
from PIL import Image

from tests.support import cli
from tests.video.datasets import (
    HEIGHT,
    WIDTH,
    WRITERS,
    codes,
    details,
    encode_rle,
    labels,
    palette,
    save,
    skipped,
    validate,
    write_frames,
    write_palette,
)

FRAMES, MASKS, JSON = "JPEGImages/v", "Annotations/v", "Annotations/v_manual.json"
FRAME, MASK, OBJECT_MASK = f"{FRAMES}/00001.jpg", f"{MASKS}/00001.png", f"{MASKS}/001/00001.png"
SOUND = labels(1, 2)


def remove(*paths):
    def plant(root):
        for path in paths:
            (shutil.rmtree if (root / path).is_dir() else os.unlink)(root / path)

    return plant


def rename(old, new):
    return lambda root: (root / old).rename(root / new)


def copy(old, new):
    return lambda root: shutil.copy(root / old, root / new)


def touch(path):
    return lambda root: (root / path).touch()


def edit(path, change):
    return lambda root: (root / path).write_bytes(change((root / path).read_bytes()))


def put(path, image, **options):
    return lambda root: save(root / path, image, **options)


def all_masks(image, frames=range(4)):
    return lambda root: [save(root / MASKS / f"{frame:05d}.png", image) for frame in frames]


def both(*plants):
    return lambda root: [plant(root) for plant in plants]


def document(change):
    """Replaces the JSON document with what `change` makes of its rows."""
    return edit(JSON, lambda data: json.dumps(change(json.loads(data)["masklet"])).encode())


def stating(**keys):
    return document(lambda rows: {"masklet": rows, **keys})


def one_rle(value):
    return document(lambda rows: [rows[0], [rows[1][0], value], *rows[2:]])


def flip_checksum(png):
    return png[:-13] + bytes([png[-13] ^ 1]) + png[-12:]


def smoothly_resized():
    large = np.zeros((HEIGHT * 3, WIDTH * 3), np.uint8)
    large[7:26, 10:41] = 9
    return Image.fromarray(large).resize((WIDTH, HEIGHT), Image.Resampling.BOX)


NAME = {"bad-frame-name"}
NO_START = {"no-visible-object", "empty-first-frame"}
WHITE = Image.fromarray((SOUND > 0) * np.uint8(255))

# The fault; the findings, with `?` for a warning; whether training skips it; some of the detail.
# fmt: off
CASES = {"palette": {
    "sound": (both(), set(), 0, ""),
    "too_short": (remove(FRAME, MASK, f"{FRAMES}/00002.jpg", f"{MASKS}/00002.png"),
                  {"too-few-frames"}, 1, "2 annotated frames, and a clip needs 3"),
    "gap_in_frame_numbers": (remove(FRAME, MASK), set(), 0, ""),
    "all_empty": (all_masks(palette(labels())), NO_START, 1, "no clip of 3 frames"),
    "objects_only_at_end": (all_masks(palette(labels()), [0, 1]), NO_START, 1, "frame 0"),
    "empty_first": (all_masks(palette(labels()), [0]), {"empty-first-frame"}, 0, "frame 0"),
    "void": (put(MASK, palette(labels(1, 2, 255))), {"void-label?"}, 0, MASK),
    "void_alone": (all_masks(WHITE), {*NO_START, "void-label?", "not-palette?"}, 0, "ids 255"),
    "grey": (put(MASK, Image.fromarray(SOUND)), {"not-palette?"}, 0, "mode L"),
    "rgb_white": (put(MASK, WHITE.convert("RGB")), {"not-palette"}, 0, "ids 225"),
    "rgb_vanishes": (all_masks(Image.new("RGB", (WIDTH, HEIGHT), (1, 1, 1))),
                     {"not-palette"}, 1, "no objects"),
    "rgba": (put(MASK, palette(SOUND).convert("RGBA")), {"not-palette"}, 0, "mode RGBA"),
    "grey_alpha": (put(MASK, Image.fromarray(SOUND).convert("LA")), {"not-palette"}, 0, "mode LA"),
    "sixteen_bits": (put(MASK, Image.fromarray(SOUND.astype(np.uint16))),
                     {"not-palette"}, 0, "mode I"),
    "jpeg_as_mask": (put(MASK, Image.fromarray(SOUND), format="JPEG"), {"not-palette"}, 0, "JPEG"),
    "smooth_resize": (all_masks(palette(np.array(smoothly_resized()))),
                      {"not-palette"}, 0, "smooth resizing"),
    "one_pixel_wide_object": (all_masks(palette(labels(2) + np.eye(HEIGHT, WIDTH, 12, np.uint8))),
                              set(), 0, ""),
    "id_gap": (all_masks(palette(labels(1, 4))), {"object-id-gap?"}, 0, "but not 2, 3"),
    "prefixed_frame": (rename(FRAME, f"{FRAMES}/frame_1.jpg"), NAME, 1, "not a number"),
    "underscore": (rename(FRAME, f"{FRAMES}/000178_10.jpg"), NAME, 0, "as 17810"),
    "two_frames_one_id": (copy(FRAME, f"{FRAMES}/1.jpg"), NAME, 0, "also number 1"),
    "two_masks_one_id": (copy(MASK, f"{MASKS}/1.png"), NAME, 0, "also number 1"),
    "out_of_order": (rename(FRAME, f"{FRAMES}/1.jpg"), NAME, 0, "frame 2 precedes 1"),
    "mask_padded_otherwise": (rename(MASK, f"{MASKS}/00000001.png"), set(), 0, ""),
    **{
        f"frame_named_{end}": (rename(FRAME, f"{FRAMES}/00001.{end}"),
                               {*NAME, "missing-frame"}, 0, "sees only .jpg")
        for end in ("JPG", "jpeg", "png")
    },
    "stray_among_frames": (both(touch(f"{FRAMES}/.DS_Store"), touch(f"{FRAMES}/._00001.jpg")),
                           set(), 0, ""),
    "stray_among_masks": (touch(f"{MASKS}/.DS_Store"), NAME, 1, ".DS_Store"),
    "stray_among_videos": (touch("JPEGImages/.DS_Store"), {"not-checked?"}, 0, ".DS_Store"),
    "no_mask": (remove(MASK), {"missing-mask"}, 0, "no mask for frame 1"),
    "no_masks": (remove(*(f"{MASKS}/0000{n}.png" for n in range(4))), {"missing-mask"}, 1, MASKS),
    "no_frame": (remove(FRAME), {"missing-frame"}, 0, "no image for frame 1"),
    "only_frames": (remove(MASKS), {"missing-file"}, 1, MASKS),
    "only_masks": (remove(FRAMES), {"missing-file"}, 1, FRAMES),
    "mask_size": (put(MASK, palette(SOUND[:10])), {"size-mismatch"}, 0, f"{MASK}: 20x10"),
    "frame_size": (put(FRAME, Image.new("RGB", (5, 5))), {"size-mismatch"}, 0, f"{FRAME}: 5x5"),
    "size_varies": (both(put(FRAME, Image.new("RGB", (20, 10))), put(MASK, palette(SOUND[:10]))),
                    {"size-mismatch"}, 0, "1 more"),
    "frame_cut": (edit(FRAME, lambda data: data[:-12]), {"undecodable"}, 0, "cut short"),
    "frame_empty": (edit(FRAME, lambda data: b""), {"undecodable"}, 0, "not an image"),
    "frame_link_broken": (both(remove(FRAME), lambda root: (root / FRAME).symlink_to("gone")),
                          {"undecodable"}, 0, "not a file"),
    "frame_is_pipe": (both(remove(FRAME), lambda root: os.mkfifo(root / FRAME)),
                      {"undecodable"}, 0, "not a file"),
    "mask_cut": (edit(MASK, lambda data: data[:-30]), {"undecodable"}, 0, MASK),
    "mask_checksum": (edit(MASK, flip_checksum), {"undecodable"}, 0, "checksum"),
}, "per-object": {
    "sound": (both(), set(), 0, ""),
    "one_bit": (put(OBJECT_MASK, Image.fromarray(SOUND == 2)), set(), 0, ""),
    "no_mask": (remove(OBJECT_MASK), {"missing-mask"}, 0, f"{MASKS}/001: no mask for frame 1"),
    "unpadded": (rename(OBJECT_MASK, f"{MASKS}/001/1.png"), {*NAME, "missing-mask"}, 0, "1.png"),
    "folder_name": (rename(f"{MASKS}/001", f"{MASKS}/cat"), NAME, 1, '"cat"'),
    "two_folders_one_id": (rename(f"{MASKS}/001", f"{MASKS}/0"), NAME, 0, "also number 0"),
    "stray": (touch(f"{MASKS}/notes.txt"), NAME, 1, "notes.txt"),
    "hidden": (touch(f"{MASKS}/.DS_Store"), set(), 0, ""),
    "rgb": (put(OBJECT_MASK, WHITE.convert("RGB")), {"not-palette"}, 0, "one channel"),
    "size": (put(OBJECT_MASK, Image.new("L", (5, 5))), {"size-mismatch"}, 0, OBJECT_MASK),
    "no_frame": (remove(FRAME), {"missing-frame"}, 0, "frame 1"),
    "cut": (edit(OBJECT_MASK, lambda data: data[:50]), {"undecodable"}, 0, OBJECT_MASK),
}, "json": {
    "sound": (stating(video_height=12.0, video_width=20.0, video_frame_count=4.0, masklet_num=2),
              set(), 0, ""),
    "bare_list": (document(lambda rows: rows), set(), 0, ""),
    "masks_key": (document(lambda rows: {"masks": rows}), set(), 0, ""),
    "null_row": (document(lambda rows: [None, *rows[1:]]), set(), 0, ""),
    "nulls_drop_frames": (document(lambda rows: [None, [None, rows[1][1]], *rows[2:]]),
                          {"too-few-frames"}, 1, "2 annotated frames"),
    "fps": (both(stating(fps=6), lambda root: write_frames(root, "v", range(14))), set(), 0, ""),
    "fps_wrong": (stating(fps=6), {"bad-metadata"}, 1, '"fps"'),
    "fps_no_divisor": (stating(fps=5), {"bad-metadata"}, 1, "does not divide 24"),
    "step_wrong": (lambda root: write_frames(root, "v", range(16)),
                   {"bad-metadata"}, 0, "--step 4 fits"),
    "too_many_rows": (document(lambda rows: rows * 2), {"bad-metadata"}, 0, "8 rows"),
    "frame_count": (stating(video_frame_count=13.0), {"bad-metadata"}, 0, "video_frame_count"),
    "last_frame_lost": (both(stating(video_frame_count=4.0), remove(f"{FRAMES}/00003.jpg")),
                        {"missing-frame"}, 0, "frame 3"),
    "object_count": (stating(masklet_num=3), {"bad-metadata"}, 0, "masklet_num"),
    "stated_size": (stating(video_height=99.0), {"size-mismatch"}, 0, "20x99"),
    "ragged": (document(lambda rows: [*rows[:3], rows[3][:1]]), {"bad-metadata"}, 1, "row 3"),
    "counts_list": (one_rle({"size": [12, 20], "counts": [240]}), {"undecodable"}, 0, "object 1"),
    "runs_long": (one_rle({"size": [12, 20], "counts": "a7"}), {"undecodable"}, 0, "241 pixels"),
    "runs_short": (one_rle({"size": [12, 20], "counts": "_7"}), {"undecodable"}, 0, "239 pixels"),
    "size_swapped": (one_rle({**encode_rle(SOUND == 2), "size": [20, 12]}),
                     {"size-mismatch"}, 0, "height, then width"),
    "cut": (edit(JSON, lambda data: data[:-9]), {"bad-metadata"}, 1, "not JSON"),
    "only_auto": (rename(JSON, "Annotations/v_auto.json"), {"missing-file"}, 1, JSON),
    "only_annotations": (remove(FRAMES), {"missing-file"}, 1, FRAMES),
    "frame_padding": (rename(f"{FRAMES}/00000.jpg", f"{FRAMES}/000000.jpg"), NAME, 0, "00000.jpg"),
    "stray_among_frames": (touch(f"{FRAMES}/.DS_Store"), NAME, 1, ".DS_Store"),
}}
# fmt: on


@pytest.mark.parametrize(
    ("layout", "case"), [(layout, case) for layout, cases in CASES.items() for case in cases]
)
def test_planted_fault(tmp_path, layout, case):
    plant, found, skips, text = CASES[layout][case]
    plant(WRITERS[layout](tmp_path, [(1, 2)] * 4))
    report = validate(tmp_path, "--frames", 3)
    assert (codes(report), skipped(report), report["records"]) == (found, skips, 1)
    assert text in details(report)
    for finding in report["findings"]:
        assert finding["count"] == 1
        is_general = finding["code"] in ("not-checked", "empty-dataset")
        assert is_general or finding["samples"][0]["id"] == "v"
        assert "record" not in finding["hint"]


def test_a_frame_between_annotated_ones_is_decoded(tmp_path):
    edit(FRAME, lambda data: data[:100])(write_palette(tmp_path, [(1,)] * 2, step=4))
    assert codes(validate(tmp_path, "--frames", 2, "--step", 4)) == {"undecodable"}


def test_a_missing_start_mask_is_skipped_on_some_draws(tmp_path):
    remove(MASK)(write_palette(tmp_path, [(1,)] * 5))
    assert validate(tmp_path, "--frames", 2)["notes"][1].endswith("on some draws: v (25.0%)")


def test_an_object_that_no_clip_starts_with_is_noted(tmp_path):
    write_palette(tmp_path, [(1,), (1,), (1, 2)])
    assert "never trained on: v" in validate(tmp_path, "--frames", 2)["notes"][-1]
    notes = validate(tmp_path, "--frames", 2, "--reverse-prob", 0.5)["notes"]
    assert "never trained on" not in str(notes)


def test_a_short_video_is_an_error_only_against_a_stated_length(tmp_path):
    write_palette(tmp_path, [(1,)] * 7)
    assert codes(validate(tmp_path)) == {"too-few-frames?"}
    assert codes(validate(tmp_path, "--frames", 8)) == {"too-few-frames"}


def test_brackets_in_a_name_hide_its_frames(tmp_path):
    report = validate(write_palette(tmp_path, [(1,)], name="cat [x1]"), "--frames", 1)
    assert (codes(report), skipped(report)) == (NAME, 1)


@pytest.mark.parametrize("layout", WRITERS)
def test_an_image_over_the_pixel_limit_fails(tmp_path, layout):
    WRITERS[layout](tmp_path, [(1,)])
    assert codes(validate(tmp_path, "--frames", 1, "--max-pixels", 240)) == set()
    report = validate(tmp_path, "--frames", 1, "--max-pixels", 239)
    assert codes(report) == {"undecodable"}
    assert "20x12 is over the --max-pixels limit of 239 (and 1 more" in details(report)


def test_training_must_keep_at_least_one_video(tmp_path):
    write_palette(tmp_path, [(1,)] * 3, name="short")
    [error] = (f for f in validate(tmp_path)["findings"] if f["severity"] == "error")
    assert error["code"] == "empty-dataset" and "--frames" in error["hint"]
    assert validate(tmp_path, "--frames", 3)["verdict"] == "PASS"
    write_palette(tmp_path, [(1,)] * 8, name="long")
    assert validate(tmp_path)["verdict"] == "PASS"


def test_files_in_place_of_video_folders_are_named(tmp_path):
    for file in "JPEGImages/a_1.jpg", "Annotations/a_1.png":
        (tmp_path / file).parent.mkdir()
        (tmp_path / file).touch()
    assert "JPEGImages is flat: it has images such as a_1.jpg" in details(validate(tmp_path))
    write_palette(tmp_path, [(1,)])
    (tmp_path / "list.txt").write_text("a_1\nv\n")
    report = validate(tmp_path, "--frames", 1, "--list", "list.txt")
    assert "no folder of frames, but a file a_1.jpg" in details(report)


def test_every_runner_writes_the_same_json(tmp_path):
    root = tmp_path / "data"
    for index in range(30):
        write_palette(root, [(1, 3) if index % 2 else ()] * (1 + index % 4), name=f"v{index}")
    args = "video", "validate", root, "--frames", 2, "--json", "-"
    one, *others = (
        cli.run(*args, *how).stdout
        for how in (["--jobs", 1], ["--jobs", 4], ["--runner", "DirectRunner"])
    )
    assert others == [one, one]
    counts = {finding["code"]: finding["count"] for finding in json.loads(one)["findings"]}
    assert counts == {**dict.fromkeys([*NO_START, "object-id-gap"], 15), "too-few-frames": 8}
    assert str(tmp_path) not in one


def test_summary_and_other_reports(tmp_path):
    root = write_palette(tmp_path / "data", [()], name="<b>")
    page, junit = tmp_path / "report.html", tmp_path / "report.xml"
    result = cli.run("video", "validate", root, "--frames", 1, "--html", page, "--junit", junit)
    assert result.returncode == 1
    assert result.stdout.startswith("FAIL: 1 video in 2 files\n")
    assert "training would silently skip 1 of 1 video: <b>" in result.stdout
    assert "&lt;b&gt;" in page.read_text()
    assert "no-visible-object" in junit.read_text()
