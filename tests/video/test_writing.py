"""`video sample --tfrecord`, read back by TensorFlow and by `recordgate validate`."""

import os

import numpy as np
import pytest
from PIL import Image

from tests.support import cli
from tests.support.places import real
from tests.video.datasets import (
    HEIGHT,
    WIDTH,
    WRITERS,
    codes,
    labels,
    palette,
    sample,
    save,
    validate,
    video,
    write_palette,
)


def parse(out):
    """Each record's context and feature lists, with the masks decoded."""
    tf = pytest.importorskip("tensorflow")

    fixed, steps = tf.io.FixedLenFeature, tf.io.FixedLenSequenceFeature
    context = {
        "video": fixed([], tf.string),
        "height": fixed([], tf.int64),
        "width": fixed([], tf.int64),
        "object_ids": tf.io.RaggedFeature(tf.int64),
    }
    lists = {
        "frames": steps([], tf.int64),
        "images": steps([], tf.string),
        "masks": tf.io.RaggedFeature(tf.string),
    }
    clips = []
    for record in tf.data.TFRecordDataset(str(out / "clips.tfrecord")):
        once, each = tf.io.parse_single_sequence_example(record, context, lists)
        masks = each.pop("masks").to_list()
        clip = {name: np.asarray(value).tolist() for name, value in {**once, **each}.items()}
        clip["masks"] = [[tf.io.decode_png(m).numpy()[..., 0] for m in step] for step in masks]
        clip["shapes"] = [tuple(tf.io.decode_image(image).shape) for image in clip["images"]]
        clips.append(clip)
    return clips


def passes(out):
    report = cli.report("validate", out)
    assert (report["findings"], report["contract"]) == ([], "contract.pbtxt")
    return report["records"]


@pytest.mark.parametrize("layout", WRITERS)
def test_tensorflow_reads_the_right_values(tmp_path, layout):
    objects = [(1, 2, 3), (1,), (2, 3), (), (1, 2, 3)]
    root, out = tmp_path / "data", tmp_path / "out"
    for name in "a", "b":
        WRITERS[layout](root, objects, name=name, step=2)
    flags = "--step", 2, "--frames", 4, "--max-objects", 2, "--reverse-prob", 1
    lines = sample(root, *flags, "--tfrecord", out)
    assert lines == sample(root, *flags)
    assert passes(out) == 2
    for line, clip in zip(lines, parse(out), strict=True):
        assert clip["video"].decode() == line["video"]
        assert (clip["height"], clip["width"]) == (HEIGHT, WIDTH)
        assert clip["frames"] == line["frames"] == [8, 6, 4, 2]
        assert clip["object_ids"] == line["object_ids"]
        for frame, image, masks in zip(clip["frames"], clip["images"], clip["masks"], strict=True):
            assert image == (root / f"JPEGImages/{line['video']}/{frame:05d}.jpg").read_bytes()
            truth = labels(*objects[frame // 2])
            expected = [truth == id_ + (layout == "json") for id_ in line["object_ids"]]
            assert np.array_equal(masks, expected)


def test_both_sa_v_layouts_give_the_stated_masks(tmp_path):
    masks = []
    for folder in "per_object", "sav_json":
        sample(real(f"vos/{folder}"), "--eval", "--step", 4, "--tfrecord", tmp_path / folder)
        masks.append(np.array(parse(tmp_path / folder)[0]["masks"]))
    assert np.array_equal(*masks)
    whole, hidden = [100, 48, 16], [100, 0, 16]
    assert masks[0].sum(axis=(2, 3)).tolist() == [whole, whole, hidden, whole]


def test_an_unannotated_frame_of_an_evaluation_clip_has_no_masks(tmp_path):
    root, out = write_palette(tmp_path / "data", [(1, 2, 255)] * 2, step=2), tmp_path / "out"
    sample(root, "--eval", "--tfrecord", out)
    assert [len(step) for step in parse(out)[0]["masks"]] == [2, 0, 2]
    assert passes(out) == 1


def test_a_frame_that_only_pillow_reads_is_encoded_again(tmp_path):
    root, out = write_palette(tmp_path / "data", [(1,)]), tmp_path / "out"
    save(root / "JPEGImages/v/00000.jpg", Image.new("RGB", (WIDTH, HEIGHT)), format="TIFF")
    sample(root, "--eval", "--tfrecord", out)
    assert parse(out)[0]["shapes"] == [(HEIGHT, WIDTH, 3)]


def test_damaged_videos_are_named_and_left_out(tmp_path):
    root, out = tmp_path / "data", tmp_path / "out"
    for name in "abcd":
        write_palette(root, [(1,)] * 2, name=name)
    (root / "JPEGImages/a/00001.jpg").write_bytes(b"")
    save(root / "Annotations/b/00001.png", palette(labels(1)[:10]))
    save(root / "JPEGImages/c/00001.jpg", Image.new("RGB", (5, 5)))
    status, lines, err = video("sample", root, "--frames", 2, "--tfrecord", out)
    assert (status, lines.count("\n")) == (1, 1)
    assert [line.split(": ")[:2] for line in err.splitlines()[:3]] == [
        ["a", "undecodable"],
        ["b", "size-mismatch"],
        ["c", "size-mismatch"],
    ]
    assert [clip["video"] for clip in parse(out)] == [b"d"]


def test_no_clip_leaves_no_folder(tmp_path):
    root = write_palette(tmp_path / "data", [()])
    assert video("sample", root, "--eval", "--tfrecord", tmp_path / "out")[0] == 1
    assert os.listdir(tmp_path) == ["data"]


def test_the_bytes_do_not_depend_on_the_threads(tmp_path):
    for name in "abcdef":
        write_palette(tmp_path, [(1, 2)] * 3, name=name)
    for jobs in 1, 4:
        sample(tmp_path, "--frames", 2, "--jobs", jobs, "--tfrecord", tmp_path / str(jobs))
    assert len({(tmp_path / jobs / "clips.tfrecord").read_bytes() for jobs in "14"}) == 1


def test_out_is_a_new_local_folder_outside_the_inputs(tmp_path):
    write_palette(tmp_path, [(1,)])
    for out, message in (
        (tmp_path, "already holds files"),
        (tmp_path / "JPEGImages/out", "among the frames"),
        (f"file://{tmp_path}/out", "local paths only"),
    ):
        status, lines, err = video("sample", tmp_path, "--eval", "--tfrecord", out)
        assert (status, lines) == (2, "")
        assert message in err
    assert sorted(os.listdir(tmp_path)) == ["Annotations", "JPEGImages"]


def test_a_half_written_frame_is_not_encoded_again(tmp_path):
    root = write_palette(tmp_path / "data", [(1,)])
    frame = root / "JPEGImages/v/00000.jpg"
    frame.write_bytes(frame.read_bytes()[:-6] + bytes(1000))
    assert codes(validate(root, "--frames", 1)) == {"undecodable"}
    status, lines, err = video("sample", root, "--frames", 1, "--tfrecord", tmp_path / "out")
    assert (status, lines, "no end marker" in err) == (1, "", True)


def test_a_missing_mask_is_not_written_as_an_absent_object(tmp_path):
    root = WRITERS["per-object"](tmp_path / "data", [(1, 2)] * 4)
    (root / "Annotations/v/001/00002.png").unlink()
    assert [clip["frames"] for clip in sample(root, "--frames", 3)] == [[0, 1, 3]]
    status, lines, err = video("sample", root, "--eval", "--tfrecord", tmp_path / "out")
    assert (status, lines, "no mask for frame 2" in err) == (1, "", True)
