"""`recordgate infer`, which writes a contract from the data and names the unusual records."""

import sys
from typing import Annotated

from typer import Context, Exit, Option

from recordgate import storage
from recordgate.api.runner import JobRunner
from recordgate.arguments.inputs import Inputs
from recordgate.arguments.options import ReadingOptions
from recordgate.arguments.signatures import Unpack
from recordgate.cli import flags, report_files
from recordgate.cli.output import echo, print_report, write_output
from recordgate.cli.progress import is_terminal, progress_bar
from recordgate.errors import RecordgateError
from recordgate.limits import MAX_PIXELS
from recordgate.report.words import printable

_MOST_SUSPECTS = 20


def _can_replace(path: str) -> bool:
    """Whether `path` is absent, empty or an inferred contract whose rules are unchanged."""
    from recordgate.inference.writing import START, is_as_inferred

    if not report_files.size_of(path):
        return True
    with storage.open_file(path) as file:
        if not file.read(16).startswith(START.encode()):
            return False
    return is_as_inferred(storage.read_text(path))


def infer(
    context: Context,
    dataset: flags.Dataset,
    output: Annotated[
        str | None, Option("-o", "--output", metavar="FILE", help="Write the contract here.")
    ] = None,
    strict: Annotated[
        bool, Option("--strict", help="Leave out the budgets, so that suspects are errors.")
    ] = False,
    label: Annotated[
        str | None,
        Option(metavar="FEATURE", help="What a model predicts; by default, guessed by its name."),
    ] = None,
    json: Annotated[
        str | None,
        Option("--json", metavar="FILE", help="Write the suspects as JSON; - is standard output."),
    ] = None,
    html: Annotated[
        str | None, Option("--html", metavar="FILE", help="Write the suspects as one HTML page.")
    ] = None,
    jobs: flags.Jobs = None,
    runner: flags.Runner = None,
    max_pixels: flags.MaxPixels = MAX_PIXELS,
    **keywords: Unpack[ReadingOptions],
) -> None:
    """Print a contract for data like this, and name the records that are unlike the rest."""
    from recordgate.api.infer import infer
    from recordgate.inference.suspects import suspect_lines
    from recordgate.inference.writing import inferred_text, to_html, to_json

    if output and output != "-" and not _can_replace(output):
        raise RecordgateError(f"{output} holds more than infer would write again; name a new file")
    inputs, reports = Inputs(**keywords), [path for path in (json, html) if path is not None]
    if "-" in reports and output in (None, "-"):
        raise RecordgateError("the contract goes to standard output too; give it a file with -o")
    report_files.refuse_misplaced(reports, [dataset, *inputs.files])
    if output in reports:
        raise RecordgateError("-o, --json and --html need a different file each")
    data = inputs.whole_dataset(dataset)
    with progress_bar():
        found = infer(
            data,
            max_pixels,
            JobRunner(jobs, runner, context.obj),
            strict=strict,
            label=label,
            pictures=bool(html),
        )
    write_output(json, lambda: to_json(found))
    write_output(html, lambda: to_html(found))
    if found.contract.ListFields() or found.report.passed:
        if output in (None, "-"):
            echo(inferred_text(found), end="")
        else:
            storage.write_text(str(output), inferred_text(found))
            if not found.suspects:
                echo(printable(f"Wrote {output}. There are no suspects."), err=True)
        # A terminal has just shown them, as the contract's comments.
        if output not in (None, "-") or not is_terminal(sys.stdout):
            for line in suspect_lines(found.suspects, _MOST_SUSPECTS):
                echo(line, err=True)
            for remark in found.remarks:
                echo(f"note: {printable(remark)}", err=True)
    if not found.report.passed:
        print_report(found.report, err=True)
        raise Exit(1)
