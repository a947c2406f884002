"""What can be wrong with a video: a finding to the validator, and an exception to a sampler."""

from dataclasses import dataclass

from recordgate.errors import RecordgateError


@dataclass(frozen=True)
class VideoFault:
    code: str
    file: str
    detail: str
    # The video has no single meaning, so our samplers refuse it.
    ambiguous: bool = False
    # SAM 2 fails to open the video, so training takes another in its place.
    skipped: bool = False
    # Names a lesser form of the code, which is a warning and a finding of its own.
    lesser: str | None = None


class BadVideo(RecordgateError):
    """A sampler can draw no clip from this video. `code` is that of the matching finding."""

    def __init__(self, fault: VideoFault) -> None:
        super().__init__(fault)
        self.fault = fault
        self.code = fault.code

    def __str__(self) -> str:
        return f"{self.fault.file}: {self.fault.detail}"


class BadAnnotation(ValueError):
    """Bytes that are not an SA-V file, or a value that is not a run-length encoded mask."""
