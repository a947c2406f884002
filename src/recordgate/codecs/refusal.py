"""How a decoder refuses a value."""


class Undecodable(Exception):
    """A value is not what its encoding says. The text is the reason, for a finding's detail."""


class TooManyPixels(Undecodable):
    """An image may be sound, but is larger than the caller will decode."""


def check_pixels(what: str, width: int, height: int, max_pixels: int, frames: int = 1) -> None:
    """Refuses an image by its declared size, before anything is allocated for it."""
    if frames * width * height > max_pixels:
        size = f"{width} x {height} pixels" + (f" in {frames} frames" if frames > 1 else "")
        raise TooManyPixels(f"{what} of {size} is past the --max-pixels limit of {max_pixels:,}")
