"""`recordgate video validate` and `sample`, for video segmentation datasets."""

from __future__ import annotations

import warnings
from contextlib import closing
from dataclasses import asdict
from enum import Enum
from json import dumps
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from recordgate.cli import flags
from recordgate.cli.output import check, echo
from recordgate.errors import RecordgateError
from recordgate.limits import MAX_PIXELS
from recordgate.report.words import plural, printable

if TYPE_CHECKING:
    from recordgate.video.dataset import Dataset

app = typer.Typer(no_args_is_help=True, help="Check and sample video segmentation datasets.")


class _Layout(Enum):
    PALETTE = "palette"
    PER_OBJECT = "per-object"
    JSON = "json"


Root = Annotated[str, Argument(metavar="ROOT", help="The dataset's local folder.")]
Images = Annotated[
    str | None, Option(metavar="DIR", help="The folder of frames; JPEGImages* by default.")
]
Annotations = Annotated[
    str | None, Option(metavar="DIR", help="The folder of masks; Annotations* by default.")
]
ListFile = Annotated[
    str | None, Option("--list", metavar="FILE", help="Only these videos, one name a line.")
]
Layout = Annotated[_Layout | None, Option(help="How masks are stored; recognised by default.")]
Step = Annotated[
    int,
    Option(
        metavar="N",
        min=1,
        help="Every Nth frame is annotated: SAM 2's sample_rate, or ann_every for JSON.",
    ),
]
Frames = Annotated[int | None, Option(metavar="N", min=1, help="Frames in a clip; 8 by default.")]
ReverseProb = Annotated[
    float | None,
    Option(metavar="P", min=0, max=1, help="The chance that a clip is reversed; 0 by default."),
]


def _find(
    root: str,
    images: str | None,
    annotations: str | None,
    list_file: str | None,
    layout: _Layout | None,
    step: int,
    max_pixels: int,
) -> Dataset:
    from recordgate.video.dataset import find_dataset

    # Pillow warns of large images and odd metadata. The findings say what matters.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    name: Any = layout and layout.value
    return find_dataset(root, images, annotations, list_file, name, step, max_pixels)


@app.command()
@flags.for_typer
def validate(
    ctx: typer.Context,
    root: Root,
    frames: Frames = None,
    reverse_prob: ReverseProb = None,
    images: Images = None,
    annotations: Annotations = None,
    list_file: ListFile = None,
    layout: Layout = None,
    step: Step = 1,
    max_pixels: flags.MaxPixels = MAX_PIXELS,
    *,
    reports: flags.Reports,
    jobs: flags.Jobs = None,
    runner: flags.Runner = None,
) -> None:
    """Find the videos that would break a sampler or train wrongly."""
    from recordgate.api.runner import JobRunner
    from recordgate.video.validation import ValidateVideos

    dataset = _find(root, images, annotations, list_file, layout, step, max_pixels)
    job = ValidateVideos(dataset, frames, reverse_prob or 0.0)
    check(
        lambda: JobRunner(jobs, runner, ctx.obj or ()).run(job),
        reports,
        [root, *dataset.folders, dataset.list_file],
    )


@app.command()
def sample(
    ctx: typer.Context,
    root: Root,
    frames: Frames = None,
    max_objects: Annotated[
        int | None, Option(metavar="K", min=1, help="The most objects in a clip; 3 by default.")
    ] = None,
    reverse_prob: ReverseProb = None,
    seed: Annotated[
        int | None, Option(metavar="S", help="The same seed gives the same clips; 0 by default.")
    ] = None,
    evaluation: Annotated[
        bool, Option("--eval", help="Take every frame, and every object of the first.")
    ] = False,
    tfrecord: Annotated[
        str | None,
        Option(metavar="OUT", help="Also write the clips, and their contract, to this new folder."),
    ] = None,
    images: Images = None,
    annotations: Annotations = None,
    list_file: ListFile = None,
    layout: Layout = None,
    step: Step = 1,
    max_pixels: flags.MaxPixels = MAX_PIXELS,
    jobs: flags.Jobs = None,
) -> None:
    """Print a clip of each video, as a line of JSON."""
    from recordgate.video import BadVideo, EvalSampler, RandomUniformSampler
    from recordgate.video.sampling import sample_videos

    settings: dict[str, Any] = {
        "frames": frames,
        "max_objects": max_objects,
        "reverse_prob": reverse_prob,
        "seed": seed,
    }
    given = {name: value for name, value in settings.items() if value is not None}
    if evaluation and given:
        flag = next(iter(given)).replace("_", "-")
        raise RecordgateError(f"--{flag} sets the random sampler, so it cannot go with --eval")
    if ctx.obj:
        raise RecordgateError("`video sample` runs locally, and takes no Beam flags after `--`")
    sampler = EvalSampler() if evaluation else RandomUniformSampler(**given)
    dataset = _find(root, images, annotations, list_file, layout, step, max_pixels)
    if not dataset.videos:
        echo(printable(f"empty-dataset: no videos in {list_file or root}"), err=True)
        raise typer.Exit(1)
    if tfrecord is None:
        clips = sample_videos(dataset, sampler, jobs)
    else:
        from recordgate.video.writing import write_clips

        clips = write_clips(dataset, sampler, jobs, tfrecord)
    failed = 0
    with closing(clips):
        for video, clip in clips:
            if isinstance(clip, BadVideo):
                failed += 1
                echo(printable(f"{video.name}: {clip.code}: {clip}"), err=True)
            elif not echo(dumps(asdict(clip))) and tfrecord is None:
                break
    if failed:
        echo(f"no clip from {failed:,} of {plural(len(dataset.videos), 'video')}", err=True)
        raise typer.Exit(1)
