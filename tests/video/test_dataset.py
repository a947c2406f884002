"""Finding the folders, the layout and the videos."""

import shutil

import pytest

from recordgate.video import find_videos
from tests.video.datasets import (
    WRITERS,
    codes,
    details,
    sample,
    skipped,
    validate,
    video,
    write_json,
    write_palette,
)


def refusal(*args):
    status, out, err = video(*args)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert "unexpected" not in err
    return err


@pytest.fixture
def root(tmp_path):
    for name in "a", "b", "c":
        write_palette(tmp_path / "data", [(1,)] * 8, name=name)
    return tmp_path / "data"


def as_davis(root, *sizes):
    for folder in root / "JPEGImages", root / "Annotations":
        plain = folder.rename(root / "plain")
        for size in sizes:
            shutil.copytree(plain, folder / size)
        shutil.rmtree(plain)


@pytest.mark.parametrize("layout", WRITERS)
def test_layout_is_recognised(tmp_path, layout):
    assert [v.layout for v in find_videos(WRITERS[layout](tmp_path, [(1,)]))] == [layout]


def test_davis_with_one_resolution(root):
    as_davis(root, "480p")
    report = validate(root)
    assert (report["findings"], report["records"]) == ([], 3)


def test_davis_with_two_resolutions_needs_one_named(root):
    as_davis(root, "480p", "Full-Resolution")
    assert "480p, Full-Resolution; choose one with --images" in refusal("validate", root)
    for folders in {"images": "JPEGImages/480p"}, {"annotations": root / "Annotations/480p"}:
        first = find_videos(root, **folders)[0]
        assert (first.images, first.annotations) == ("JPEGImages/480p", "Annotations/480p")


def test_folders_of_any_name(root, monkeypatch):
    (root / "JPEGImages").rename(root / "frames")
    (root / "Annotations").rename(root.parent / "truth")
    assert "no JPEGImages folder; name the folder with --images" in refusal("validate", root)
    monkeypatch.chdir(root.parent)
    report = validate("data", "--images", "frames/", "--annotations", "truth")
    assert (report["findings"], report["records"]) == ([], 3)
    (root.parent / "frames").mkdir()
    assert "both here and in data" in refusal("validate", "data", "--images", "frames")


def test_mixed_layouts_need_a_choice(root):
    write_json(root, [(1,)] * 8, name="d")
    assert "json (d_manual.json) and palette (a)" in refusal("validate", root)
    assert details(validate(root, "--layout", "palette")) == "Annotations/d: no folder of masks"


LISTS = {
    "plain": b"a\nc\n",
    "windows": b"\xef\xbb\xbfa\r\nc",
    "untidy": b"\n c \t\n\na/\na\n",
    "extensions": b"a.mp4\nc.mp4\n",
}


@pytest.mark.parametrize("text", LISTS.values(), ids=list(LISTS))
def test_list_file(root, text):
    (root / "val.txt").write_bytes(text)
    report = validate(root, "--list", "val.txt")
    assert (report["findings"], report["records"]) == ([], 2)
    assert ("byte order mark" in str(report["notes"])) == text.startswith(b"\xef")
    assert [clip["video"] for clip in sample(root, "--list", root / "val.txt")] == ["a", "c"]


def test_list_entries_that_training_would_skip(root):
    write_palette(root, [(1,)] * 8, name="d.1")
    (root / "val.txt").write_text("a\ngone\nd.1\n")
    report = validate(root, "--list", "val.txt")
    assert (codes(report), skipped(report)) == ({"missing-file", "bad-frame-name"}, 2)
    assert codes(validate(root)) == set()


@pytest.mark.parametrize("line", ["../a", "/JPEGImages/480p/a/00000.jpg", "a\0"])
def test_a_list_entry_stays_in_the_dataset(root, line):
    (root / "val.txt").write_text(f"a\n{line}\n")
    assert "val.txt:2: " in refusal("validate", root, "--list", "val.txt")


def test_no_videos(root, tmp_path):
    (root / "none.txt").write_text("\n")
    for folder in "JPEGImages", "Annotations":
        (tmp_path / "empty" / folder).mkdir(parents=True)
    for args in [root, "--list", "none.txt"], [tmp_path / "empty"]:
        assert codes(validate(*args)) == {"empty-dataset"}
        status, out, err = video("sample", *args)
        assert (status, out, err.split(":")[0]) == (1, "", "empty-dataset")


@pytest.mark.parametrize("command", ["validate", "sample"])
def test_urls_and_absent_paths_are_refused(root, command):
    url = f"file://{root}"
    for args in [url], *([root, flag, url] for flag in ("--images", "--annotations", "--list")):
        assert "local paths only" in refusal(command, *args)
    assert "is not a folder" in refusal(command, root / "gone")
    assert "gone does not exist" in refusal(command, root, "--list", "gone")


def test_flags_that_do_not_go_together(root):
    assert "--seed" in refusal("sample", root, "--eval", "--seed", 0)
    assert "Beam" in refusal("sample", root, "--", "--runner=FnApiRunner")


def test_a_report_does_not_replace_an_input(root):
    assert "is not a report" in refusal(
        "validate", root, "--json", root / "Annotations/a/00000.png"
    )
