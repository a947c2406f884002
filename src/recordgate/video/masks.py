"""The three layouts of annotations, behind one interface."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from recordgate import storage
from recordgate.report.words import listing as in_words
from recordgate.report.words import plural
from recordgate.video.dataset import Video, entries
from recordgate.video.faults import BadAnnotation, BadVideo, VideoFault
from recordgate.video.images import decode, dimensions
from recordgate.video.names import Listing, file_in_place, is_image, is_number
from recordgate.video.rle import parse_rle
from recordgate.video.sav import Masklets, parse_masklets

VOID = 255
MAX_JSON_BYTES = 256 << 20


@dataclass(frozen=True)
class Mask:
    """One decoded image or RLE. `pixels` are object ids, or true where the one `owner` is."""

    file: str
    size: tuple[int, int]  # Width and height.
    objects: frozenset[int]  # Those with at least one pixel.
    pixels: Callable[[], NDArray[Any]]
    owner: int | None = None
    void: bool = False
    fault: VideoFault | None = None


class Masks(ABC):
    """The annotations of one video. Nothing is decoded until `read`."""

    def __init__(self, video: Video) -> None:
        self.video = video
        self.files: dict[int, list[str]] = {}  # For each annotated frame, in order.
        self.tracked: list[int] = []  # The objects that have a mask of their own, empty or not.

    @abstractmethod
    def read(self, frame: int) -> Iterator[Mask]:
        """The masks of an annotated frame. Raises BadVideo if one does not decode."""

    def lacking(self, frame: int) -> str | None:
        """The file or folder in which a mask of this frame is missing, if any is."""
        return None if frame in self.files else self.video.masks_path


class NoMasks(Masks):
    def read(self, frame: int) -> Iterator[Mask]:
        return iter(())


class PaletteMasks(Masks):
    def __init__(self, video: Video, listing: Listing) -> None:
        super().__init__(video)
        folder, images = video.masks_path, []
        for name in entries(video.locate(folder)):
            if is_image(name):
                images.append(name)
            else:
                listing.stray(f"{folder}/{name}")
        files = listing.numbered(folder, images, lambda name: os.path.splitext(name)[0])
        self.files = {frame: [file] for frame, file in files.items()}

    def read(self, frame: int) -> Iterator[Mask]:
        (file,) = self.files[frame]
        image = decode(self.video, file)
        try:
            indexed = image if image.mode in ("P", "L") else image.convert("P")
        except ValueError as error:
            fault = VideoFault(
                "not-palette", file, f"mode {image.mode}, which SAM 2 fails to convert"
            )
            raise BadVideo(fault) from error
        ids = [value for value, count in enumerate(indexed.histogram()) if value and count]
        yield Mask(
            file,
            image.size,
            frozenset(ids) - {VOID},
            partial(np.asarray, indexed),
            void=VOID in ids,
            fault=_lossy(file, image) or _not_palette(file, image.mode, ids),
        )


def _lossy(file: str, image: Image.Image) -> VideoFault | None:
    if image.format in ("JPEG", "MPO"):
        return VideoFault("not-palette", file, "a JPEG, whose compression changes the labels")
    return None


def _not_palette(file: str, mode: str, ids: list[int]) -> VideoFault | None:
    if mode == "P":
        return None
    seen = f"the object ids {in_words(list(map(str, ids)))}" if ids else "no objects"
    lesser = "grey" if mode == "L" else None
    return VideoFault(
        "not-palette", file, f"mode {mode}, in which SAM 2 finds {seen}", lesser=lesser
    )


class ObjectMasks(Masks):
    def __init__(self, video: Video, listing: Listing) -> None:
        super().__init__(video)
        parent, names = video.masks_path, []
        for name in entries(video.locate(parent)):
            if name.startswith("."):
                listing.passed_over += 1
            elif os.path.isdir(video.locate(f"{parent}/{name}")):
                names.append(name)
            else:
                listing.stray(f"{parent}/{name}")
        folders = listing.numbered(parent, names, str)
        self._owners = {folder: number + 1 for number, folder in folders.items()}
        self.tracked = list(self._owners.values())
        for folder in self._owners:
            for name in entries(video.locate(folder)):
                stem = os.path.splitext(name)[0]
                if is_number(stem) and name == f"{int(stem):05d}.png":
                    self.files.setdefault(int(stem), []).append(f"{folder}/{name}")
                    continue
                listing.passed_over += 1
                if is_image(name):
                    listing.misnamed(f"{folder}/{name}", "SAM 2 reads only names like 00000.png")
        self.files = dict(sorted(self.files.items()))

    def read(self, frame: int) -> Iterator[Mask]:
        for file in self.files[frame]:
            image = decode(self.video, file)
            owner, pixels = self._owners[os.path.dirname(file)], np.asarray(image) > 0
            fault = _lossy(file, image)
            if pixels.ndim > 2:
                detail = f"mode {image.mode}, where an object's mask has one channel"
                fault = VideoFault("not-palette", file, detail)
            objects = frozenset([owner] if pixels.any() else [])
            yield Mask(file, image.size, objects, pixels.view, owner, fault=fault)

    def lacking(self, frame: int) -> str | None:
        present = {os.path.dirname(file) for file in self.files.get(frame, ())}
        if not present:
            return self.video.masks_path
        return next((folder for folder in self._owners if folder not in present), None)


class JsonMasks(Masks):
    def __init__(self, video: Video, listing: Listing, length: int) -> None:
        """`length` is one more than the last frame's number, or 0 if there are no frames."""
        super().__init__(video)
        self._masklets = masklets = _load(video)
        self._step = masklets.step or video.step
        self.tracked = list(range(masklets.objects))
        self.files = {
            index * self._step: [video.masks_path]
            for index, row in enumerate(masklets.rows)
            if row is not None
        }
        stated = masklets.stated
        if stated.get("masklet_num", masklets.objects) != masklets.objects:
            detail = f"masklet_num is {stated['masklet_num']:g}, and a row has {masklets.objects}"
            listing.faults.append(VideoFault("bad-metadata", video.masks_path, detail))
        # Frames that are only missing from the end are the fault of the folder, not of the step.
        count = int(stated.get("video_frame_count", 0))
        if misfit := self._misfit(max(count, length), stated=count > length):
            listing.faults.append(
                VideoFault("bad-metadata", video.masks_path, misfit, ambiguous=True)
            )

    def _misfit(self, frames: int, *, stated: bool) -> str | None:
        rows = len(self._masklets.rows)
        needed = len(range(0, frames, self._step))
        if not frames or rows == needed:
            return None
        detail = (
            f"{plural(rows, 'row')} of masks, where {plural(frames, 'frame')}"
            f"{' (video_frame_count)' if stated else ''} at a step of {self._step} need {needed:,}"
        )
        if self._masklets.step:
            return f'{detail}; the step comes from "fps"'
        step = -(-frames // max(rows, 1))
        return f"{detail}; --step {step} fits" if len(range(0, frames, step)) == rows else detail

    def read(self, frame: int) -> Iterator[Mask]:
        file, stated = self.video.masks_path, self._masklets.stated
        for owner, value in enumerate(self._masklets.rows[frame // self._step] or ()):
            where = f"frame {frame}, object {owner}"
            try:
                rle = parse_rle(value, self.video.max_pixels)
            except BadAnnotation as error:
                raise BadVideo(VideoFault("undecodable", file, f"{where}: {error}")) from error
            size, fault = (rle.width, rle.height), None
            width = int(stated.get("video_width", rle.width))
            height = int(stated.get("video_height", rle.height))
            if (width, height) != size:
                detail = (
                    f"{where} is {dimensions(size)}, "
                    f"and video_width and video_height say {width}x{height}"
                )
                fault = VideoFault("size-mismatch", file, detail)
            objects = frozenset([owner] if rle.area else [])
            yield Mask(file, size, objects, rle.pixels, owner, fault=fault)


def _load(video: Video) -> Masklets:
    path = video.locate(video.masks_path)
    try:
        return parse_masklets(storage.read_bytes(path, MAX_JSON_BYTES))
    except BadAnnotation as error:
        fault = VideoFault(
            "bad-metadata", video.masks_path, str(error), ambiguous=True, skipped=True
        )
        raise BadVideo(fault) from error


def open_masks(video: Video, frames: dict[int, str], listing: Listing) -> Masks:
    def none(code: str, detail: str) -> Masks:
        listing.faults.append(
            VideoFault(code, video.masks_path, detail, ambiguous=True, skipped=True)
        )
        return NoMasks(video)

    path = video.locate(video.masks_path)
    if video.layout == "json":
        if not os.path.isfile(path):
            return none("missing-file", "no annotation file")
        try:
            return JsonMasks(video, listing, max(frames, default=-1) + 1)
        except BadVideo as error:
            return none(error.code, error.fault.detail)
    if not os.path.isdir(path):
        return none("missing-file", f"no folder of masks{file_in_place(video, video.masks_path)}")
    masks = (PaletteMasks if video.layout == "palette" else ObjectMasks)(video, listing)
    if not masks.files and not any(fault.ambiguous for fault in listing.faults):
        return none("missing-mask", f"no masks in the {video.layout} layout")
    return masks
