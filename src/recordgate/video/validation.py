"""The job that checks every video of a dataset."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from recordgate.jobs import Output, ReportJob, Send
from recordgate.progress import Progress
from recordgate.report.codes import WARNING
from recordgate.report.model import Report
from recordgate.report.parts import NamedCounts, Part, Totals
from recordgate.report.tally import Tally
from recordgate.report.values import Sample
from recordgate.report.words import plural
from recordgate.video.checks import NOTABLE_CHANCE, Inspection
from recordgate.video.contents import Contents, list_contents
from recordgate.video.dataset import Dataset, Video, entries
from recordgate.video.faults import VideoFault
from recordgate.video.names import is_image
from recordgate.video.samplers import RandomUniformSampler

# By code and lesser form, where the code's own hint would mislead.
_HINTS: dict[tuple[str, str | None], str] = {
    ("undecodable", None): "Extract or copy the file again, or leave the video out with --list.",
    ("missing-file", None): "Give each video its frames and its annotations, or fix --list.",
    ("bad-metadata", None): "Give the trainer's ann_every as --step, or write the file again.",
    ("missing-mask", None): "Add the masks, empty ones too, or give the trainer's sample_rate "
    "as --step.",
    ("bad-frame-name", None): "Name frames and masks by zero-padded number, such as 00000.jpg, "
    "and move other files out.",
    ("not-palette", "grey"): "Grey levels are read as object ids. If they are ids, all is well.",
    ("no-visible-object", "rare"): "Trim the video to the part that shows its objects.",
}
_ASSUMED_LENGTH = "This assumes SAM 2's clip length. Give yours as --frames to make it an error."
_SHORTER_CLIPS = "Train on clips that the videos are long enough for, and give that as --frames."
_NEST = "Give each video a folder, as in JPEGImages/VIDEO/00000.jpg, and its masks another."
_NOTES = {
    "sometimes": "training would also skip {} on some draws",
    "late": "in {}, an object first appears after the first frame, which is evaluation's prompt",
    "untrained": "in {}, an object is in no clip's first frame, so it is never trained on",
}


@dataclass
class _Topics(Part):
    videos: NamedCounts[str] = field(default_factory=NamedCounts)  # By "skipped", "short" or note.


class ValidateVideos(ReportJob):
    """Without `frames`, a video shorter than the sampler's default is only a warning."""

    stages = ("inspect",)

    def __init__(self, dataset: Dataset, frames: int | None, reverse_prob: float) -> None:
        self._dataset = dataset
        self._assumed = frames is None
        self._sampler = RandomUniformSampler(
            frames=RandomUniformSampler.frames if frames is None else frames,
            reverse_prob=reverse_prob,
        )

    def plan(self) -> Iterator[Output]:
        videos, strays = self._dataset.videos, self._dataset.strays
        tally = Tally()
        tally.notes.update(self._dataset.notes)
        if flat := _flat_layout(self._dataset.folders[0]):
            tally.add("empty-dataset", None, Sample(detail=flat), hint=_NEST)
        elif not videos:
            detail = "the list names no videos" if self._dataset.list_file else "no video folders"
            hint = "Check --images and --list: each video is a folder of .jpg frames."
            tally.add("empty-dataset", None, Sample(detail=detail), hint=hint)
        if strays:
            detail = "not a video, though SAM 2 counts it as one"
            samples = (Sample(file=stray, detail=detail) for stray in strays)
            hint = _NEST if flat else "Move it out, or give the trainer a list of videos."
            tally.add("not-checked", None, *samples, hint=hint)
            tally[Totals].passed_over += len(strays)
        yield tally
        # Listing every video twice is slow, so the first one's size stands in until each is read.
        guess = sum(_file_sizes(list_contents(videos[0])).values()) if videos else 0
        yield Progress(expected=guess * len(videos))
        for key, video in enumerate(videos):
            yield Send("inspect", key, (video, guess))

    def inspect(self, key: int, values: Iterable[tuple[Video, int]]) -> Iterator[Output]:
        for video, guess in values:
            contents = list_contents(video)
            unread = _file_sizes(contents)
            tally = Tally()
            tally[Totals].merge(Totals(1, len(unread), contents.listing.passed_over))
            yield Progress(expected=sum(unread.values()) - guess)
            if self._dataset.list_file:
                _check_list_entry(contents)
            inspection = Inspection(contents, self._sampler)
            for files in inspection.run():
                yield Progress(done=sum(unread.pop(file, 0) for file in files))
            self._add_faults(tally, video.name, inspection.faults)
            _add_topics(tally, video.name, inspection)
            yield tally

    def _add_faults(self, tally: Tally, name: str, faults: list[VideoFault]) -> None:
        """A video counts once for each code, and its sample is the first place."""
        groups: dict[tuple[str, str | None], list[VideoFault]] = {}
        for fault in faults:
            groups.setdefault((fault.code, fault.lesser), []).append(fault)
        for (code, lesser), (first, *rest) in groups.items():
            detail = first.detail + (f" (and {len(rest):,} more in this video)" if rest else "")
            severity, hint = WARNING if lesser else None, _HINTS.get((code, lesser))
            if code == "too-few-frames" and self._assumed:
                severity, hint = WARNING, _ASSUMED_LENGTH
            sample = Sample(file=first.file, id=name, detail=detail)
            tally.add(code, lesser, sample, severity=severity, hint=hint)

    def finish(self, tally: Tally) -> Report:
        videos = tally[_Topics].videos
        if videos.counts["skipped"] == tally[Totals].records and not tally.count("empty-dataset"):
            clips = f"clips of {plural(self._sampler.frames, 'frame')} (--frames)"
            sample = Sample(detail=f"with {clips}, training would skip every video")
            hint = _SHORTER_CLIPS if videos.counts["short"] else "Fix the other findings."
            tally.add("empty-dataset", None, sample, hint=hint)

        def names(topic: str) -> str:
            return f": {videos.listing(topic)}" if videos.counts[topic] else ""

        notes = [
            f"with clips of {plural(self._sampler.frames, 'frame')}, training would silently skip "
            f"{videos.counts['skipped']:,} of {plural(tally[Totals].records, 'video')}"
            + names("skipped"),
            *(
                text.format(plural(videos.counts[topic], "video")) + names(topic)
                for topic, text in _NOTES.items()
                if videos.counts[topic]
            ),
            *sorted(tally.notes),
        ]
        return tally.report(unit="video", notes=tuple(notes))


def _flat_layout(frames: str) -> str | None:
    """Says so if the folder of frames has images, and no folders."""
    names = [name for name in entries(frames) if not name.startswith(".")]
    image = next(filter(is_image, names), None)
    if image is None or any(os.path.isdir(os.path.join(frames, name)) for name in names):
        return None
    folder = os.path.basename(frames)
    return f"{folder} is flat: it has images such as {image}, and no video folders"


def _check_list_entry(contents: Contents) -> None:
    video = contents.video
    stem, extension = os.path.splitext(video.name)
    if extension and contents.frames:
        detail = f"SAM 2 drops what follows the last dot of a list entry, so {video.name} is {stem}"
        contents.listing.misnamed(video.frames_path, detail, skipped=True)


def _add_topics(tally: Tally, name: str, inspection: Inspection) -> None:
    chance = inspection.skip_chance
    for topic, applies, text in (
        ("skipped", chance == 1, name),
        ("short", any(fault.code == "too-few-frames" for fault in inspection.faults), name),
        ("sometimes", NOTABLE_CHANCE <= chance < 1, f"{name} ({chance:.1%})"),
        ("late", inspection.late_objects, name),
        ("untrained", inspection.untrained_objects, name),
    ):
        if applies:
            tally[_Topics].videos.add(topic, text)


def _file_sizes(contents: Contents) -> dict[str, int]:
    masks = (file for files in contents.masks.files.values() for file in files)
    paths = {file: contents.video.locate(file) for file in (*contents.frames.values(), *masks)}
    return {file: os.path.getsize(path) for file, path in paths.items() if os.path.isfile(path)}
