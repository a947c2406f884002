"""Decodes frames and masks with Pillow, as SAM 2 does."""

import os

from PIL import Image, UnidentifiedImageError

from recordgate import storage
from recordgate.codecs.jpeg import check_whole
from recordgate.video.dataset import Video
from recordgate.video.faults import BadVideo, VideoFault

# Pillow goes by content, not name. Some of its other formats start outside programs.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP")


def decode(video: Video, file: str) -> Image.Image:
    def undecodable(detail: str) -> BadVideo:
        return BadVideo(VideoFault("undecodable", file, detail))

    path = video.locate(file)
    if not os.path.isfile(path):
        raise undecodable("not a file: a folder, a broken link or a device")
    with storage.open_file(path) as stream:
        try:
            image = Image.open(stream, formats=_FORMATS)
            if image.width * image.height > video.max_pixels:
                raise ValueError(
                    f"{dimensions(image.size)} is over the --max-pixels limit "
                    f"of {video.max_pixels:,}"
                )
            if image.format == "PNG":
                image.verify()  # Decoding alone ignores the checksums of the pixels.
                image = Image.open(stream, formats=["PNG"])
            elif image.format in ("JPEG", "MPO"):
                stream.seek(0)
                check_whole(stream.read())
            image.load()
        except MemoryError:
            raise
        except UnidentifiedImageError as error:
            raise undecodable("not an image, or its header is damaged") from error
        except Exception as error:  # Pillow's decoders share no base class for their errors.
            raise undecodable(str(error) or type(error).__name__) from error
    return image


def dimensions(size: tuple[int, int]) -> str:
    return f"{size[0]}x{size[1]}"
