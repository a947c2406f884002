"""Images against tf.io.decode_image. RECORDGATE_IMAGE_CASES=20000 explores further."""

import io
import os
import random
import struct
import subprocess
import sys
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from recordgate.codecs import Undecodable, decode, image_format

CASES = int(os.environ.get("RECORDGATE_IMAGE_CASES", 1500))
LIMIT = 1 << 18
ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2)]
ADAM7 += [(0, 1, 1, 2)]
PNG_DEPTHS = {0: [1, 2, 4, 8, 16], 2: [8, 16], 3: [1, 2, 4, 8], 4: [8, 16], 6: [8, 16]}
PNG_CHUNKS = b"IHDR PLTE IDAT IEND tRNS gAMA sBIT bKGD iCCP tEXt zTXt acTL fcTL ABCD abcd".split()


def image(value, limit=LIMIT):
    return decode(value, "IMAGE", None, limit)


def picture(rng, mode, size=None):
    size = size or (rng.randint(1, 40), rng.randint(1, 40))
    return Image.frombytes(mode, size, rng.randbytes(size[0] * size[1] * 4))


def saved(picture, name, **options):
    file = io.BytesIO()
    picture.save(file, name, **options)
    return file.getvalue()


def png_chunks(rng):
    colour = rng.choice(list(PNG_DEPTHS))
    depth, interlaced = rng.choice(PNG_DEPTHS[colour]), rng.randint(0, 1)
    width, height = rng.randint(1, 20), rng.randint(1, 20)
    bits = depth * {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}[colour]
    rows = b""
    for x, y, dx, dy in ADAM7 if interlaced else [(0, 0, 1, 1)]:
        if columns := len(range(x, width, dx)):
            for _ in range(y, height, dy):
                rows += bytes([rng.randint(0, 4)]) + rng.randbytes((columns * bits + 7) // 8)
    chunks = [(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour, 0, 0, interlaced))]
    if colour == 3:
        chunks.append((b"PLTE", rng.randbytes(3 << depth)))
    if colour < 4 and rng.random() < 0.5:
        chunks.append((b"tRNS", {0: b"\0\1", 2: b"\0\1" * 3, 3: b"\x40\x80"}[colour]))
    data = zlib.compress(rows)
    step = rng.choice([len(data), len(data), 50])
    chunks += [(b"IDAT", data[at : at + step]) for at in range(0, len(data), step)]
    return [*chunks, (b"IEND", b"")]


def png_of(chunks):
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        for kind, data in chunks
    )


def png(rng):
    return png_of(png_chunks(rng))


def jpeg(rng):
    options = {
        "quality": rng.choice([30, 75, 90]),
        "progressive": rng.random() < 0.4,
        "subsampling": rng.randint(0, 2),
        "restart_marker_blocks": rng.choice([0, 0, 2]),
    }
    return saved(picture(rng, rng.choice(["L", "RGB", "RGB", "CMYK"])), "JPEG", **options)


def gif(rng):
    frames = [picture(rng, "RGB").quantize(rng.choice([2, 5, 256]))]
    for _ in range(rng.choice([0, 0, 1, 2])):
        frames.append(frames[-1].copy())
        frames[-1].paste(rng.randint(0, 1), (rng.randint(0, 5), rng.randint(0, 5), 9, 9))
    options = {"transparency": 1} if rng.random() < 0.3 else {}
    return saved(frames[0], "GIF", save_all=True, append_images=frames[1:], **options)


def bmp(rng):
    return saved(picture(rng, rng.choice(["L", "P", "RGB", "RGBA"])), "BMP")


def mutated(rng, value):
    value = bytearray(value)
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        size = len(value)
        at = rng.choice([rng.randint(0, size), rng.randint(0, 40), size - rng.randint(1, 14)])
        at = max(0, min(at, size))
        how = rng.choice(["cut", "flip", "set", "set", "insert", "delete", "marker", "append"])
        if how == "cut":
            del value[at:]
        elif how == "flip" and at < size:
            value[at] ^= 1 << rng.randint(0, 7)
        elif how == "set":
            value[at : at + 1] = [rng.choice([0, 1, 2, 255, rng.randint(0, 255)])]
        elif how == "insert":
            value[at:at] = rng.randbytes(rng.randint(1, 5))
        elif how == "delete":
            del value[at : at + rng.randint(1, 30)]
        elif how == "marker":
            value[at : at + 2] = [255, rng.randint(0xC0, 0xFE)]
        else:
            value += rng.randbytes(rng.randint(1, 9))
    return bytes(value)


def rechunked_png(rng):
    """A PNG that is wrong under checksums that are right."""
    chunks = png_chunks(rng)
    for _ in range(rng.randint(1, 2)):
        at = rng.randrange(len(chunks))
        kind, data = chunks[at]
        how = rng.choice(["change", "change", "add", "add", "copy", "move", "drop"])
        if how == "change":
            chunks[at] = kind, mutated(rng, data)
        elif how == "add":
            size = rng.choice([0, 1, 2, 3, 4, 6, 8, 13, 26, 800])
            chunks.insert(at, (rng.choice(PNG_CHUNKS), rng.randbytes(size)))
        if how in ("move", "drop"):
            del chunks[at]
        if how in ("move", "copy"):
            chunks.insert(rng.randint(0, len(chunks)), (kind, data))
    return png_of(chunks)


@pytest.fixture(scope="module")
def theirs():
    tf = pytest.importorskip("tensorflow")

    def decode_image(value, dtype=np.uint8):
        try:
            return tf.io.decode_image(value, dtype=tf.as_dtype(dtype)).numpy()
        except tf.errors.InvalidArgumentError:
            return None

    return decode_image


@pytest.mark.parametrize("make", [png, jpeg, gif, bmp])
def test_whole_images_decode_to_tensorflows_pixels(theirs, make):
    for seed in range(CASES // 5):
        value = make(random.Random(seed))
        ours = image(value)
        expected = theirs(value, ours.dtype)
        assert image_format(value) == make.__name__.upper()
        assert ours.shape == expected.shape, seed
        if make is jpeg:  # TensorFlow picks libjpeg's less accurate transform.
            assert np.abs(ours.astype(int) - expected).mean() < 4, seed
        else:
            assert np.array_equal(ours, expected), seed
        assert ours.itemsize == (2 if make is png and value[24] == 16 else 1)


DAMAGED = {
    "png": lambda rng: mutated(rng, png(rng)),
    "png_chunks": rechunked_png,
    "jpeg": lambda rng: mutated(rng, jpeg(rng)),
    "gif": lambda rng: mutated(rng, gif(rng)),
    "bmp": lambda rng: mutated(rng, bmp(rng)),
}
# The share of damaged images that TensorFlow may read though we refuse them: a PNG with a chunk
# before its header or a broken animation chunk, and a JPEG that is damaged at its very end.
STRICTER = {"png": 0.002, "png_chunks": 0.04, "jpeg": 0.01, "bmp": 0}


@pytest.mark.parametrize("name", DAMAGED)
def test_damaged_images_are_refused_as_tensorflow_refuses_them(theirs, name):
    accepted = stricter = 0
    for seed in range(CASES):
        value = DAMAGED[name](random.Random(seed))
        try:
            ours = image(value)
        except Undecodable as refusal:
            # TensorFlow returns uninitialised memory for a damaged GIF, so it is not asked.
            if name != "gif" and "--max-pixels" not in str(refusal):
                stricter += theirs(value) is not None
            continue
        accepted += 1
        expected = theirs(value, ours.dtype)
        assert expected is not None, f"only TensorFlow refuses seed {seed}"
        assert ours.shape == expected.shape, seed
        assert name == "jpeg" or np.array_equal(ours, expected), seed
    assert CASES / 20 < accepted < CASES * 0.6
    assert stricter <= CASES * STRICTER.get(name, 0)


@pytest.mark.parametrize("make", [png, jpeg, gif, bmp])
def test_every_cut_is_refused(make):
    for seed in range(4):
        value = make(random.Random(seed))
        for size in range(len(value)):
            with pytest.raises(Undecodable):
                image(value[:size])


RGB = picture(random.Random(0), "RGB", (30, 20))
PIXELS = np.asarray(RGB)
PNG, JPEG = saved(RGB, "PNG"), saved(RGB, "JPEG")
HEADER = (b"IHDR", struct.pack(">IIBBBBB", 300, 300, 8, 2, 0, 0, 0))
ROWS, END = (b"IDAT", zlib.compress(bytes(901 * 300))), (b"IEND", b"")
SHORT_PNG = png_of([HEADER, (b"IDAT", zlib.compress(bytes(901 * 299))), END])
REFUSED = {
    "empty": (b"", "an empty value"),
    "text": (b"photo.jpg", "not a PNG, JPEG, GIF or BMP image: it starts with b'photo.jp'"),
    "cut_jpeg": (JPEG[:-100], "JPEG is cut short: it has no end marker"),
    "12_bit_jpeg": (imagecodecs.jpeg8_encode(PIXELS.astype("u2"), bitspersample=12), "12-bit"),
    "lossless_jpeg": (imagecodecs.jpeg8_encode(PIXELS, lossless=True), "lossless"),
    "png_without_end": (PNG[:-12], "PNG is cut short: it has no end chunk"),
    "png_checksum": (PNG[:-16] + bytes(4) + PNG[-12:], "bad checksum in its IDAT chunk"),
    "png_lacking_a_row": (SHORT_PNG, "its pixel data is invalid"),
    "png_with_two_palettes": (png_of([HEADER, *[(b"PLTE", b"rgb")] * 2, ROWS, END]), "PLTE"),
    "one_bit_bmp": (saved(RGB.convert("1"), "BMP"), "BMP has 1 bits a pixel"),
}


@pytest.mark.parametrize(("value", "reason"), REFUSED.values(), ids=list(REFUSED))
def test_a_refusal_gives_its_reason(theirs, value, reason):
    with pytest.raises(Undecodable, match=reason):
        image(value)
    assert theirs(value) is None


READ = {
    "bytes_after_a_jpeg": JPEG + b"trailer",
    "bytes_between_jpeg_segments": JPEG[:20] + b"junk" + JPEG[20:],
    "jpeg_with_a_thumbnail": saved(RGB, "JPEG", comment=saved(RGB.resize((4, 4)), "JPEG")),
    "jpeg_411": imagecodecs.jpeg8_encode(PIXELS, subsampling="411"),
    "jpeg_stored_as_rgb": saved(RGB, "JPEG", keep_rgb=True),
    "bytes_after_a_png": PNG + b"trailer",
    "animated_png": saved(RGB, "PNG", save_all=True, append_images=[RGB.rotate(90)]),
    "png_with_a_bad_profile": png_of([HEADER, (b"iCCP", b"x\0\0junk"), ROWS, END]),
    "png_with_a_huge_comment": png_of([HEADER, (b"tEXt", b"k\0" + b"v" * 9_000_000), ROWS, END]),
}


@pytest.mark.parametrize("value", READ.values(), ids=list(READ))
def test_oddities_that_tensorflow_reads_are_read(theirs, value):
    ours, expected = image(value), theirs(value)
    assert ours.shape == expected.shape
    assert np.abs(ours.astype(int) - expected).mean() < 4


def test_webp_is_refused_with_the_reason():
    value = saved(RGB, "WEBP")
    assert image_format(value) == "WEBP"
    with pytest.raises(Undecodable, match=r"TensorFlow 2\.16 cannot read"):
        image(value)


@pytest.mark.parametrize("name", ["PNG", "JPEG", "GIF", "BMP"])
def test_the_pixel_limit_is_inclusive(name):
    assert image(saved(RGB, name), 600).size == 1800
    with pytest.raises(Undecodable, match="30 x 20 pixels is past the --max-pixels limit of 599"):
        image(saved(RGB, name), 599)


def test_the_pixel_limit_needs_only_the_header():
    with pytest.raises(Undecodable, match="--max-pixels"):
        image(png_of([(b"IHDR", struct.pack(">IIBBBBB", 10**6, 10**6, 8, 2, 0, 0, 0))]))


def test_refused_pngs_do_not_hold_on_to_memory():
    tracemalloc.start()
    try:
        for _ in range(50):
            with pytest.raises(Undecodable):
                image(SHORT_PNG)
        assert tracemalloc.get_traced_memory()[0] < 300 * 300 * 3
    finally:
        tracemalloc.stop()


def outcome(value):
    try:
        return image(value).tobytes()
    except Undecodable as refusal:
        return str(refusal)


def test_threads_get_the_same_outcomes_and_print_nothing(capfd, caplog):
    values = [make(random.Random(seed)) for make in DAMAGED.values() for seed in range(200)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(outcome, values)) == [outcome(value) for value in values]
    assert capfd.readouterr() == ("", "")
    assert not caplog.records


def test_importing_loads_no_codec():
    code = "import sys, recordgate.codecs; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "imagecodecs"} & set(modules)
