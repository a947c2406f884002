"""Object storage, through Beam's file systems."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

from apache_beam.io.filesystem import CompressionTypes
from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import PipelineOptions

from recordgate.errors import RecordgateError
from recordgate.storage.stats import Stat

_EXTRAS = {"gs": "gcp", "s3": "aws"}


def configure(beam_args: Sequence[str]) -> None:
    """Hands flags such as `--s3_endpoint_url` to the file systems."""
    FileSystems.set_options(PipelineOptions(list(beam_args)))


def _system(path: str) -> Any:
    if FileSystems._pipeline_options is None:  # S3 refuses to start without options.
        configure([])
    try:
        return FileSystems.get_filesystem(path)
    except ValueError as error:
        scheme = path.partition("://")[0]
        advice = f"; install the {_EXTRAS[scheme]} extra" if scheme in _EXTRAS else ""
        raise RecordgateError(f"no file system opens {path}{advice}") from error


def stat(path: str) -> Stat | None:
    system = _system(path)
    if path.endswith("/") or path.count("/") < 3 or not system.exists(path):
        return None
    return _to_stat(system.metadata(path))


def _to_stat(metadata: Any) -> Stat:
    return Stat(metadata.size_in_bytes, str(metadata.last_updated_in_seconds))


def list_files(folder: str) -> list[tuple[str, Stat]] | None:
    prefix = folder.rstrip("/") + "/"
    # `match` would read brackets and stars in the folder's own name as a pattern.
    found = _system(folder)._list(prefix)
    files = [(f.path[len(prefix) :], _to_stat(f)) for f in found if not f.path.endswith("/")]
    return files or None


def open_file(path: str) -> IO[bytes]:
    file: IO[bytes] = _system(path).open(path, compression_type=CompressionTypes.UNCOMPRESSED)
    return file


@contextmanager
def write_whole(path: str) -> Iterator[IO[bytes]]:
    # Closing an upload publishes it, even on the way out of an exception. So the content is
    # finished locally first, and is uploaded under a hidden name.
    system = _system(path)
    folder, _, name = path.rpartition("/")
    staging = f"{folder}/.{name}.partial"
    with tempfile.TemporaryFile() as file:
        yield file
        file.seek(0)
        with system.create(staging, compression_type=CompressionTypes.UNCOMPRESSED) as upload:
            shutil.copyfileobj(file, upload)
    system.rename([staging], [path])


def delete(path: str) -> None:
    _system(path).delete([path])
