"""`infer` and `show`."""

import os
import sys
from itertools import islice
from typing import Annotated

from typer import Argument, Context, Exit, Option

from recordgate import storage
from recordgate.api.inputs import Inputs
from recordgate.api.running import JobRunner
from recordgate.cli import dataset_flags as flags
from recordgate.cli.flags import Jobs, MaxPixels, Runner
from recordgate.cli.output import echo, echo_pieces, print_report
from recordgate.cli.progress import is_terminal, progress_bar
from recordgate.errors import RecordgateError
from recordgate.limits import MAX_PIXELS, MAX_RECORD_BYTES
from recordgate.report.words import printable

_SHOWN_BY_DEFAULT = 3
_MOST_SUSPECTS = 20


def _can_replace(path: str) -> bool:
    """Whether `path` is absent, empty or an inferred contract whose rules are unchanged."""
    from recordgate.inference.writing import START, is_as_inferred

    if not (storage.is_url(path) or os.path.isfile(path)) or not storage.file_size(path):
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
    jobs: Jobs = None,
    runner: Runner = None,
    max_pixels: MaxPixels = MAX_PIXELS,
    pattern: flags.Pattern = None,
    split: flags.Split = None,
    max_record_bytes: flags.MaxRecordBytes = MAX_RECORD_BYTES,
    fg_config: flags.FgConfig = None,
    selected_cols: flags.SelectedCols = None,
    rtp_layout: flags.RtpLayout = None,
    label_fields: flags.LabelFields = None,
    effective_fields: flags.EffectiveFields = None,
    unfiltered_requests: flags.UnfilteredRequests = False,
    rtp_separator: flags.RtpSeparator = None,
    field_separator: flags.FieldSeparator = None,
    value_separator: flags.ValueSeparator = None,
) -> None:
    """Print a contract that this data passes, and name the records that are unlike the rest."""
    from recordgate.api.inferring import infer
    from recordgate.inference.suspects import suspect_lines
    from recordgate.inference.writing import inferred_text

    if output and output != "-" and not _can_replace(output):
        raise RecordgateError(f"{output} holds more than infer would write again; name a new file")
    data = Inputs.among(flags.keywords(context)).dataset(dataset)
    with progress_bar():
        found = infer(data, max_pixels, JobRunner(jobs, runner, context.obj), strict=strict)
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


def show(
    context: Context,
    dataset: flags.Dataset,
    dash: Annotated[str | None, Argument(hidden=True)] = None,  # Other commands take `--json -`.
    record: Annotated[
        int | None,
        Option(metavar="N", min=0, max=1 << 62, help="The record with this index, from 0."),
    ] = None,
    id: Annotated[
        str | None,
        Option(metavar="VALUE", help="The records with this id, or with FEATURE=VALUE."),
    ] = None,
    limit: Annotated[
        int | None, Option(metavar="N", min=1, max=1 << 62, help="How many records to show.")
    ] = None,
    json: Annotated[
        bool, Option("--json", help="Print whole records, one JSON line each.")
    ] = False,
    contract: flags.Contract = None,
    options: flags.Options = None,
    schema: flags.Schema = None,
    pattern: flags.Pattern = None,
    split: flags.Split = None,
    max_record_bytes: flags.MaxRecordBytes = MAX_RECORD_BYTES,
    fg_config: flags.FgConfig = None,
    selected_cols: flags.SelectedCols = None,
    rtp_layout: flags.RtpLayout = None,
    label_fields: flags.LabelFields = None,
    effective_fields: flags.EffectiveFields = None,
    unfiltered_requests: flags.UnfilteredRequests = False,
    rtp_separator: flags.RtpSeparator = None,
    field_separator: flags.FieldSeparator = None,
    value_separator: flags.ValueSeparator = None,
) -> None:
    """Print records, readably: the first few, or one by index or id."""
    from recordgate.records import display, lookup

    if dash is not None and not (json and dash == "-"):
        raise RecordgateError(f"show takes one dataset and prints to standard output, not {dash}")
    if record is not None and id is not None:
        raise RecordgateError("give --record or --id, not both")
    inputs = Inputs.among(flags.keywords(context))
    data = inputs.dataset(dataset)
    rules = inputs.contract(contract, data)
    queries = _queries(rules.id if rules else (), id)
    most = limit or (_SHOWN_BY_DEFAULT if record is None else 1)
    status = None
    for parts, value in queries:
        matches = lookup.find(data, parts, record, value)
        for found in islice(matches, most):
            status = status or int(found.view is None)
            if not echo_pieces(display.to_json(found) if json else display.to_text(found)):
                raise Exit(status)
        if status is not None:
            # With --limit the number was asked for, and a search for more could take long.
            if id and not limit and next(matches, None):
                echo(f"More records match than these {most}; --limit N shows N.", err=True)
            raise Exit(status)
    wanted = f"record with id {id}" if id else "records" if record is None else f"record {record}"
    raise RecordgateError(f"{dataset} has no {wanted}")


def _queries(parts: tuple[str, ...], id: str | None) -> list[tuple[tuple[str, ...], str | None]]:
    """The ways to read `--id`, in order: as the contract's id, then as FEATURE=VALUE."""
    queries = [(parts, id)] if parts or id is None else []
    if id is not None and "=" in id:
        feature, _, value = id.partition("=")
        queries.append(((feature,), value))
    if not queries:
        raise RecordgateError("no contract names an id here; give --id FEATURE=VALUE")
    return queries
