"""Reads an image's EXIF orientation, with no pixel decoded."""

import struct

from recordgate.codecs import jpeg, png
from recordgate.codecs.refusal import Undecodable
from recordgate.codecs.sniffing import image_format

_EXIFS = {"JPEG": jpeg.exif, "PNG": png.exif}
_ORIENTATION_TAG = 0x0112


def orientation(value: bytes) -> int:
    """EXIF's, from 1 to 8. It is 1, upright, if there is none that a viewer would apply."""
    read = _EXIFS.get(image_format(value) or "")
    try:
        tiff = read(value) if read else b""
        order = {b"II": "<", b"MM": ">"}[tiff[:2]]
        [start] = struct.unpack_from(f"{order}I", tiff, 4)
        [count] = struct.unpack_from(f"{order}H", tiff, start)
        for at in range(start + 2, start + 2 + 12 * count, 12):
            tag, kind = struct.unpack_from(f"{order}HH", tiff, at)
            if tag == _ORIENTATION_TAG:
                [found] = struct.unpack_from(order + {3: "H", 4: "I"}[kind], tiff, at + 8)
                return int(found) if 1 <= found <= 8 else 1
    except (Undecodable, struct.error, KeyError):
        pass
    return 1
