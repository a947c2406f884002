"""Flags that several commands share."""

from typing import Annotated

from typer import Option

Json = Annotated[
    str | None,
    Option("--json", metavar="FILE", help="Write the report as JSON; - is standard output."),
]
Html = Annotated[
    str | None, Option("--html", metavar="FILE", help="Write the report as one HTML page.")
]
Junit = Annotated[
    str | None, Option("--junit", metavar="FILE", help="Write the report as JUnit XML.")
]
Markdown = Annotated[
    str | None, Option("--markdown", metavar="FILE", help="Write a summary for a pull request.")
]
Failures = Annotated[
    str | None,
    Option("--failures", metavar="FILE", help="Write a JSON line for each finding of each record."),
]
Cache = Annotated[
    str | None,
    Option("--cache", metavar="DIR", help="Read only shards that are new or changed."),
]
MaxCacheBytes = Annotated[
    int, Option("--max-cache-bytes", metavar="N", min=1, help="Trim the cache to this size.")
]
Jobs = Annotated[
    int | None, Option("--jobs", metavar="N", min=1, help="Local threads; all cores by default.")
]
Runner = Annotated[
    str | None,
    Option("--runner", metavar="NAME", help="Run on this Beam runner; its flags follow `--`."),
]
MaxPixels = Annotated[
    int, Option("--max-pixels", metavar="N", min=1, help="Refuse to decode a larger image.")
]
