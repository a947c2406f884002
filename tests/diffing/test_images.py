"""Images differ if their EXIF orientation or their palette indexes do. Pillow writes them."""

import io

import numpy as np
import pytest
from PIL import Image

import recordgate
from tests.support.records import dataset

COLOURS = np.array([[0, 0, 0], [200, 0, 0], [0, 200, 0]])
REGIONS = np.arange(256).reshape(16, 16) % 3
TOLERANCES = ["", "min_psnr: 25", "atol: 30", "max_differing_fraction: 0.05"]


def saved(image, format, **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def photo(format, orientation=None):
    exif = Image.Exif()
    exif.update({0x112: orientation} if orientation else {})
    return saved(Image.linear_gradient("L").resize((16, 16)), format, exif=exif)


def mask(format, order=(0, 1, 2), regions=REGIONS, colours=COLOURS, **options):
    """`order` gives each colour's index."""
    image = Image.fromarray(np.array(order, np.uint8)[regions])
    image.putpalette(colours[np.argsort(order)].ravel().tolist())
    return saved(image, format, optimize=False, **options)


def details(folder, before, after, tolerance=""):
    contract = 'feature { name: "image" encoding: IMAGE }'
    contract += f'tolerance {{ features: "image" {tolerance} }}' if tolerance else ""
    old = dataset(folder / "old", {"a.tfrecord": [{"image": before}]}, contract)
    new = dataset(folder / "new", {"a.tfrecord": [{"image": after}]})
    return [f"{f.code}: {f.samples[0].detail}" for f in recordgate.diff(old, new).findings]


@pytest.mark.parametrize("tolerance", TOLERANCES)
@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_no_tolerance_excuses_another_orientation(tmp_path, format, tolerance):
    assert details(tmp_path, photo(format), photo(format, 1), tolerance) == []
    assert details(tmp_path, photo(format, 6), photo(format), tolerance) == [
        "values-differ: EXIF orientation 6 became 1"
    ]


@pytest.mark.parametrize("tolerance", TOLERANCES)
@pytest.mark.parametrize("format", ["PNG", "GIF", "BMP"])
def test_the_same_colours_under_other_indexes_differ(tmp_path, format, tolerance):
    same = mask(format, bits=8, interlace=False, dpi=(10, 10))
    assert same != mask(format) and details(tmp_path, mask(format), same, tolerance) == []
    assert details(tmp_path, mask(format), mask(format, (0, 2, 1)), tolerance) == [
        f"values-differ: 170 of 256 palette indexes differ; at [{'0, ' * (format == 'GIF')}0, 1], "
        "1 became 2"
    ]


@pytest.mark.parametrize("format", ["PNG", "GIF", "BMP"])
def test_tolerances_still_allow_what_they_say(tmp_path, format):
    requantized = mask(format, (2, 0, 1), colours=COLOURS + 1)
    assert details(tmp_path, mask(format), requantized, "min_psnr: 25") == []
    assert details(tmp_path, mask(format), mask(format, colours=COLOURS + 1)) != []
    one_pixel = REGIONS.copy()
    one_pixel[0, 0] = 1
    after = mask(format, regions=one_pixel)
    assert details(tmp_path, mask(format), after, "max_differing_fraction: 0.05") == []


def test_a_mask_that_became_rgb_differs(tmp_path):
    rgb = saved(Image.fromarray(COLOURS.astype(np.uint8)[REGIONS]), "PNG")
    assert details(tmp_path, mask("PNG"), rgb) == ["values-differ: the image lost its palette"]


def test_a_grey_bmp_has_no_palette(tmp_path):
    grey = Image.linear_gradient("L").resize((16, 16))
    assert details(tmp_path, saved(grey, "BMP"), saved(grey, "PNG")) == []
