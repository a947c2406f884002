"""Samples a dataset into a folder that `recordgate validate` passes."""

import os
from collections.abc import Generator, Iterator
from contextlib import suppress

from recordgate import storage
from recordgate.contract.text import to_text
from recordgate.errors import RecordgateError
from recordgate.formats.writing import frame_tfrecord
from recordgate.storage.local import folder_whole
from recordgate.storage.permissions import audience, write_for
from recordgate.video import examples
from recordgate.video.dataset import Dataset, Video, refuse_url
from recordgate.video.faults import BadVideo
from recordgate.video.samplers import Clip, EvalSampler, RandomUniformSampler
from recordgate.video.sampling import in_order


def write_clips(
    dataset: Dataset, sampler: EvalSampler | RandomUniformSampler, jobs: int | None, out: str
) -> Generator[tuple[Video, Clip | BadVideo], None, None]:
    """Yields as `sample_videos` does. `out` appears at the end, unless there was no clip."""
    refuse_url(out)
    inputs = tuple(os.path.join(os.path.realpath(folder), "") for folder in dataset.folders)
    if os.path.join(os.path.realpath(out), "").startswith(inputs):
        raise RecordgateError(f"{out} is among the frames or masks; write it somewhere else")

    def clip_and_record(video: Video) -> tuple[Clip, bytes]:
        clip = sampler.sample(video)
        return clip, frame_tfrecord(examples.serialize(video, clip))

    readers = audience(_files_of(dataset), out)
    with (
        suppress(_NoClips),
        storage.failing_as("write", out),
        folder_whole(out, readers) as folder,
        write_for(readers, os.path.join(folder, "clips.tfrecord")) as shard,
    ):
        for video, result in in_order(clip_and_record, dataset.videos, jobs):
            if isinstance(result, BadVideo):
                yield video, result
            else:
                shard.write(result[1])
                yield video, result[0]
        if not shard.tell():
            raise _NoClips
        contract = to_text(examples.contract(sampler))
        storage.write_text(os.path.join(folder, "contract.pbtxt"), contract)


def _files_of(dataset: Dataset) -> Iterator[str]:
    for video in dataset.videos:
        for path in map(video.locate, (video.frames_path, video.masks_path)):
            inside = (os.path.join(at, name) for at, _, names in os.walk(path) for name in names)
            yield from filter(os.path.isfile, (path, *inside))


class _NoClips(Exception):
    """Abandons the folder."""
