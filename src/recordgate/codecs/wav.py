"""WAV as tf.audio.decode_wav reads it: 16-bit PCM, as samples x channels from -1 to 1."""

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recordgate.codecs.refusal import Undecodable
from recordgate.report.words import quote

_CHUNK = struct.Struct("<4sI")
_FORMAT = struct.Struct("<HHIIHH")
_MAY_PRECEDE_FORMAT = (b"JUNK", b"bext", b"iXML", b"qlty", b"mext", b"levl", b"link", b"axml")
_NOT_PCM = {3: "holds floats", 6: "is A-law", 7: "is mu-law", 0xFFFE: "has an extensible header"}


def decode_wav(value: bytes) -> NDArray[Any]:
    if value[:4] != b"RIFF" or value[8:12] != b"WAVE":
        raise Undecodable(f"not a WAV file: it starts with {value[:12]!r}")
    try:
        channels, at = _read_format(value)
        start, count = _find_samples(value, at, channels)
    except struct.error:
        raise Undecodable("WAV is cut short in the header of a chunk") from None
    samples = np.frombuffer(value, "<i2", count * channels, start).reshape(count, channels)
    scaled: NDArray[Any] = samples * np.float32(1 / 32768)
    return scaled


def _read_format(value: bytes) -> tuple[int, int]:
    """The number of channels, and where the next chunk starts."""
    at = 12
    while (chunk := _CHUNK.unpack_from(value, at))[0] != b"fmt ":
        if chunk[0] not in _MAY_PRECEDE_FORMAT:
            raise Undecodable(f"WAV has a {quote(chunk[0])} chunk before its format")
        at += _CHUNK.size + chunk[1]
    tag, channels, rate, per_second, per_sample, bits = _FORMAT.unpack_from(value, at + _CHUNK.size)
    if tag != 1 or bits != 16:
        what = f"has {bits}-bit samples" if tag == 1 else _NOT_PCM.get(tag, f"has the format {tag}")
        raise Undecodable(f"WAV {what}, and TensorFlow reads only plain 16-bit PCM")
    sizes_agree = per_sample == 2 * channels and per_second == per_sample * rate
    if chunk[1] not in (16, 18) or not channels or not sizes_agree:
        raise Undecodable("WAV has an invalid format chunk")
    return channels, at + _CHUNK.size + chunk[1]


def _find_samples(value: bytes, at: int, channels: int) -> tuple[int, int]:
    """Where they start, and how many each channel has. Like TensorFlow, it skips no padding."""
    found = None
    while at < len(value):
        name, size = _CHUNK.unpack_from(value, at)
        at += _CHUNK.size
        if size >= 1 << 31:
            raise Undecodable("WAV has a chunk of no stated size, as when it is written to a pipe")
        if name == b"data":
            if found:
                raise Undecodable("WAV has two data chunks")
            found = at, size // (2 * channels)
            size = found[1] * 2 * channels
            if at + size > len(value):
                raise Undecodable(f"WAV is cut short: it has {len(value) - at:,} of {size:,} bytes")
        at += size
    if not found:
        raise Undecodable("WAV has no data chunk")
    return found
