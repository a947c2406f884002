"""Parses records in TensorFlow, as their contract describes them."""

from collections.abc import Callable
from difflib import get_close_matches
from typing import Any

import tensorflow as tf

from recordgate.contract.load import Contracts, find_contract
from recordgate.contract.model import Contract, Rule
from recordgate.contract.parsed import as_passed, dense_shape, stored_shape
from recordgate.errors import RecordgateError
from recordgate.report.words import listing
from recordgate.tf.decoding import decoded

DTYPES = {"BYTES": tf.string, "FLOAT": tf.float32, "INT64": tf.int64}


def feature_spec(contract: Contracts, split: str | None = None) -> dict[str, Any]:
    """The spec for `tf.io.parse_example`, which takes every record that has no finding.

    A feature of one length that every record holds is dense, and any other is sparse. With a
    `split`, the spec has just the features of that split.
    """
    rules = _parsable(contract, split)
    if lists := sorted(rules.feature_lists):
        raise RecordgateError(
            f"parse_example reads no feature list, and {rules.name} has {listing(lists)}; "
            "use recordgate.tf.parser"
        )
    return {name: _spec(rule) for name, rule in rules.features.items()}


def parser(contract: Contracts, split: str | None = None) -> Callable[[Any], dict[str, Any]]:
    """A function for `Dataset.map`, from one serialized record to its tensors by name.

    They are as in `feature_spec`, with feature lists too, and with encoded values decoded.
    """
    rules = _parsable(contract, split)
    if twice := sorted(rules.features.keys() & rules.feature_lists.keys()):
        raise RecordgateError(f"{rules.name} has {listing(twice)} as a feature and a feature list")
    context = {name: _spec(rule) for name, rule in rules.features.items()}
    lists = {name: _list_spec(rule) for name, rule in rules.feature_lists.items()}

    @tf.autograph.experimental.do_not_convert
    def parse(record: Any) -> dict[str, Any]:
        if lists:
            features, steps = tf.io.parse_single_sequence_example(record, context, lists)
        else:
            features, steps = tf.io.parse_single_example(record, context), {}
        return {
            name: decoded(rule, stored[name], features.get(rule.shape_from), stored is steps)
            for listed, stored in ((rules.features, features), (rules.feature_lists, steps))
            for name, rule in listed.items()
        }

    return parse  # type: ignore[no-any-return]


def _parsable(given: Contracts, split: str | None) -> Contract:
    contract = find_contract(None, given) or Contract("the contract")
    special = {name for rule in contract.rules for name in rule.not_in_split}
    if split and split not in (*special, *contract.required_splits, *contract.optional_splits):
        for close in get_close_matches(split.lower(), special, 1, 0.75):
            raise RecordgateError(
                f'{contract.name} has the split "{close}", and not "{split}"; '
                "if that is another split, list it as optional_split"
            )
    contract = as_passed(contract, split)
    if not contract.keys:
        raise RecordgateError(f"{contract.name} lists no feature to parse")
    if unknown := sorted(rule.name for rule in contract.rules if rule.kind is None):
        raise RecordgateError(
            f"{contract.name} gives no kind for {listing(unknown)}; "
            "a parser needs `kind: BYTES`, `FLOAT` or `INT64`"
        )
    return contract


def _spec(rule: Rule) -> Any:
    shape, dtype = dense_shape(rule), DTYPES[str(rule.kind)]
    return tf.io.FixedLenFeature(list(shape), dtype) if shape else tf.io.VarLenFeature(dtype)


def _list_spec(rule: Rule) -> Any:
    shape, dtype = stored_shape(rule), DTYPES[str(rule.kind)]
    if shape is None or rule.no_kind_is_null:
        return tf.io.VarLenFeature(dtype)
    may_lack = rule.optional or bool(rule.not_in_split)
    return tf.io.FixedLenSequenceFeature(list(shape), dtype, allow_missing=may_lack)
