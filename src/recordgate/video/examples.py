"""A clip as a SequenceExample, and the contract that such records pass."""

import io
import os
from contextlib import suppress

import numpy as np
from PIL import Image

from recordgate import codecs, storage
from recordgate.errors import RecordgateError
from recordgate.limits import MAX_RECORD_BYTES
from recordgate.protos import contract_pb2, example_pb2
from recordgate.video.checks import size_mismatch
from recordgate.video.contents import Contents, open_video
from recordgate.video.dataset import Video
from recordgate.video.faults import BadVideo, VideoFault
from recordgate.video.images import decode
from recordgate.video.samplers import Clip, EvalSampler, RandomUniformSampler


def contract(sampler: EvalSampler | RandomUniformSampler) -> contract_pb2.Contract:
    rule = contract_pb2.Feature
    objects = rule(name="object_ids", kind=rule.INT64, min_length=1, min=0)
    masks = rule(name="masks", kind=rule.BYTES, encoding=rule.IMAGE)
    if isinstance(sampler, RandomUniformSampler):  # Only evaluation has unannotated frames.
        masks.min_length = 1
        objects.max_length = masks.max_length = min(sampler.max_objects, 1 << 31)
    return contract_pb2.Contract(
        id=["video"],
        feature=[
            rule(name="video", kind=rule.BYTES, length=1),
            rule(name="height", kind=rule.INT64, length=1, min=1),
            rule(name="width", kind=rule.INT64, length=1, min=1),
            objects,
        ],
        feature_list=[
            rule(name="frames", kind=rule.INT64, length=1, min=0),
            rule(name="images", kind=rule.BYTES, length=1, encoding=rule.IMAGE),
            masks,
        ],
    )


def serialize(video: Video, clip: Clip) -> bytes:
    """Raises BadVideo if a frame or mask of the clip is damaged, or has another size."""
    contents = open_video(video)
    example = example_pb2.SequenceExample()
    context, lists = example.context.feature, example.feature_lists.feature_list
    size, total = None, 0
    for frame in clip.frames:
        file = contents.frames[frame]
        image = decode(video, file)
        size = size or image.size
        if image.size != size:
            raise BadVideo(size_mismatch(file, frame, image.size, size))
        encoded = _for_tensorflow(video, file, image)
        masks = _masks(contents, frame, clip.object_ids, size)
        lists["frames"].feature.add().int64_list.value.append(frame)
        lists["images"].feature.add().bytes_list.value.append(encoded)
        step = lists["masks"].feature.add().bytes_list
        step.SetInParent()
        step.value.extend(masks)
        total += len(encoded) + sum(map(len, masks))
        _check_length(video, total)
    assert size is not None  # A clip has a frame.
    context["video"].bytes_list.value.append(os.fsencode(clip.video))
    context["width"].int64_list.value.append(size[0])
    context["height"].int64_list.value.append(size[1])
    context["object_ids"].int64_list.value.extend(clip.object_ids)
    payload: bytes = example.SerializeToString(deterministic=True)
    _check_length(video, len(payload))
    return payload


def _check_length(video: Video, length: int) -> None:
    if length > MAX_RECORD_BYTES:
        raise RecordgateError(
            f"the clip of {video.name} is over a record's limit of {MAX_RECORD_BYTES:,} bytes; "
            "shorten it with --frames or --step, or leave it out with --list"
        )


def _for_tensorflow(video: Video, file: str, image: Image.Image) -> bytes:
    """The file itself, unless TensorFlow, which is stricter than Pillow, would misread it."""
    if image.format in ("JPEG", "PNG") and image.mode in ("RGB", "L"):
        data = storage.read_bytes(video.locate(file), MAX_RECORD_BYTES)
        with suppress(codecs.Undecodable):
            codecs.decode(data, "IMAGE", None, video.max_pixels)
            return data
    return _png(image.convert("RGB"))


def _masks(
    contents: Contents, frame: int, object_ids: tuple[int, ...], size: tuple[int, int]
) -> list[bytes]:
    """A PNG of 0 and 1 for each object, or none at all if the frame is not annotated."""
    if frame not in contents.masks.files:
        return []
    if folder := contents.masks.lacking(frame):
        raise BadVideo(VideoFault("missing-mask", folder, f"no mask for frame {frame}"))
    found = {}
    for mask in contents.sound_masks(frame):
        if mask.size != size:
            raise BadVideo(size_mismatch(mask.file, frame, mask.size, size))
        for id_ in mask.objects.intersection(object_ids):
            pixels = mask.pixels() == id_ if mask.owner is None else mask.pixels()
            found[id_] = _png(Image.fromarray(pixels.astype(np.uint8)))
    return [found.get(id_) or _png(Image.new("L", size)) for id_ in object_ids]


def _png(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    return buffer.getvalue()
