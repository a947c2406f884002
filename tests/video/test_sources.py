"""Every set in the test data gives the result that its SOURCES.tsv states."""

import json

import numpy as np
import pytest

from recordgate.video import BadVideo, EvalSampler, RandomUniformSampler, find_videos
from tests.support.places import real, sources
from tests.video.datasets import codes, details, sample, skipped, validate

FOUR = (0, 1, 2, 3)
NO_START = {"no-visible-object", "empty-first-frame"}

# With clips of 4: findings; whether SAM 2 skips it; our random clips' starts; our evaluation clip.
PALETTE = {
    "palette_ok/two_objects": (set(), 0, set(range(7)), (tuple(range(10)), (1, 2))),
    "palette_ok/late_object": (set(), 0, set(range(5)), (tuple(range(8)), (1,))),
    "palette_ok/every_fifth": (set(), 0, {0, 5, 10, 15, 20}, (tuple(range(0, 36, 5)), (1, 2))),
    "palette_traps/void_255": ({"void-label?"}, 0, {0}, (FOUR, (1, 2))),
    "palette_traps/rgb_mask": ({"not-palette"}, 0, {"not-palette"}, "not-palette"),
    "palette_traps/too_short": ({"too-few-frames"}, 1, {"too-few-frames"}, ((0, 1), (1, 2))),
    "palette_traps/all_empty": (NO_START, 1, {"no-visible-object"}, "empty-first-frame"),
    "palette_traps/first_frame_empty": ({"empty-first-frame"}, 0, {1, 2}, "empty-first-frame"),
    "palette_traps/object_only_at_end": (NO_START, 1, {"no-visible-object"}, "empty-first-frame"),
    "palette_traps/missing_mask": ({"missing-mask"}, 0, {"too-few-frames"}, (FOUR, (1, 2))),
    "palette_traps/size_mismatch": ({"size-mismatch"}, 0, {0}, (FOUR, (1, 2))),
    "palette_traps/prefixed_names": ({"bad-frame-name"}, 1, {"bad-frame-name"}, "bad-frame-name"),
    "palette_traps/unpadded_names": ({"bad-frame-name"}, 0, {0}, ((0, 4, 8, 12), (1, 2))),
    "palette_traps/png_frames": ({"missing-frame"}, 1, {"missing-frame"}, "missing-frame"),
}


def outcome(sampler, video, describe):
    try:
        return describe(sampler.sample(video))
    except BadVideo as error:
        return error.code


def test_every_set_has_a_case():
    real("vos")
    paths = {row["path"].replace("/*", "").rstrip("/") for row in sources("vos")}
    assert paths == {*PALETTE, "per_object", "sav_json", "rle_cases.json"}


@pytest.mark.parametrize("path", PALETTE)
def test_palette_videos(tmp_path, path):
    found, skips, starts, evaluation = PALETTE[path]
    folder, name = path.split("/")
    root, only = real(f"vos/{folder}"), tmp_path / "list.txt"
    only.write_text(name)
    report = validate(root, "--list", only, "--frames", 4)
    assert (codes(report), skipped(report)) == (found, skips)
    of_videos = [finding for finding in report["findings"] if finding["code"] != "empty-dataset"]
    assert all(s["id"] == name for finding in of_videos for s in finding["samples"])
    assert len(report["findings"]) - len(of_videos) == skips  # Its only video is skipped.
    (video,) = find_videos(root, list_file=only)
    samplers = [RandomUniformSampler(frames=4, seed=seed) for seed in range(50)]
    assert {outcome(s, video, lambda clip: clip.frames[0]) for s in samplers} == starts
    assert outcome(EvalSampler(), video, lambda c: (c.frames, c.object_ids)) == evaluation


def test_the_traps_together():
    report = validate(real("vos/palette_traps"), "--frames", 4)
    assert (report["records"], report["unit"]) == (11, "video")
    assert report["notes"] == [
        "with clips of 4 frames, training would silently skip 5 of 11 videos: "
        "all_empty, object_only_at_end, png_frames, prefixed_names, too_short"
    ]
    assert "object ids 12, 13, 22, 28" in details(report)
    assert "size_mismatch/00001.png: 24x16" in details(report)


def test_reversal_rescues_an_object_at_the_end():
    clips = sample(real("vos/palette_ok"), "--frames", 4, "--reverse-prob", 1)
    assert all(clip["frames"] == sorted(clip["frames"], reverse=True) for clip in clips)
    (video,) = (v for v in find_videos(real("vos/palette_traps")) if v.name == "object_only_at_end")
    assert RandomUniformSampler(frames=4, reverse_prob=1e-12).sample(video).frames == FOUR[::-1]
    assert skipped(validate(real("vos/palette_traps"), "--frames", 4, "--reverse-prob", 0.5)) == 4


def test_valid_palette_set_needs_no_options():
    report = validate(real("vos/palette_ok"))
    assert (report["findings"], report["records"], report["files"]) == ([], 3, 52)
    assert "appears after the first frame" in report["notes"][1]
    assert report["notes"][1].endswith(": late_object")


@pytest.mark.parametrize(
    ("folder", "ids", "without_step"),
    [("per_object", [1, 2, 3], "missing-mask"), ("sav_json", [0, 1, 2], "bad-metadata")],
)
def test_sparse_sets_need_their_step(folder, ids, without_step):
    root = real(f"vos/{folder}")
    assert validate(root, "--step", 4)["verdict"] == "FAIL"  # No video fills a clip of 8.
    assert validate(root, "--step", 4, "--frames", 4)["findings"] == []
    report = validate(root, "--frames", 4)
    assert codes(report) == {without_step}
    assert "--step 4 fits" in details(report)
    clip = {"video": "clip", "frames": [0, 4, 8, 12], "object_ids": ids}
    assert sample(root, "--step", 4, "--eval") == sample(root, "--step", 4, "--frames", 4) == [clip]
    (video,) = find_videos(root, step=4)
    clips = (RandomUniformSampler(frames=1, seed=seed).sample(video) for seed in range(30))
    assert {c.object_ids for c in clips if c.frames == (8,)} == {(ids[0], ids[2])}


def test_rle_cases():
    from recordgate.video.rle import parse_rle

    for case in json.loads(real("vos/rle_cases.json").read_text()):
        rle = parse_rle(case["rle"], 1 << 20)
        assert (rle.runs, rle.area) == (case["runs"], case["area"])
        assert np.array_equal(rle.pixels(), [list(map(int, row)) for row in case["rows"]])
