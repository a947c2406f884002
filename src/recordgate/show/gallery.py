"""Records with their pictures, as one page of bounded size. report/page.record*.html lay it out."""

import base64
import io
from collections.abc import Collection, Sequence
from heapq import nsmallest

from markupsafe import Markup

from recordgate import _native
from recordgate.report.templates import template
from recordgate.show import display
from recordgate.show.lookup import Found
from recordgate.validation import pictures

_CARDS_BYTES = 9_000_000
_MOST_CARDS = 1000
_MOST_PICTURES, _MOST_FEATURES = 12, 200  # Of a record. With these, any one card fits.
_LARGEST_PNG = 40_000  # A photograph takes four times this, and a mask or a grid far less.


class Gallery:
    """The features in `named` come first on each card."""

    def __init__(self, named: Collection[str], max_pixels: int) -> None:
        self._named, self._max_pixels = named, max_pixels
        self._cards: list[Markup] = []
        self._room = _CARDS_BYTES
        self.is_full = False  # Whether it has turned a record away.

    def __len__(self) -> int:
        return len(self._cards)

    def add(self, found: Found) -> None:
        if self.is_full:
            return
        card = self._card(found)
        self._room -= len(card.encode())
        self.is_full = self._room < 0 or len(self._cards) == _MOST_CARDS
        if not self.is_full:
            self._cards.append(Markup(card))

    def to_html(self, query: str, remarks: Sequence[str], *, is_damaged: bool) -> str:
        return template("records").render(
            cards=self._cards, query=query, remarks=remarks, is_damaged=is_damaged
        )

    def _card(self, found: Found) -> str:
        view = found.view
        features = display.features(view) if view else []
        first = nsmallest(_MOST_FEATURES, features, key=lambda f: f.name not in self._named)
        images = pictures.image_features(view) if view else {}
        drawn = nsmallest(_MOST_PICTURES, images, key=lambda n: (n not in self._named, n))
        return template("record").render(
            at=found.at,
            named=self._named,
            features=[(f.name, list(display.lines(view, f))) for f in first if view],
            pictures=[self._picture(view, name) for name in drawn if view],
            other_features=len(features) - len(first),
            other_pictures=len(images) - len(drawn),
        )

    def _picture(self, view: _native.RecordView, name: str) -> tuple[str | None, str]:
        """A data URL, and the caption."""
        picture = pictures.picture_of(view, name, self._max_pixels)
        if picture is None:
            return None, f"{name} does not decode, or is too large to draw"
        kind, data = "png", picture.png
        if len(data) > _LARGEST_PNG:
            from PIL import Image

            file = io.BytesIO()
            Image.open(io.BytesIO(data)).save(file, "JPEG", quality=88, subsampling=0)
            kind, data = "jpeg", file.getvalue()
        url = Markup(f"data:image/{kind};base64,{base64.b64encode(data).decode()}")
        return url, picture.caption
