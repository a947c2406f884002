"""GIF as TensorFlow reads it: frames x height x width x RGB, each frame drawn over the last.

The canvas is as large as the largest frame, whatever the file says. TensorFlow returns the pixels
that a cut or damaged GIF lacks as uninitialised memory; here such a GIF is refused.
"""

import struct
from typing import Any, NamedTuple

import numpy as np
from imagecodecs import GifError, gif_decode
from numpy.typing import NDArray

from recordgate.codecs.refusal import Undecodable, check_pixels

_EXTENSION, _IMAGE, _TRAILER, _GRAPHIC_CONTROL = 0x21, 0x2C, 0x3B, 0xF9
_HAS_PALETTE, _INTERLACED = 0x80, 0x40
_DESCRIPTOR = struct.Struct("<HHHHB")


class _Frame(NamedTuple):
    left: int
    top: int
    width: int
    height: int
    flags: int
    palette: bytes
    transparent: int
    data: bytes


def decode_gif(value: bytes, max_pixels: int) -> NDArray[Any]:
    try:
        frames = _read_frames(value)
    except (IndexError, struct.error) as error:
        raise Undecodable("GIF is cut short") from error
    if not frames:
        raise Undecodable("GIF holds no image")
    return _compose(frames, max_pixels)


def _compose(frames: list[_Frame], max_pixels: int) -> NDArray[Any]:
    width = max(frame.width for frame in frames)
    height = max(frame.height for frame in frames)
    check_pixels("GIF", width, height, max_pixels, len(frames))
    pixels = np.zeros((len(frames), height, width, 3), np.uint8)
    for number, frame in enumerate(frames):
        if number:
            pixels[number] = pixels[number - 1]
        _draw(frame, pixels[number])
    return pixels


def indexes(value: bytes, max_pixels: int) -> NDArray[Any]:
    """Each pixel's place in its frame's palette, in a GIF that decodes."""
    ramp = bytes(at // 3 for at in range(3 * 256))
    return _compose([f._replace(palette=ramp) for f in _read_frames(value)], max_pixels)[..., 0]


def _read_frames(value: bytes) -> list[_Frame]:
    shared_palette, at = _read_palette(value, 13, flags=value[10])
    frames = []
    transparent = None
    while (block := value[at]) != _TRAILER:
        if block == _EXTENSION:
            if value[at + 1] == _GRAPHIC_CONTROL and transparent is None:
                transparent = value[at + 6] if value[at + 2] == 4 and value[at + 3] & 1 else -1
            at = _skip_sub_blocks(value, at + 2)
        elif block == _IMAGE:
            left, top, width, height, flags = _DESCRIPTOR.unpack_from(value, at + 1)
            own_palette, start = _read_palette(value, at + 1 + _DESCRIPTOR.size, flags=flags)
            at = _skip_sub_blocks(value, start + 1)
            palette = own_palette or shared_palette
            index = -1 if transparent is None else transparent
            frames.append(_Frame(left, top, width, height, flags, palette, index, value[start:at]))
            transparent = None
        else:
            raise Undecodable(f"GIF is damaged: no block starts at byte {at:,}")
    return frames


def _read_palette(value: bytes, at: int, *, flags: int) -> tuple[bytes, int]:
    end = at + (6 << (flags & 7) if flags & _HAS_PALETTE else 0)
    return value[at:end], end


def _skip_sub_blocks(value: bytes, at: int) -> int:
    while size := value[at]:
        at += size + 1
    return at + 1


def _draw(frame: _Frame, canvas: NDArray[Any]) -> None:
    if not frame.palette:
        raise Undecodable("GIF has a frame with no palette")
    area = canvas[frame.top : frame.top + frame.height, frame.left : frame.left + frame.width]
    indices = _inflate(frame)[: area.shape[0], : area.shape[1]]
    colours = np.frombuffer(frame.palette, np.uint8).reshape(-1, 3)
    opaque = indices != frame.transparent
    if (opaque & (indices >= len(colours))).any():
        raise Undecodable("GIF uses a colour that its palette lacks")
    np.copyto(area, colours.take(indices, axis=0, mode="clip"), where=opaque[..., None])


def _inflate(frame: _Frame) -> NDArray[Any]:
    """A frame's palette indices. The codec gets it as a GIF of its own, so it composes nothing."""
    if not frame.width or not frame.height:
        raise Undecodable("GIF has an empty frame")
    screen = struct.pack("<6sHHB2x6x", b"GIF89a", frame.width, frame.height, _HAS_PALETTE)
    descriptor = _DESCRIPTOR.pack(0, 0, frame.width, frame.height, frame.flags & _INTERLACED)
    alone = b"".join((screen, bytes([_IMAGE]), descriptor, frame.data, bytes([_TRAILER])))
    try:
        indices: NDArray[Any] = gif_decode(alone, asrgb=False)
    except GifError as error:
        raise Undecodable("GIF is damaged: a frame's pixels do not decompress") from error
    return indices.reshape(frame.height, frame.width)
