"""`recordgate show`, which prints, pictures or counts chosen records."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import islice
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from recordgate import storage
from recordgate.arguments.inputs import Inputs
from recordgate.arguments.options import CheckOptions
from recordgate.arguments.signatures import Unpack
from recordgate.cli import flags, report_files
from recordgate.cli.output import echo, echo_pieces, write_output
from recordgate.cli.progress import progress_bar
from recordgate.contract.model import Contract
from recordgate.datasets.discovery import Dataset
from recordgate.datasets.shards import read_for
from recordgate.errors import RecordgateError
from recordgate.limits import MAX_PIXELS
from recordgate.report import terminal
from recordgate.report.words import plural, quote
from recordgate.show import display, lookup
from recordgate.show.search import Search

if TYPE_CHECKING:
    from recordgate.show.condition import Condition
    from recordgate.show.gallery import Gallery

_PRINTED_BY_DEFAULT, _PICTURED_BY_DEFAULT = 3, 50
_PAGE_START = re.compile(rb"<!doctype html>.*<title>recordgate records</title>", re.DOTALL)


def show(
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
    where: Annotated[
        str | None, Option(metavar="EXPR", help="The records in which this expression holds.")
    ] = None,
    limit: Annotated[
        int | None, Option(metavar="N", min=1, max=1 << 62, help="How many records to show.")
    ] = None,
    count: Annotated[bool, Option("--count", help="Print how many records match.")] = False,
    json: Annotated[
        bool, Option("--json", help="Print whole records, one JSON line each.")
    ] = False,
    html: Annotated[
        str | None,
        Option("--html", metavar="FILE", help="Write the records as one page, with pictures."),
    ] = None,
    contract: flags.Contract = None,
    max_pixels: flags.MaxPixels = MAX_PIXELS,
    **keywords: Unpack[CheckOptions],
) -> None:
    """Print or count records: the first few, or those with an index, an id or a condition."""
    if dash is not None and not (json and dash == "-"):
        raise RecordgateError(f"show takes one dataset and prints to standard output, not {dash}")
    if record is not None and id is not None:
        raise RecordgateError("give --record or --id, not both")
    if count and limit and html is None:
        raise RecordgateError("--count counts every match; leave out --limit")
    if html == "-" and (count or json):
        raise RecordgateError("--json and --count print to standard output; give --html a file")
    inputs, searches = Inputs(**keywords), count or where is not None
    data = inputs.whole_dataset(dataset) if searches else inputs.dataset(dataset)
    if html is not None:
        _make_room(html, data, [dataset, *(contract or ()), *inputs.files])
    rules = inputs.contract(contract, data, to_compare=True)
    data = read_for(data, rules)
    condition = None if where is None else _condition(where, rules, max_pixels)
    named = condition.names if condition else set()
    gallery = None if html is None else _gallery(named, max_pixels)
    output = _Output(gallery, prints=not count and (json or html is None), as_json=json)
    usual = _PRINTED_BY_DEFAULT if html is None else _PICTURED_BY_DEFAULT
    most = 0 if count and html is None else limit or (usual if record is None else 1)
    # Look for one more match, to say that there are more. With --limit, skip that slow search.
    looks_on = bool(id or where) and record is None and not limit and not count
    with nullcontext() if output.prints else progress_bar():
        for parts, value in _queries(rules.id if rules else (), id):
            search = None
            if searches:
                search = Search(data, parts, record, value, condition, only_counts=not most)
            matches = iter(search) if search else lookup.find(data, parts, record, value)
            output.show(matches, most, looks_on=looks_on)
            if search and count:
                search.finish()
            if output.records or (search and search.count):
                break
    if search:
        names = named if id is None else named.union(parts)
        output.account_for(search, names - rules.keys if rules else names, condition)
    for remark in output.remarks:
        echo(remark, err=True)
    if not (output.records or count or output.is_damaged):
        raise RecordgateError(f"{dataset} has no {_wanted(record, id, where)}")
    total = search.count if search and count else None
    write_output(html, lambda: output.page(_query(dataset, record, id, where), total))
    if total is not None:
        echo(str(total))
    raise Exit(int(output.is_damaged))


def _queries(parts: tuple[str, ...], id: str | None) -> list[tuple[tuple[str, ...], str | None]]:
    """The ways to read `--id`, in order: as the contract's id, then as FEATURE=VALUE."""
    queries = [(parts, id)] if parts or id is None else []
    if id is not None and "=" in id:
        feature, _, value = id.partition("=")
        queries.append(((feature,), value))
    if not queries:
        raise RecordgateError("no contract names an id here; give --id FEATURE=VALUE")
    return queries


def _condition(where: str, rules: Contract | None, max_pixels: int) -> Condition:
    from recordgate.show.condition import Condition  # Imports numpy.

    return Condition(where, rules, max_pixels)


def _gallery(named: Collection[str], max_pixels: int) -> Gallery:
    from recordgate.show.gallery import Gallery  # Imports Jinja.

    return Gallery(named, max_pixels)


def _wanted(record: int | None, id: str | None, where: str | None) -> str:
    if where is None:
        return f"record with id {id}" if id else "records" if record is None else f"record {record}"
    among = f" with id {id}" if id else "" if record is None else f" from {record} on"
    return f"record{among} where {where}"


def _query(dataset: str, record: int | None, id: str | None, where: str | None) -> str:
    given = {"record": record, "id": id, "where": where}
    return " ".join([dataset, *(f"--{flag} {v}" for flag, v in given.items() if v is not None)])


def _make_room(path: str, data: Dataset, inputs: list[str | None]) -> None:
    """Removes an earlier page, so that a run that stops leaves none. Refuses any other file."""
    size = report_files.size_of(path)
    if size == 0:  # It could be an empty shard.
        inputs = [*inputs, *(file.path for file in data.discover().files)]
    if size and not any(storage.same_file(path, other) for other in inputs if other):
        if not _PAGE_START.match(report_files.start_of(path)):
            raise RecordgateError(f"{path} exists and is not a page of records; name another file")
        storage.delete(path)
    report_files.refuse_misplaced([path], inputs)


@dataclass
class _Output:
    """Prints the records or adds them to a page, and collects remarks for standard error."""

    gallery: Gallery | None
    prints: bool
    as_json: bool
    records: int = 0
    is_damaged: bool = False
    remarks: list[str] = field(default_factory=list)

    def show(self, matches: Iterator[lookup.Found], most: int, *, looks_on: bool) -> None:
        gallery, form = self.gallery, display.to_json if self.as_json else display.to_text
        for found in islice(matches, most):
            self.records += 1
            self.is_damaged |= found.view is None
            if gallery is not None:
                gallery.add(found)
            if self.prints and not echo_pieces(form(found)):
                if gallery is None:
                    raise Exit(int(self.is_damaged))
                self.prints = False
            if gallery is not None and gallery.is_full and not self.prints:
                break
        if gallery is not None and gallery.is_full:
            self.remarks.append(f"The page has room for only the first {len(gallery):,} records.")
        elif looks_on and next(matches, None):
            self.remarks.append(f"More records match than these {most}; --limit N shows N.")

    def account_for(self, search: Search, unlisted: set[str], condition: Condition | None) -> None:
        """Says what the search could not judge. A misspelled name must not pass for no match."""
        report = search.report()
        self.is_damaged = not report.passed
        for name in sorted(unlisted - search.met):
            if condition:
                condition.check_names(search.met)
            close = get_close_matches(name, sorted(search.met), 1)
            fault = f"has the feature {quote(name)}"
            fault += f"; there is {quote(close[0])}" if close else ""
            if search.is_complete and report.passed:
                raise RecordgateError(f"no record {fault}")
            self.remarks.append(f"No record that was read {fault}.")
        for why, records in search.passed_over.items():
            self.remarks.append(f"Passed over {plural(records, 'record')} in which {why}.")
        if self.is_damaged:
            self.remarks.append("The data is damaged, so matches may be missing:")
        self.remarks += [text for text, _ in terminal.lines(report)][1:]

    def page(self, query: str, total: int | None) -> str:
        assert self.gallery is not None
        counted = [] if total is None else [f"Matches in all: {total:,}."]
        return self.gallery.to_html(query, counted + self.remarks, is_damaged=self.is_damaged)
