"""Chooses the frames and objects of a clip."""

import os
import random
from dataclasses import dataclass

from recordgate.errors import RecordgateError
from recordgate.limits import positive
from recordgate.report.words import plural
from recordgate.video.contents import open_video
from recordgate.video.dataset import Video
from recordgate.video.faults import BadVideo, VideoFault


@dataclass(frozen=True)
class Clip:
    """A video's name, its frame numbers in the order of play, and the ids of the objects."""

    video: str
    frames: tuple[int, ...]
    object_ids: tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class RandomUniformSampler:
    """A run of consecutive annotated frames, and objects that are visible in its first frame.

    A clip depends only on the settings and on the video's name and files. Change `seed` for each
    epoch. The default sizes are those of SAM 2's fine-tuning configuration.
    """

    frames: int = 8
    max_objects: int = 3
    reverse_prob: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        positive("frames", self.frames)
        positive("max_objects", self.max_objects)
        if not 0 <= self.reverse_prob <= 1:
            raise RecordgateError(f"reverse_prob must be from 0 to 1, not {self.reverse_prob}")

    def sample(self, video: Video) -> Clip:
        """Raises BadVideo if the video has no such clip, or a mask that it reads is damaged."""
        contents = open_video(video)
        annotated = [frame for frame in contents.listed if not contents.masks.lacking(frame)]
        if len(annotated) < self.frames:
            raise BadVideo(too_few_frames(video, len(annotated), self.frames))
        # Of the generator's methods, only `random` is the same in every version of Python.
        draw = random.Random(b"%d/%s" % (self.seed, os.fsencode(video.name))).random
        # A start that has failed is not drawn again. The others keep their odds, so this has the
        # distribution of retrying for ever, and yet it ends.
        starts = range(len(annotated) - self.frames + 1)
        forwards = list(starts) if self.reverse_prob < 1 else []
        backwards = list(starts) if self.reverse_prob > 0 else []
        while forwards or backwards:
            back = self.reverse_prob * len(backwards)
            total = back + (1 - self.reverse_prob) * len(forwards)
            reverse = draw() * total < back or not forwards
            pool = backwards if reverse else forwards
            start = pool.pop(int(draw() * len(pool)))
            frames = annotated[start : start + self.frames][:: -1 if reverse else 1]
            if visible := contents.visible(frames[0]):
                chosen = sorted(visible, key=lambda _: draw())[: self.max_objects]
                return Clip(video.name, tuple(frames), tuple(sorted(chosen)))
        raise BadVideo(no_visible_object(video, self.frames))


@dataclass(frozen=True)
class EvalSampler:
    """Every frame in order, and every object of the first frame."""

    def sample(self, video: Video) -> Clip:
        """Raises BadVideo if no object is visible in the first frame."""
        contents = open_video(video)
        if not contents.listed:
            raise BadVideo(too_few_frames(video, 0, 1))
        first = contents.listed[0]
        if first not in contents.masks.files:
            raise BadVideo(
                VideoFault("missing-mask", video.masks_path, f"no mask for frame {first}")
            )
        visible = contents.visible(first)
        if not visible:
            raise BadVideo(empty_first_frame(video, first))
        return Clip(video.name, tuple(contents.listed), tuple(contents.masks.tracked or visible))


def too_few_frames(video: Video, found: int, needed: int) -> VideoFault:
    detail = f"{plural(found, 'annotated frame')}, and a clip needs {needed:,}"
    return VideoFault("too-few-frames", video.frames_path, detail)


def no_visible_object(video: Video, frames: int) -> VideoFault:
    detail = f"no clip of {plural(frames, 'frame')} starts with a visible object"
    return VideoFault("no-visible-object", video.masks_path, detail)


def empty_first_frame(video: Video, frame: int) -> VideoFault:
    return VideoFault(
        "empty-first-frame", video.masks_path, f"no object is visible in frame {frame}"
    )
