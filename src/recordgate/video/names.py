"""Turns file names into frame numbers, and finds the names that SAM 2 would misread."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import pairwise

from recordgate.report.words import quote
from recordgate.video.dataset import Video, entries
from recordgate.video.faults import VideoFault

_IMAGE = re.compile(r"[^.].*\.(jpe?g|png|bmp|webp|tiff?)", re.IGNORECASE | re.DOTALL)
_FILE_ENDINGS = ("jpg", "jpeg", "png", "bmp", "webp", "tif", "tiff", "mp4", "avi", "mov", "mkv")
_MOST_DIGITS = 18  # A frame number is written as an int64.


@dataclass
class Listing:
    """What reading a video's folders turned up, beside the files themselves."""

    faults: list[VideoFault] = field(default_factory=list)
    passed_over: int = 0

    def misnamed(
        self, file: str, detail: str, *, ambiguous: bool = False, skipped: bool = False
    ) -> None:
        self.faults.append(VideoFault("bad-frame-name", file, detail, ambiguous, skipped))

    def stray(self, file: str) -> None:
        self.passed_over += 1
        self.misnamed(file, "SAM 2 fails on a stray file in this folder", skipped=True)

    def numbered(
        self, folder: str, names: Iterable[str], stem: Callable[[str], str]
    ) -> dict[int, str]:
        """The paths of `names` by the number that each one's `stem` spells, in numeric order."""
        found: dict[int, str] = {}
        for name in names:
            file, text = f"{folder}/{name}", stem(name)
            try:
                number = int(text)
            except ValueError:
                self.misnamed(file, f"{quote(text)} is not a number", ambiguous=True, skipped=True)
                continue
            if not is_number(text):
                self.misnamed(file, f"SAM 2 reads {quote(text)} as {number}", ambiguous=True)
            elif number in found:
                other = os.path.basename(found[number])
                self.misnamed(file, f"{other} is also number {number}", ambiguous=True)
            else:
                found[number] = file
        return dict(sorted(found.items()))


def is_number(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text.lstrip("0")) <= _MOST_DIGITS


def is_image(name: str) -> bool:
    return _IMAGE.fullmatch(name) is not None


def file_in_place(video: Video, folder: str) -> str:
    """The end of a detail, if an image or a video file has the name of this missing folder."""
    files = (f"{folder}.{spelt}" for end in _FILE_ENDINGS for spelt in (end, end.upper()))
    found = next((file for file in files if os.path.isfile(video.locate(file))), None)
    return f", but a file {os.path.basename(found)}: a video must be a folder" if found else ""


def _first_part(name: str) -> str:
    return name.partition(".")[0]


def list_frames(video: Video, listing: Listing) -> dict[int, str]:
    """The path of every frame, by number."""
    folder = video.frames_path
    if not os.path.isdir(video.locate(folder)):
        detail = f"no folder of frames{file_in_place(video, folder)}"
        listing.faults.append(
            VideoFault("missing-file", folder, detail, ambiguous=True, skipped=True)
        )
        return {}
    names = entries(video.locate(folder))
    jpegs = {name for name in names if name.endswith(".jpg") and not name.startswith(".")}
    others = [name for name in names if name not in jpegs]
    if not jpegs:
        detail = "no .jpg frames"
        if unseen := next(filter(is_image, others), None):
            detail += f"; SAM 2 does not see files such as {unseen}"
        listing.faults.append(
            VideoFault("missing-frame", folder, detail, ambiguous=True, skipped=True)
        )
        listing.passed_over += len(others)
        return {}
    frames = listing.numbered(folder, sorted(jpegs), _first_part)
    for (before, earlier), (after, later) in pairwise(frames.items()):
        if later < earlier:
            listing.misnamed(later, f"SAM 2 sorts by name, so frame {after} precedes {before}")
            break
    if video.layout == "json":
        _check_listed_by_number(folder, frames, others, listing)
    else:
        _check_listed_by_glob(video, frames, others, listing)
    return frames


def _check_listed_by_number(
    folder: str, frames: dict[int, str], others: list[str], listing: Listing
) -> None:
    for number, file in frames.items():
        if os.path.basename(file) != f"{number:05d}.jpg":
            listing.misnamed(file, f"SAM 2 looks for {number:05d}.jpg")
    for name in others:
        if is_number(os.path.splitext(name)[0]):
            listing.passed_over += 1
            listing.misnamed(f"{folder}/{name}", "SAM 2 lists it as a frame, but reads only .jpg")
        else:
            listing.stray(f"{folder}/{name}")


def _check_listed_by_glob(
    video: Video, frames: dict[int, str], others: list[str], listing: Listing
) -> None:
    listing.passed_over += len(others)
    for name in filter(is_image, others):
        if is_number(_first_part(name)) and int(_first_part(name)) not in frames:
            listing.misnamed(f"{video.frames_path}/{name}", "SAM 2 sees only .jpg frames")
    if re.search(r"\[.+\]", video.name):
        detail = "SAM 2 reads the brackets as a pattern, and finds no frames"
        listing.misnamed(video.frames_path, detail, skipped=True)
