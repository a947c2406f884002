"""What a check can ask about an image."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from recordgate.codecs import Undecodable, decode, image_format
from recordgate.codecs.sniffing import SIGNATURES, is_image, stated_shape
from recordgate.expressions.lists import Array, Lists, either
from recordgate.expressions.parsing import OF_GREY
from recordgate.expressions.strings import Strings

if TYPE_CHECKING:
    from recordgate.codecs.grey import Grey

_FORMATS = ("", "BMP", "GIF", "JPEG", "PNG", "WEBP")
_FORMAT_NAMES = Strings.of([name.lower().encode() for name in _FORMATS])
_DIMENSIONS = ("height", "width", "channels")
_SIGNATURE_BYTES = 32
_UNKNOWN = -1


class Images:
    """Remembers what decoding showed, so that no image of a run of records is decoded twice."""

    def __init__(self, max_pixels: int, *, keeps_grey: bool = False) -> None:
        self._max_pixels, self.keeps_grey = max_pixels, keeps_grey
        self._greys: dict[bytes, Grey | None] = {}
        self._spreads: dict[bytes, int] = {}
        self.refusals: dict[bytes, str] = {}  # Why each does not decode.

    def __bool__(self) -> bool:
        return bool(self._spreads or self._greys)

    def forget(self) -> None:
        self._spreads.clear()
        self._greys.clear()
        self.refusals.clear()

    def remember(self, value: bytes, pixels: Array) -> None:
        if self.keeps_grey:
            self.grey(value, pixels)
        # One axis at a time, as numpy is slow to reduce to a last axis of three.
        rows, channels = pixels.reshape(-1, pixels.shape[-2] * pixels.shape[-1]), pixels.shape[-1]
        lows = rows.min(axis=0).reshape(-1, channels).min(axis=0)
        highs = rows.max(axis=0).reshape(-1, channels).max(axis=0)
        self._spreads[value] = int((highs - lows).max())

    def grey(self, value: bytes, pixels: Array | None = None) -> "Grey | None":
        """None if the value is no image, in any format."""
        from recordgate.codecs.grey import to_grey

        if value not in self._greys:
            self._greys[value] = None
            with suppress(Undecodable):
                if pixels is None:
                    pixels = decode(value, "ANY_IMAGE", None, self._max_pixels)
                self._greys[value] = to_grey(pixels)
        return self._greys[value]

    def ask(self, function: str, x: Lists) -> Lists:
        assert x.strings
        dtype = np.float64 if function in OF_GREY else np.int64
        answers = np.full(len(x.strings.sizes), 0 if function == "format" else _UNKNOWN, dtype)
        wanted = np.zeros(len(answers), bool)
        wanted[x.values] = True
        if function not in OF_GREY:  # Those read any format.
            wanted &= x.strings.start_with(SIGNATURES)
        for at in np.flatnonzero(wanted).tolist():
            answers[at] = self._answer(function, x.strings, at)
        values = answers[x.values]
        if function == "format":
            return Lists(values, x.offsets, x.unknown, _FORMAT_NAMES)
        if function == "decodes":
            return Lists(values != _UNKNOWN, x.offsets, x.unknown)
        return Lists(values, x.offsets, either(x.unknown, values == _UNKNOWN))

    def _answer(self, function: str, strings: Strings, at: int) -> Any:
        if function in OF_GREY:
            return getattr(self.grey(strings.item(at)), function, _UNKNOWN)
        signature = strings.item(at, _SIGNATURE_BYTES)
        found = image_format(signature) if is_image(signature) else None
        if function == "format":
            return _FORMATS.index(found or "")
        if found is None:
            return _UNKNOWN
        value = strings.item(at)
        if function in ("decodes", "spread"):
            return self._spread(value)
        if function == "orientation":
            from recordgate.codecs.exif import orientation  # Imports the decoders.

            return orientation(value)
        shape = stated_shape(value)
        return shape[_DIMENSIONS.index(function)] if shape else _UNKNOWN

    def _spread(self, value: bytes) -> int:
        if value not in self._spreads:
            try:
                self.remember(value, decode(value, "IMAGE", None, self._max_pixels))
            except Undecodable as error:
                self._spreads[value], self.refusals[value] = _UNKNOWN, str(error)
        return self._spreads[value]
