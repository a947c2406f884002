"""EasyRec's RTP rows, read as Examples. docs/formats/rtp.md describes the layouts."""

from collections.abc import Sequence

Listed = str | int | Sequence[str | int]  # Columns or fields; a string has commas between them.
