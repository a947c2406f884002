import io
import random

import pytest
from PIL import Image

from recordgate.codecs import decode
from recordgate.codecs.exif import orientation
from recordgate.codecs.sniffing import stated_shape
from tests.support import cli
from tests.support.media import photo
from tests.support.records import dataset

MODES = {"PNG": "1 L LA P RGB RGBA I;16", "JPEG": "L RGB CMYK", "GIF": "P", "BMP": "L RGB RGBA"}


@pytest.mark.parametrize("options", [{}, {"transparency": 0}])
@pytest.mark.parametrize(("kind", "mode"), [(k, m) for k in MODES for m in MODES[k].split()])
def test_the_header_gives_the_shape_that_decoding_does(kind, mode, options):
    Image.new(mode, (5, 3)).save(file := io.BytesIO(), kind, **(options if mode in "LP" else {}))
    assert stated_shape(file.getvalue()) == decode(file.getvalue(), "IMAGE", None, 99).shape[-3:]


@pytest.mark.parametrize("kind", ["jpeg", "png", "gif", "bmp"])
def test_a_damaged_header_raises_nothing(kind):
    rng, whole = random.Random(0), photo(0, kind=kind, orientation=6)
    for _ in range(500):
        value = bytearray(whole[: rng.randrange(9, len(whole))])
        value[rng.randrange(min(len(value), 80))] = rng.randrange(256)
        assert len(stated_shape(bytes(value)) or "any") == 3 and 1 <= orientation(bytes(value)) <= 8


def test_a_gif_has_the_size_of_its_largest_frame_and_a_jpeg_may_have_stray_bytes():
    gif, jpeg = bytearray(photo(0, kind="gif")), photo(0)
    gif[6:10] = b"\xff\x01\xff\x01"
    for value in bytes(gif), jpeg[:20] + b"\0\xff\0\xff\xd0" + jpeg[20:]:
        assert stated_shape(value) == decode(value, "IMAGE", None, 1 << 20).shape[-3:]


def test_show_prints_a_rotation(tmp_path):
    data = dataset(tmp_path, {"a.tfrecord": [{"i": photo(0, orientation=8)}, {"i": photo(0)}]})
    assert cli.run("show", data).stdout.count("EXIF orientation 8") == 1
