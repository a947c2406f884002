"""Fuzzes the parsers of run-length encoded masks and SA-V annotation files.

Any exception but BadAnnotation is a crash.
"""

import json
from contextlib import suppress

import atheris

from fuzz.running import run

with atheris.instrument_imports(include=["recordgate.video"]):
    from recordgate.video.faults import BadAnnotation
    from recordgate.video.rle import parse_rle
    from recordgate.video.sav import parse_masklets

MAX_PIXELS = 1 << 20


def check_rle(value: object) -> None:
    try:
        rle = parse_rle(value, MAX_PIXELS)
    except BadAnnotation:
        return
    pixels = rle.pixels()
    assert pixels.shape == (rle.height, rle.width)
    assert pixels.sum() == rle.area


def one_input(data: bytes) -> None:
    # Read as a height, a width and counts, mutations reach the decoder without being JSON.
    check_rle({"size": list(data[:2]), "counts": data[2:].decode("latin-1")})
    masklets = None
    with suppress(BadAnnotation):
        masklets = parse_masklets(data)
    if masklets is None:
        return
    assert masklets.step is None or masklets.step >= 1
    assert all(int(value) >= 0 for value in masklets.stated.values())
    for row in filter(None, masklets.rows):
        assert len(row) == masklets.objects
        for value in row:
            check_rle(value)


def seeds() -> list[bytes]:
    counts = ["<", "0<", "321O30", "0130000"]
    masks = [{"size": [3, 4], "counts": text} for text in counts]
    stated = {"video_height": 3.0, "video_width": 4.0, "video_frame_count": 5.0, "masklet_num": 2}
    documents = [
        [masks],
        {"masklet": [masks[:2], masks[2:]], **stated},
        {"masks": [masks[:2], None, [masks[2], None]], "fps": 6},
        {"masklet": [[{"size": [32, 48], "counts": "P`1"}]], "fps": [24.0]},
        {"masklet": [[{"size": [3, 4], "counts": [3, 9]}], [[]]], "fps": "12"},
    ]
    return [
        *(json.dumps(document).encode() for document in documents),
        *(b"\x03\x04" + text.encode() for text in counts),
        b"\x20\x30P`1",
    ]


if __name__ == "__main__":
    run(one_input, seeds)
