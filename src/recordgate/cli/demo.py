"""`recordgate demo`, which writes sample datasets and then validates and diffs them."""

import os
import shlex
import tempfile
from typing import Annotated

from typer import Argument

from recordgate import storage
from recordgate.api.diff import diff
from recordgate.api.validate import validate
from recordgate.cli.output import echo, print_report
from recordgate.errors import RecordgateError
from recordgate.report.words import printable

_MARKER = ".recordgate-demo"
_PAGE = "diff.html"
_DATASETS = ("control", "candidate", "damaged")


def demo(
    folder: Annotated[
        str | None, Argument(metavar="[DIR]", help="Where to write; a temporary folder by default.")
    ] = None,
) -> None:
    """Write sample datasets, then validate and diff them."""
    from recordgate import synthetic

    root = folder or tempfile.mkdtemp(prefix="recordgate-demo-")
    control, candidate, damaged = (os.path.join(root, name) for name in _DATASETS)
    page, marker = os.path.join(root, _PAGE), os.path.join(root, _MARKER)
    if not os.path.exists(marker):
        for path in filter(os.path.exists, (control, candidate, damaged, page)):
            raise RecordgateError(f"{path} exists and is not the demo's; name another folder")
    storage.write_text(marker, "")
    synthetic.write_datasets(root)

    def introduce(title: str, planted: tuple[str, ...], *command: str) -> None:
        lines = [title, *(f"   - {fault}" for fault in planted), "", f"$ {shlex.join(command)}"]
        echo("\n".join(map(printable, lines)))

    introduce("1. A synthetic SafetyNet dataset.", (), "recordgate", "validate", control)
    print_report(validate(control))
    echo("")
    introduce("2. A damaged copy:", synthetic.DAMAGE, "recordgate", "validate", damaged)
    print_report(validate(damaged))
    echo("")
    command = "recordgate", "diff", control, candidate, "--html", page
    introduce("3. A candidate from a changed generator:", synthetic.CHANGES, *command)
    report = diff(control, candidate)
    print_report(report)
    storage.write_text(page, report.to_html())
    echo(f"\nOpen {printable(page)} to see the changes.")
