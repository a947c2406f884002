"""Words the detail of each finding that the scanner reports as a reason and some numbers."""

import math
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from recordgate import _native
from recordgate.kinds import KINDS
from recordgate.limits import NO_END
from recordgate.report.tally import Tally
from recordgate.report.values import Sample
from recordgate.report.words import as_text, is_text, plural, quote, shorten_middle

if TYPE_CHECKING:
    from recordgate._native import _Hit, _Occurrence, _Place

_NOT_EXAMPLE = "not a tf.train.Example or SequenceExample"


def number(value: float) -> str:
    """A number in the fewest digits that tell it from its neighbours, as float32 if it is one."""
    if isinstance(value, int):
        return str(value)
    return "NaN" if math.isnan(value) else repr(_native.with_fewest_digits(value))


def value(item: bytes | float | str) -> str:
    """A str is a number that the scanner has spelled already."""
    if isinstance(item, str):
        return item
    return quote(item) if isinstance(item, bytes) else number(item)


def shape(extents: Iterable[int]) -> str:
    return f"[{', '.join(map(str, extents))}]"


def outside(where: str, found: float, least: float, most: float) -> str:
    if math.isnan(found):
        unless = "unless the feature says `finite: false`"
        return f"{where} is NaN, which `min` and `max` reject {unless}"
    side, bound = ("below the min", least) if found < least else ("above the max", most)
    return f"{where} is {number(found)}, {side} of {repr(bound).removesuffix('.0')}"


def changed(differing: int, elements: int, where: object, before: Any, after: Any) -> str:
    change = f"{value(before)} became {value(after)}"
    if before == after:  # Which only a `scale` or an `offset` refuses.
        change = f"{value(before)} was not rescaled"
    if elements == 1:
        return change
    return f"{differing:,} of {elements:,} elements differ; at element {where}, {change}"


def _other_message(payload: bytes) -> str:
    if is_text(payload):
        return f"{_NOT_EXAMPLE}: the payload is text ({quote(payload, 30)}), not that message type"
    return f"{_NOT_EXAMPLE}: the payload is some other message type, or is malformed"


def _between(least: int, most: int, noun: str) -> str:
    if least == most:
        return plural(least, noun)
    return f"at least {plural(least, noun)}" if most == NO_END else f"{least:,} to {most:,} {noun}s"


def _length(least: int, most: int, found: int, kindless: bool) -> str:
    wanted = _between(least, most, "value")
    if least == found:
        wanted = "a list, even an empty one"
    nothing = "none: the feature is present with no kind set" if kindless else "0: an empty list"
    return f"expected {wanted}, found {f'{found:,}' if found else nothing}"


def _flat_shape(name: str, stated: bytes, size: int, found: int) -> str:
    """`size` is negative if the shape is impossible."""
    wanted = f" ({plural(size, 'value')})" if size >= 0 else ""
    return f"{name} says [{as_text(stated)}]{wanted}, found {plural(found, 'value')}"


def _list_shape(unsigned: Sequence[int], found: int) -> str:
    extents = [-1 if extent >> 63 else extent for extent in unsigned]
    size = plural(math.prod(extent for extent in extents if extent >= 0), "value")
    wanted = f"a multiple of {size}" if -1 in extents else size
    return f"expected {shape(extents)} ({wanted}), found {plural(found, 'value')}"


def two_shapes(name: str, fixed: Sequence[int], stated: Sequence[int]) -> str:
    """The scanner gives a negative size as its unsigned bits."""
    wanted, found = (shape(n - (1 << 64) * (n >= 1 << 63) for n in x) for x in (fixed, stated))
    return f"expected {wanted}, and {name} says {found}"


def _inner_list(level: int, position: int) -> str:
    return f"list {position:,} at depth {level + 1}" if level else "the outer list"


def _level_shape(unsigned: Sequence[int], level: int, position: int, found: int) -> str:
    extents = [-1 if extent >> 63 else extent for extent in unsigned]
    where = _inner_list(level, position)
    return f"expected {shape(extents)}, and {where} has {plural(found, 'item')}"


def _kind(kinds: int, found: str) -> str:
    wanted = " or ".join(name for bit, name in enumerate(KINDS) if name and kinds >> bit & 1)
    return f"expected {wanted or 'no values'}, found {found}"


def _storage(first: str, first_sparse: bool, found: str, sparse: bool) -> str:
    form = ("dense", "sparse")
    return f"stored as {form[sparse]} {found}, and in most records as {form[first_sparse]} {first}"


def _only(added: bool, what: str) -> str:
    return f"only the {'candidate' if added else 'control'} has it, {what}"


def _tensor(cause: str) -> Callable[[Sequence[int]], str]:
    """Fills in `cause` with the figures of native/parsers.h."""

    def detail(figures: Sequence[int]) -> str:
        values, keys, key, *extents = figures
        return cause.format(
            values=plural(values, "value"),
            keys=plural(keys, "key"),
            key=key,
            shape=shorten_middle(shape(extents), 120),
            size=math.prod(extents) if "{size}" in cause else None,
        )

    return detail


_DETAILS: dict[str, Callable[..., str]] = {
    # Payloads that are not records. The argument is a feature's name, or else the payload.
    "malformed": _other_message,
    "other-message": lambda _: f"{_NOT_EXAMPLE}: the payload is some other message type",
    "bad-entry": lambda _: (
        f"{_NOT_EXAMPLE}: an entry is not one name and one Feature, "
        "so the payload may be some other message type"
    ),
    "bad-name": lambda _: (
        f"{_NOT_EXAMPLE}: a feature's name is not UTF-8, "
        "so the payload may be some other message type"
    ),
    "bad-list": lambda name: (
        f"{_NOT_EXAMPLE}: the values of {quote(name)} are malformed, "
        "so the payload may be some other message type"
    ),
    "parsers-disagree": lambda name: (
        f"tf.io.parse_example and Example.FromString do not read {quote(name)} alike "
        "(a list in two packed runs, two kinds, or some other message type)"
    ),
    "repeated-key": lambda name: (
        f"tf.io.parse_example and Example.FromString do not read {quote(name)} alike: "
        "the key is repeated, and its last copy has no kind"
    ),
    "explained": lambda row: as_text(row[1:]),
    "not-sagemaker": lambda _: "not a SageMaker Record: the payload is some other message type",
    "empty-record": lambda _: "the payload is empty",
    # A bad tensor. The argument is its figures.
    "no-member": _tensor("the Value has no member set"),
    "several-members": _tensor("the Value has more than one member set"),
    "keys-without-shape": _tensor("the tensor has {keys} but no shape"),
    "shape-overflow": _tensor("the product of the shape {shape} does not fit in 63 bits"),
    "dense-count": _tensor("the tensor has {values}, and its shape {shape} needs {size}"),
    "key-count": _tensor("the tensor has {keys} and {values}"),
    "key-range": _tensor("the key {key} is not below {size}, the size of the shape {shape}"),
    "key-repeated": _tensor("the key {key} is repeated"),
    # Validation
    "no-features": lambda: "the record has no features",
    "absent": lambda: "the feature is absent",
    "absent-list": lambda: "expected a feature list, found a plain feature of that name",
    "absent-context": lambda: "expected a plain feature, found a feature list of that name",
    "id-empty": lambda: "the feature is present but holds no value, and an id or group needs one",
    "unexpected": lambda: "the feature is not expected",
    "unexpected-list": lambda: "the feature list is not expected",
    "not-in-split": lambda: "the contract forbids the feature in this split",
    "kind": _kind,
    "length": _length,
    "step-count": lambda least, most, n: f"expected {_between(least, most, 'step')}, found {n:,}",
    "required-with": lambda name: f"the record has {quote(name)}, and so must have this too",
    "storage": _storage,
    "non-finite": lambda at, found: f"value {at} is {number(found)}",
    "range": lambda at, found, least, most: outside(f"value {at}", found, least, most),
    "not-allowed": lambda at, found: f"value {at} is {value(found)}, which is not allowed",
    "same-length": lambda a, m, b, n: f"{a} has {plural(m, 'value')} and {b} has {n:,}",
    "first-shape": lambda a, b: f"the shape is {shape(b)}, and {shape(a)} in most records",
    "no-shape": lambda name: f"{name} gives no shape to check against",
    "flat-shape": _flat_shape,
    "two-shapes": two_shapes,
    "list-shape": _list_shape,
    "level-shape": _level_shape,
    # Diff
    "surplus": lambda n: f"the other side has {plural(n, 'record')} in this shard",
    "only-feature": lambda added, kind, n: _only(
        added, f"with {plural(n, f'{kind} value')}" if kind else "with no kind set"
    ),
    "only-list": lambda added, _, n: _only(added, f"as a feature list of {plural(n, 'step')}"),
    "kinds": lambda a, b: f"{a or 'no kind'} became {b or 'no kind'}",
    "steps": lambda a, b: f"{plural(a, 'step')} became {b:,}",
    "lengths": lambda a, b: f"{plural(a, 'value')} became {b:,}",
    "shapes": lambda a, b: f"shape {shape(a)} became {shape(b)}",
    "depths": lambda a, b: f"{a} levels of lists became {b}",
    "nesting": lambda level, position, a, b: (
        f"in {_inner_list(level, position)}, {plural(a, 'item')} became {b:,}"
    ),
    "values": changed,
}


def detail(why: str, args: Sequence[Any], step: int = -1) -> str:
    return (f"step {step}: " if step >= 0 else "") + _DETAILS[why](*args)


def at(place: "_Place", name: str | None, side: str | None, detail: str = "") -> Sample:
    """`name` is the file of a place that gives none. A record from no file has only its id."""
    file, record, offset, identity = place
    text = None if identity is None else as_text(identity)
    name = os.fsdecode(file) if file else name
    if name is None:
        return Sample(id=text, detail=detail, side=side)
    return Sample(name, record, offset if offset < _native.NO_OFFSET else None, text, detail, side)


def sample(
    occurrence: "_Occurrence", name: str | None, side: str | None, control_name: str | None = None
) -> Sample:
    place, control, why, args, step = occurrence
    found = at(place, name, side, detail(why, args, step))
    return replace(found, control=at(control, control_name, None)) if control else found


def add_hits(tally: Tally, hits: Iterable["_Hit"], name: str | None, side: str | None) -> None:
    for code, feature, count, occurrences in hits:
        tally.add(code, feature, *(sample(o, name, side) for o in occurrences), count=count)
