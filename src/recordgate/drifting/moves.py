"""Measures how far one feature moved, against what sampling alone would do."""

from collections.abc import Callable, Iterator
from functools import partial
from operator import attrgetter, methodcaller

from recordgate.drifting import samples, times
from recordgate.drifting.chance import on_one_side
from recordgate.drifting.distances import distribution_move, ks_noise, string_moves
from recordgate.drifting.limits import Gauge, Limits, Move
from recordgate.drifting.shares import FIVE_POINTS, Sizes, least_change, ratio_moves, share_moves
from recordgate.report.words import listing
from recordgate.stats.counted import Counted
from recordgate.stats.phrases import figure, percent, span, value_text
from recordgate.stats.pooling import Pooled
from recordgate.stats.values import FEW_VALUES

_MANY = 1000  # Distinct ids or times. A few may rightly shrink to one.
_PRESENCE = Gauge("present in", lambda side: side.present / side.records if side.records else None)
KEY = "key"  # The role of an id or a group. That of a time is its unit.


def role_of(old: Pooled, new: Pooled) -> str | None:
    """The unit, if both sides hold times in one."""
    unit = times.time_unit(old)
    return unit if unit and unit == times.time_unit(new) else None


def changes(
    old: Pooled, new: Pooled, role: str | None, limits: Limits
) -> Iterator[tuple[str, Move]]:
    """Each with its finding's code. With a `role`, the values may move."""
    if not (old.present and new.present):
        side, other = (old, new) if old.present else (new, old)
        if on_one_side(side.present, side.records, other.records) < limits.chance:
            before, after = old.present / old.records, new.present / new.records
            text = f"present in {percent(before)} → {percent(after)} of records"
            code = "feature-removed" if old.present else "feature-added"
            yield code, Move(text, max(before, after), gauge=_PRESENCE)
        return
    sizes = old.records, new.records
    for move in share_moves(_PRESENCE, old, new, sizes, limits, FIVE_POINTS):
        yield "presence-changed", move
    yield from (("kind-differs", move) for move in _kind_moves(old, new, limits))
    yield from (("drifted", move) for move in _moves(old, new, role, limits))


def _kind_moves(old: Pooled, new: Pooled, limits: Limits) -> Iterator[Move]:
    if old.kind and new.kind and old.kind != new.kind:
        yield Move(f"{old.kind} became {new.kind}", 1)
    if old.is_list != new.is_list:
        forms = ["a feature list" if side.is_list else "a plain feature" for side in (old, new)]
        yield Move("{} became {}".format(*forms), 1)
    for kind, count in sorted(new.kinds.items()) if old.kind else ():
        if kind not in old.kinds and on_one_side(count, new.present, old.present) < limits.chance:
            share = count / new.present
            yield Move(f"{old.kind} became {kind} in {percent(share)}", share)


def _moves(old: Pooled, new: Pooled, role: str | None, limits: Limits) -> Iterator[Move]:
    """Both sides hold the feature. The moves that say most come first."""
    sizes = old.sample_size, new.sample_size
    if min(sizes) and old.kind == new.kind:
        yield from _value_moves(old, new, role, sizes, limits)
        if old.step_lengths and new.step_lengths:
            (low, high), (least, most) = old.step_lengths, new.step_lengths
            if high < least or most < low:
                text = f"values in a step: {span(low, high)} → {span(least, most)}"
                yield limits.move(text, 1, ks_noise(sizes, limits))
    yield from _extent_moves("length", "lengths", old, new, (old.present, new.present), limits)
    if min(sizes) and old.kind == new.kind and not role:
        yield from _inner_moves(old, new, limits)


def _value_moves(
    old: Pooled, new: Pooled, role: str | None, sizes: Sizes, limits: Limits
) -> Iterator[Move]:
    if old.kind != "BYTES":
        yield from _non_finite_moves(old, new, sizes, limits)
    if role:
        yield from _unset_moves(old, new, role, sizes, limits)
        return
    yield from _became_constant(old, new, limits)
    if old.kind == "BYTES":
        yield from _image_moves(old, new, sizes, limits)
        yield from string_moves(old, new, sizes, limits)
        yield from samples.vocabulary_moves(old, new, limits)
    else:
        yield from _number_moves(old, new, sizes, limits)
    name = value_text if old.kind == "BYTES" else lambda value: f"the value {figure(value)}:"
    for move in ratio_moves(attrgetter("counted"), name, old, new, sizes, limits):
        yield move._replace(may_be_a_group=old.kind != "FLOAT" and new.counted.distinct > 2)


def _extent_moves(
    what: str, field: str, old: Pooled, new: Pooled, sizes: Sizes, limits: Limits
) -> Iterator[Move]:
    """Of lengths, or of images' heights or widths."""
    of, counted = methodcaller("distribution", field), methodcaller("points", field)
    if of(old).total and of(new).total:
        yield distribution_move(what, of, (old, new), sizes, limits)
        name = f"{what} {{:,}}:".format
        yield from ratio_moves(counted, name, old, new, sizes, limits, FIVE_POINTS)


def _unset_moves(
    old: Pooled, new: Pooled, role: str, sizes: Sizes, limits: Limits
) -> Iterator[Move]:
    """What is wrong even in an id or a time."""
    if old.total("distinct") > _MANY:
        yield from _became_constant(old, new, limits)
    unit = times.time_unit(old) if role == KEY else role

    def unset(side: Pooled) -> float | None:
        total = side.numbers.total or (side.sizes.total if unit else 0)
        count = times.count_of_times(side, unit) if unit else side.nonzero.total
        return 1 - count / total if total else None

    if unset(old) is not None and unset(new) is not None:
        gauge = Gauge("values that are no time" if unit else "zeros", unset)
        yield from share_moves(gauge, old, new, sizes, limits, None if role == KEY else FIVE_POINTS)
    if role != KEY:
        yield from times.stale_moves(old, new, role, limits)


def _share_of(field: str, side: Pooled) -> float:
    return side.total(field) / max(side.value_count, 1)


def _non_finite_moves(old: Pooled, new: Pooled, sizes: Sizes, limits: Limits) -> Iterator[Move]:
    for what, values, records in (
        ("NaN", "nan", "records_with_nan"),
        ("infinite", "infinite", "records_with_infinity"),
    ):
        gauge = Gauge(what, partial(_share_of, values))
        before, after = _share_of(values, old), _share_of(values, new)
        if not before and on_one_side(new.total(records), new.filled, old.filled) < limits.chance:
            text = f"{percent(after)} of values are {what}, and none was before"
            yield Move(text, after, gauge=gauge)
        elif before or after:
            least = least_change(1 + max(old.counted.distinct, new.counted.distinct))
            yield from share_moves(gauge, old, new, sizes, limits, least)


def _became_constant(old: Pooled, new: Pooled, limits: Limits) -> Iterator[Move]:
    value = new.constant
    if value is None or not (old.numbers.total or old.sizes.total):
        return
    if old.kind == "BYTES":
        others = 1 - old.shares.get(value, 0)
    else:
        others = 1 - old.numbers.counts[old.numbers.values == value].sum() / old.numbers.total
    records = old.total("records_with_nonzero") if value == 0 else others * old.filled
    seen = min(new.filled, new.numbers.total or new.filled)
    if on_one_side(records, old.filled, seen) < limits.chance:
        text = f"it became constant: always {value_text(value)}, which {percent(others)} were not"
        gauge = Gauge(f"share of {value_text(value)}", lambda side: side.counted.share(value))
        yield Move(text, float(others), gauge=gauge)


def _number_moves(old: Pooled, new: Pooled, sizes: Sizes, limits: Limits) -> Iterator[Move]:
    if not (old.numbers.total and new.numbers.total):
        return
    sizes = min(sizes[0], old.numbers.total), min(sizes[1], new.numbers.total)
    move = distribution_move("", attrgetter("numbers"), (old, new), sizes, limits)
    units = times.time_unit(old), times.time_unit(new)
    if all(units) and units[0] != units[1]:
        move = move._replace(text="{} became {}: ".format(*units) + move.text)
    yield move
    if old.nonzero.total and new.nonzero.total and (old.total("zeros") or new.total("zeros")):
        n, m = (s.sample_size * s.total("records_with_nonzero") / s.filled for s in (old, new))
        yield distribution_move("non-zero", attrgetter("nonzero"), (old, new), (n, m), limits)


def _formats(side: Pooled) -> Counted:
    counted = Counted()
    for part in side.parts:
        formats, total = part.image_formats or {}, sum(count for _, count in part.sizes or ())
        counted.add([*formats.items(), ("", total - sum(formats.values()))], total, len(formats))
    return counted


def _image_moves(old: Pooled, new: Pooled, sizes: Sizes, limits: Limits) -> Iterator[Move]:
    """Only the moves that fail, since these say nothing of the images' content."""
    shares = [1 - _formats(side).share("") for side in (old, new)]
    if not any(shares):
        return
    limits, found = limits.shared_by(4), list[Move]()
    of_images = sizes[0] * shares[0], sizes[1] * shares[1]
    for counted, name, own_sizes in (
        (_formats, lambda name: f"{name.upper() or 'other'} format:", sizes),
        (methodcaller("points", "image_channels"), "images with {} channels:".format, of_images),
    ):
        if min(own_sizes) and counted(old).total and counted(new).total:
            for value in sorted({*counted(old).counts, *counted(new).counts}, reverse=True):
                gauge = Gauge(name(value), partial(_counted_share, counted, value))
                found += share_moves(gauge, old, new, own_sizes, limits.shared_by(4), 0)
    for what in ("height", "width") if min(of_images) else ():
        found += _extent_moves(f"image {what}", f"image_{what}s", old, new, of_images, limits)
    yield from (move for move in found if move.fails)


def _counted_share(counted: Callable[[Pooled], Counted], value: object, side: Pooled) -> float:
    return counted(side).share(value)


def _inner_moves(old: Pooled, new: Pooled, limits: Limits) -> Iterator[Move]:
    """Of a tensor's elements, and the worst of a list's positions."""
    before, after = old.elements(), new.elements()
    if before.records and after.records and (before.present or after.present):
        for _, move in changes(before, after, role_of(before, after), limits):
            yield _inside("decoded elements:", methodcaller("elements"), move)
    count = min(old.position_count, new.position_count)
    failing = []
    for at in range(count):
        before, after = old.position(at), new.position(at)
        sizes, role = (before.sample_size, after.sample_size), role_of(before, after)
        if min(sizes) and before.kind == after.kind:
            moves = _value_moves(before, after, role, sizes, limits.shared_by(count))
            failing += [(at, move) for move in moves if move.fails][:1]
    if failing:
        at, move = max(failing, key=lambda item: item[1].distance)
        others = [str(other) for other, _ in failing if other != at]
        also = f" (and {listing(others)})" if others else ""
        yield _inside(f"position {at}{also}:", methodcaller("position", at), move)


def _inside(prefix: str, inner: Callable[[Pooled], Pooled], move: Move) -> Move:
    """A move of a part of the feature, as a move of the feature."""
    gauge = own = move.gauge
    if own:
        gauge = own._replace(
            caption=f"{prefix} {own.caption}", read=lambda side: own.read(inner(side))
        )
    text = move.text and f"{prefix} {move.text}"
    return move._replace(text=text, gauge=gauge, may_be_a_group=False, within=inner)


def has_more_than_sizes(side: Pooled) -> bool:
    """Whether strings that are nearly all different can still be compared."""
    return bool(side.elements().records or side.points("image_heights").total) or samples.recurs(
        side
    )


def lacking(old: Pooled, new: Pooled, *, is_tensor: bool) -> Iterator[str]:
    """What could be compared, if the statistics of both sides had its figures."""
    if not (old.filled and new.filled and old.kind == new.kind):
        return
    ends = old.step_lengths or (old.lengths.values[0], old.lengths.values[-1])
    if new.position_count and not old.position_count and set(ends) == {new.position_count}:
        yield "its positions"
    is_unknown = old.points("image_heights").total and not old.points("image_channels").total
    if is_unknown and new.points("image_channels").total:
        yield "its images' channels"
    is_decoded = [bool(side.elements().records) for side in (old, new)]
    if new.kind == "BYTES" and (is_tensor or any(is_decoded)) and not all(is_decoded):
        yield "its decoded elements"
    is_many = old.counted.distinct > FEW_VALUES
    if new.kind == "BYTES" and is_many and not samples.vocabulary(old) and samples.recurs(new):
        yield "its rare strings"
