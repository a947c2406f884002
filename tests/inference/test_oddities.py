"""The suspects about values, labels, images, repeats and splits, and the forms that list them."""

import json
import random

import pytest
from PIL import Image, ImageEnhance, ImageFilter

import recordgate
from tests.support import cli
from tests.support.media import encode, scene, words
from tests.support.records import counts, dataset

KINDS = ["oak", "elm", "ash"]


def trees(seed, count):
    rng = random.Random(seed)
    return [
        {
            "target": (kind := rng.randrange(3)),
            "kind": KINDS[kind],
            "soil": rng.choice(["Wet clay", "Sand"]),
            "rings": rng.randrange(5, 90),
            "worth": rng.lognormvariate(0, 1.2),
            "lean": [rng.gauss(0, 1) for _ in range(3)],
        }
        for _ in range(count)
    ]


TRAIN, VAL = trees(0, 600), trees(1, 200)


def infer(folder, *flags, **splits):
    """Each suspect, with its records. The contract must pass the data."""
    data = dataset(
        folder / "data", {f"{name.replace('_', '/')}.tfrecord": own for name, own in splits.items()}
    )
    result = cli.run("infer", data, "-o", folder / "c", "--json", "-", *flags)
    assert result.returncode == 0 and recordgate.validate(data, folder / "c").passed
    found = json.loads(result.stdout)["suspects"]
    return {own["suspect"]: [sample["record"] for sample in own["samples"]] for own in found}


def test_sound_data_has_none_and_gets_its_label(tmp_path):
    assert (
        infer(tmp_path, train=TRAIN, val=VAL, test=[r | {"target": -1} for r in trees(2, 99)]) == {}
    )
    assert 'label: "target"' in (tmp_path / "c").read_text()


@pytest.mark.parametrize(
    ("change", "suspect"),
    [
        ({"rings": 400}, "rings is 400, far above the rest"),
        ({"rings": -1}, "rings is -1, far below the rest"),
        ({"worth": 9999.0}, "worth is 9999, far above the rest"),
        ({"soil": "?"}, 'soil is "?", which may stand for no value'),
        ({"soil": "wet_clay."}, 'soil is "wet_clay.", and elsewhere "Wet clay"'),
        ({"target": -1}, "target is -1, and no other class is negative"),
        ({"target": 7}, "target has the rare class 7"),
    ],
)
def test_an_odd_value(tmp_path, change, suspect):
    train = [row | change if n in (70, 500) else row for n, row in enumerate(TRAIN)]
    assert infer(tmp_path, train=train) == {suspect: [70, 500]}


@pytest.mark.parametrize(
    ("change", "suspect"),
    [
        (lambda row: {"rings": row["rings"] * 12}, "val differs from train in rings"),
        (lambda row: {"target": 2 - row["target"]}, "target stands for another kind in val"),
    ],
)
def test_a_split_that_differs(tmp_path, change, suspect):
    assert list(infer(tmp_path, train=TRAIN, val=[row | change(row) for row in VAL])) == [suspect]


def test_a_stuck_position_and_repeats(tmp_path):
    stuck = [row | {"lean": [*row["lean"][:2], 0.5]} for row in VAL]
    assert infer(tmp_path, train_a=stuck, train_b=stuck[::-1]) == {
        "a shard repeats another": [None],
        "lean[2] never varies, and the rest of it does": [],
        "a record repeats": list(range(10)),
    }


def test_a_label_that_is_not_there_is_refused(tmp_path):
    data = dataset(tmp_path, {"a.tfrecord": VAL})
    assert "soil" in cli.refusal("infer", data, "--label", "y")


def test_bad_images_and_edited_leaks_are_on_the_page(tmp_path):
    bad = {
        "is blank": Image.new("RGB", (160, 120), "white"),
        "is dark": ImageEnhance.Brightness(scene(91)).enhance(0.1),
        "is blurred": scene(92).filter(ImageFilter.GaussianBlur(8)),
        "is tiny beside the rest": scene(93).resize((16, 12)),
        "has an odd aspect beside the rest": scene(94).resize((300, 40)),
    }
    train = [*bad.values(), *map(scene, range(40))]
    val = [scene(n).resize((120, 90)) for n in range(37, 50)]
    own = {"train": train, "val": val}
    splits = {
        name: [{"<i>": encode(p, "jpeg", quality=95)} for p in some] for name, some in own.items()
    }
    found = infer(tmp_path, "--html", tmp_path / "page", **splits)
    assert found.pop("<i> is in two splits") == [0, 1, 2]
    found.pop("val differs from train in <i>")
    assert found == {f"<i> {oddity}": [n] for n, oddity in enumerate(bad)}
    page = (tmp_path / "page").read_text()
    assert page.count("data:image/png") == len(bad) + 2 * 3 and "<i>" not in page


def test_a_split_of_exact_copies_is_broken_and_an_edited_text_is_stopped_tomorrow(tmp_path):
    texts = [{"id": n, "text": words(n % 100, 40)} for n in range(120)]
    assert infer(tmp_path, train=texts[:80], val=texts[80:100]) == {}
    later = {"train.tfrecord": texts[:80], "val.tfrecord": [{"id": 0, "text": words(5, 38)}]}
    report = recordgate.validate(dataset(tmp_path / "later", later), tmp_path / "c")
    assert counts(report) == {("leaked-record", "text"): 1} and not report.passed
    copied = {"train.tfrecord": texts[:80], "val.tfrecord": texts[80:]}
    assert cli.run("infer", dataset(tmp_path / "copied", copied)).returncode == 1
