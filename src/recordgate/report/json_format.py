"""The stored form of a report, version 1."""

import base64
import json
import math
from typing import Any

from recordgate.errors import RecordgateError
from recordgate.report.values import (
    Change,
    Comparison,
    Finding,
    Picture,
    Preview,
    ReportValues,
    Sample,
    Spending,
    Thumbnail,
)

VERSION = 1
_OPTIONAL = ("unit", "pair", "control_records", "candidate_records", "baseline_records")
_PICTURES = ("control", "candidate", "heat")
_Json = dict[str, Any]


def to_json(report: ReportValues, *, previews: bool = False) -> str:
    """`previews` adds the pictures of the HTML page, for a report on its way from a worker."""
    document = {
        "version": VERSION,
        "verdict": report.verdict,
        "contract": report.contract,
        "records": report.records,
        **{name: getattr(report, name) for name in _OPTIONAL if getattr(report, name) is not None},
        "splits": dict(report.splits),
        "files": report.files,
        "files_passed_over": report.files_passed_over,
        "notes": report.notes,
        "findings": [_finding(finding, previews) for finding in report.findings],
        **({"distances": report.distances} if report.comparisons else {}),
    }
    return json.dumps(document, indent=2, allow_nan=False) + "\n"


def _finding(finding: Finding, previews: bool) -> _Json:
    document: _Json = {
        "code": finding.code,
        "severity": finding.severity,
        "feature": finding.feature,
        **({} if finding.span is None else {"span": finding.span}),
        **({} if finding.slice is None else {"slice": finding.slice}),
        "count": finding.count,
        "hint": finding.hint,
        "samples": [sample_document(sample, previews) for sample in finding.samples],
    }
    if change := finding.change:
        document["change"] = {
            "elements": change.elements,
            "differing_elements": change.differing_elements,
            "share": change.share,
            "max_abs_error": _number(change.max_abs_error),
            "max_rel_error": _number(change.max_rel_error),
            "worst": change.worst and sample_document(change.worst, previews=False),
        }
        if previews:
            pictured = [
                [_number(error), sample_document(pair, True)] for error, pair in change.pictured
            ]
            document["change"]["pictured"] = pictured
    if budget := finding.budget:
        document["budget"] = {
            "max_count": budget.max_count,
            "max_fraction": budget.max_fraction,
            "split": budget.split,
            "fraction": _number(budget.fraction),
            "spent": _number(budget.spent(finding.count)),
        } | ({"count": budget.count} if budget.count else {})
    return document


def _number(value: float | None) -> float | str | None:
    return "inf" if value == math.inf else value  # JSON has no infinity.


def _place(sample: Sample) -> _Json:
    return {"file": sample.file, "record": sample.record, "offset": sample.offset, "id": sample.id}


def sample_document(sample: Sample, previews: bool) -> _Json:
    document = {**_place(sample), "detail": sample.detail}
    if sample.side:
        document["side"] = sample.side
    if sample.control:
        document["control"] = _place(sample.control)
    if previews and isinstance(sample.preview, Picture):
        document["picture"] = _picture(sample.preview)
    if previews and isinstance(sample.preview, Preview):
        pictures = (getattr(sample.preview, name) for name in _PICTURES)
        document["preview"] = [
            sample.preview.caption,
            *(
                [p.height, p.width, p.channels, base64.b64encode(p.pixels).decode()]
                for p in pictures
            ),
        ]
    return document


def _picture(own: Picture) -> list[Any]:
    other = own.other and _picture(own.other)
    return [base64.b64encode(own.png).decode(), own.caption, own.text, other, own.stays]


def _read_picture(png: str, caption: str, text: str = "", other: Any = None, *rest: Any) -> Picture:
    return Picture(base64.b64decode(png), caption, text, other and _read_picture(*other), *rest)


def from_json(text: str) -> ReportValues:
    try:
        document = json.loads(text)
        if document["version"] != VERSION:
            raise RecordgateError(
                f"the report has version {document['version']}, and this recordgate reads {VERSION}"
            )
        return ReportValues(
            findings=[_read_finding(finding) for finding in document["findings"]],
            notes=tuple(document["notes"]),
            comparisons=_read_distances(document),
            **{
                name: document[name]
                for name in ("records", "contract", "splits", "files", "files_passed_over")
            },
            **{name: document.get(name) for name in _OPTIONAL},
        )
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise RecordgateError(f"not a recordgate report: {error!r}") from error


def _read_distances(document: _Json) -> tuple[Comparison, ...]:
    comparisons = (
        Comparison(feature, split, (), float(own["distance"]), float(own["limit"]))
        for split, features in document.get("distances", {}).items()
        for feature, own in features.items()
    )
    return tuple(sorted(comparisons, key=lambda comparison: comparison.order))


def _read_finding(document: _Json) -> Finding:
    change = None
    if size := document.get("change"):
        errors = (size["max_abs_error"], size["max_rel_error"])
        absolute, relative = (math.inf if error == "inf" else error for error in errors)
        worst = size["worst"] and _read_sample(size["worst"])
        change = Change(size["elements"], size["differing_elements"], absolute, relative, worst)
        pictured = ((float(error), _read_sample(pair)) for error, pair in size.get("pictured", ()))
        change = change.with_pictured(pictured)
    samples = tuple(_read_sample(sample) for sample in document["samples"])
    budget = None
    if stored := document.get("budget"):
        fraction = math.inf if stored["fraction"] == "inf" else stored["fraction"]
        limits = stored["max_count"], stored["max_fraction"]
        budget = Spending(*limits, stored["split"], fraction, stored.get("count"))
    return Finding(**{**document, "samples": samples, "change": change, "budget": budget})


def _read_sample(document: _Json) -> Sample:
    fields = dict(document)
    if "control" in fields:
        fields["control"] = Sample(**fields["control"])
    if "preview" in fields:
        caption, *pictures = fields["preview"]
        control, candidate, heat = (
            Thumbnail(height, width, channels, base64.b64decode(pixels))
            for height, width, channels, pixels in pictures
        )
        fields["preview"] = Preview(control, candidate, heat, caption)
    if "picture" in fields:
        fields["preview"] = _read_picture(*fields.pop("picture"))
    return Sample(**fields)
