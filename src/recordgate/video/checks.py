"""Decodes all of one video, and finds what would break a sampler or train wrongly."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from recordgate.report.words import listing, plural
from recordgate.video.contents import Contents
from recordgate.video.faults import BadVideo, VideoFault
from recordgate.video.images import decode, dimensions
from recordgate.video.masks import Mask
from recordgate.video.samplers import (
    RandomUniformSampler,
    empty_first_frame,
    no_visible_object,
    too_few_frames,
)

ATTEMPTS = 1000  # How often SAM 2's sampler tries for a visible object.
NOTABLE_CHANCE = 0.001


class Inspection:
    """Exhaust `run`, and then read the attributes."""

    def __init__(self, contents: Contents, sampler: RandomUniformSampler) -> None:
        self.faults = list(contents.listing.faults)
        self.skip_chance = 0.0  # That SAM 2's training takes another video in place of this one.
        self.late_objects = False
        self.untrained_objects = False
        self._contents = contents
        self._video = contents.video
        self._sampler = sampler
        self._objects: dict[int, set[int]] = {}  # For each frame whose masks decode.
        self._void: set[int] = set()
        self._sizes: list[tuple[tuple[int, int], str, int]] = []  # With the file and the frame.
        self._solid: set[int] = set()  # Ids that are more than a rim in some frame.
        self._misread = False

    def run(self) -> Iterator[list[str]]:
        """Yields the files just read."""
        for frame, file in self._contents.frames.items():
            try:
                self._sizes.append((decode(self._video, file).size, file, frame))
            except BadVideo as error:
                self.faults.append(error.fault)
            yield [file]
        for frame, files in self._contents.masks.files.items():
            try:
                masks = self._contents.masks.read(frame)
                self._objects[frame] = {id_ for mask in masks for id_ in self._see(frame, mask)}
            except BadVideo as error:
                self.faults.append(error.fault)
            yield files
        self._check_sizes()
        self._check_ids()
        if not any(fault.ambiguous for fault in self.faults):
            self._check_pairs()
            self._check_clips()
        self._weigh_skipping()

    def _see(self, frame: int, mask: Mask) -> frozenset[int]:
        self._sizes.append((mask.size, mask.file, frame))
        if mask.fault:
            self.faults.append(mask.fault)
            self._misread |= not mask.fault.lesser
        if mask.void:
            self._void.add(frame)
            self.faults.append(VideoFault("void-label", mask.file, "holds the label 255"))
        if mask.owner is None and mask.objects - self._solid:
            self._solid |= _solid_ids(mask.pixels())
        return mask.objects

    def _check_sizes(self) -> None:
        frames = set(self._contents.frames.values())
        of_frames = Counter(size for size, file, _ in self._sizes if file in frames)
        for usual, _ in of_frames.most_common(1):
            self.faults += (
                size_mismatch(file, frame, size, usual)
                for size, file, frame in self._sizes
                if size != usual
            )

    def _check_ids(self) -> None:
        if self._video.layout != "palette" or self._misread:
            return
        ids = set().union(*self._objects.values())
        if rims := ids - self._solid:
            detail = (
                f"the ids {_numbers(rims)} are only ever a rim between other labels, "
                "as smooth resizing leaves"
            )
            self.faults.append(VideoFault("not-palette", self._video.masks_path, detail))
        elif gaps := set(range(1, max(ids, default=0))) - ids:
            detail = f"has the ids {_numbers(ids)}, but not {_numbers(gaps)}"
            self.faults.append(VideoFault("object-id-gap", self._video.masks_path, detail))

    def _check_pairs(self) -> None:
        frames, masks = self._contents.frames, self._contents.masks
        for frame, files in masks.files.items():
            if frame not in frames:
                self.faults.append(
                    VideoFault("missing-frame", files[0], f"no image for frame {frame}")
                )
        lacking = [(frame, at) for frame in self._contents.listed if (at := masks.lacking(frame))]
        advice = self._step_advice() if lacking else ""
        for frame, place in lacking:
            self.faults.append(
                VideoFault("missing-mask", place, f"no mask for frame {frame}{advice}")
            )

    def _step_advice(self) -> str:
        frames, masks = list(self._contents.frames), self._contents.masks
        places = [place for place, frame in enumerate(frames) if frame in masks.files]
        for first, second in pairwise(places[:2]):
            step = second - first
            if step != self._video.step and not any(map(masks.lacking, frames[::step])):
                return f"; --step {step} fits the masks"
        return ""

    def _starts(self, frames: list[int]) -> list[tuple[int, float]]:
        """The frames that can begin a clip, each way, with the chance of one attempt's doing so."""
        count, reverse = len(frames) - self._sampler.frames + 1, self._sampler.reverse_prob
        if count < 1:
            return []
        ways = (frames[:count], 1 - reverse), (frames[-count:], reverse)
        return [(frame, odds / count) for firsts, odds in ways if odds for frame in firsts]

    def _check_clips(self) -> None:
        listed, needed = self._contents.listed, self._sampler.frames
        if len(listed) < needed:
            self.faults.append(too_few_frames(self._video, len(listed), needed))
        if self._misread:
            return
        starts = [frame for frame, _ in self._starts(listed)]
        # A frame whose mask is missing or damaged has its own finding, and is not called empty.
        if all(self._objects.get(frame) == set() for frame in starts or listed):
            self.faults.append(no_visible_object(self._video, needed))
        if listed and self._objects.get(listed[0]) == set():
            self.faults.append(empty_first_frame(self._video, listed[0]))
        everything = self._seen_in(listed)
        if first := self._seen_in(listed[:1]):
            self.late_objects = first != everything
        if trained := self._seen_in(starts):
            self.untrained_objects = trained != everything

    def _seen_in(self, frames: list[int]) -> set[int]:
        return set().union(*(self._objects.get(frame, ()) for frame in frames))

    def _weigh_skipping(self) -> None:
        """Follows SAM 2: it orders frames by name, and takes void for an object."""
        if any(fault.skipped for fault in self.faults):
            self.skip_chance = 1.0
            return
        contents = self._contents
        success = failure = 0.0
        for frame, chance in self._starts(sorted(contents.listed, key=contents.frames.__getitem__)):
            if frame in self._objects:
                success += chance if self._objects[frame] or frame in self._void else 0
            elif self._video.layout == "palette" or frame in contents.masks.files:
                failure += chance  # Loading it raises, which ends the attempts.
        if not success:
            self.skip_chance = 1.0
            return
        gives_up = max(1 - success - failure, 0) ** ATTEMPTS
        self.skip_chance = gives_up + (1 - gives_up) * failure / (success + failure)
        if gives_up >= NOTABLE_CHANCE:
            detail = (
                f"so few clips of {plural(self._sampler.frames, 'frame')} start with a visible "
                f"object that SAM 2 gives up on {gives_up:.1%} of its draws"
            )
            fault = no_visible_object(self._video, self._sampler.frames)
            self.faults.append(replace(fault, detail=detail, lesser="rare"))


def size_mismatch(
    file: str, frame: int, size: tuple[int, int], usual: tuple[int, int]
) -> VideoFault:
    detail = f"{dimensions(size)} at frame {frame}, where the video is {dimensions(usual)}"
    if size == usual[::-1] and os.path.splitext(file)[1] == ".json":
        detail += '; "size" is height, then width'
    return VideoFault("size-mismatch", file, detail)


def _numbers(values: set[int]) -> str:
    return listing([str(value) for value in sorted(values)])


def _solid_ids(labels: NDArray[np.uint8]) -> set[int]:
    """The ids with a pixel that does not touch both a lower label and a higher one."""
    height, width = labels.shape
    padded = np.pad(labels, 1, mode="edge")
    lowest, highest = labels.copy(), labels.copy()
    for down, right in np.ndindex(3, 3):
        neighbours = padded[down : down + height, right : right + width]
        np.minimum(lowest, neighbours, out=lowest)
        np.maximum(highest, neighbours, out=highest)
    solid = np.zeros(256, bool)
    solid[labels[(lowest == labels) | (highest == labels)]] = True
    return set(np.flatnonzero(solid).tolist())
