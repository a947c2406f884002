"""Puts a schema's integer bounds into a contract."""

from recordgate.contract.literals import set_bound
from recordgate.protos.contract_pb2 import Feature

_INT64_ENDS = {"min": -(1 << 63), "max": (1 << 63) - 1}


def set_integer_bounds(rule: Feature, low: int | None, high: int | None) -> None:
    """Sets `min` and `max`, but not at the end of an int64, where they say nothing."""
    is_int64 = rule.kind == Feature.INT64 and not rule.dtype
    for side, bound in ("min", low), ("max", high):
        if bound is not None and not (is_int64 and bound == _INT64_ENDS[side]):
            set_bound(rule, side, bound)
