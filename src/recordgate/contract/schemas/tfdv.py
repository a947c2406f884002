"""A TensorFlow Data Validation schema.pbtxt as a contract.

Each step clears the fields that it has turned into rules. Whatever is left at the end becomes
`not_checked`, so that a field which a later release adds is not dropped.
"""

import glob
import math
from typing import Any

from google.protobuf import text_format

from recordgate.contract.model import FieldPath
from recordgate.contract.schemas.bounds import set_integer_bounds
from recordgate.contract.text import check_feature_count, line_of, parse
from recordgate.errors import RecordgateError
from recordgate.expressions.parsing import spelled
from recordgate.limits import MAX_LISTED, TOO_MANY_LISTED
from recordgate.protos.contract_pb2 import Contract, Feature
from recordgate.report.words import shorten

SEQUENCE = "##SEQUENCE##"
_KINDS = {"BYTES": Feature.BYTES, "INT": Feature.INT64, "FLOAT": Feature.FLOAT}
_UNCHECKED_STAGES = {
    *("PLANNED", "ALPHA", "DEPRECATED", "DEBUG_ONLY", "DISABLED", "VALIDATION_DERIVED"),
}
# The types that a domain may constrain. The first is that of a feature with no type.
_DOMAIN_TYPES = {
    "string_domain": ("BYTES",),
    "image_domain": ("BYTES",),
    "int_domain": ("INT", "BYTES"),
    "float_domain": ("FLOAT", "BYTES"),
    "bool_domain": ("INT", "BYTES", "FLOAT"),
}
# Fields that name or describe, and ask nothing of the data.
_DESCRIPTIVE = {
    *("name", "type", "annotation", "deprecated", "lifecycle_stage", "is_categorical"),
    *("is_embedding", "embedding_type", "represent_variable_length_as_ragged"),
}
_SPELLINGS = {
    "int_domain": "[0-9]+",
    "float_domain": "([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]+)?|(?i:inf|infinity|nan)",
}
_ENDS = ("min", "max")
_FLOAT32_MAX = 3.4028234663852886e38
_MAX_RULE_TEXT = 200
# In a vocabulary, TFDV's statistics put this in the place of every value past a size.
LARGE_VALUE, _LARGE_VALUE_BYTES = "__LARGE_BYTES__", 1024


def read_schema_pbtxt(text: str, path: str) -> Contract:
    from tensorflow_metadata.proto.v0 import schema_pb2

    check_feature_count(text, path)
    return _Importer(parse(text, schema_pb2.Schema(), path), text, path).run()


class _Importer:
    def __init__(self, schema: Any, text: str, path: str) -> None:
        self._schema = schema
        self._text = text
        self._path = path
        self._contract = Contract()
        self._retired = {feature.name for feature in schema.feature if _is_retired(feature)}
        self._where: FieldPath = ()  # Of the feature being read.
        entered = _environments(schema.feature, "in_environment")
        self._declared = {*schema.default_environment, *entered}
        self._environments = self._declared | _environments(schema.feature, "not_in_environment")
        self._shared_domains = {
            domain.name: (field, domain)
            for field in ("int_domain", "float_domain", "string_domain")
            for domain in getattr(schema, field)
        }

    def run(self) -> Contract:
        schema = self._schema
        if self._count_shared(schema.feature) > MAX_LISTED:
            raise RecordgateError(f"{self._path}: {TOO_MANY_LISTED}")
        self._add_features(schema.feature, self._contract.feature)
        rules = (*self._contract.feature, *self._contract.feature_list)
        self._contract.optional_split[:] = sorted({s for rule in rules for s in rule.not_in_split})
        for sparse in schema.sparse_feature:
            parts = [index.name for index in sparse.index_feature] + [sparse.value_feature.name]
            self._tie(sparse, parts, "index_feature", "value_feature")
        for weighted in schema.weighted_feature:
            parts = [".".join(path.step) for path in (weighted.feature, weighted.weight_feature)]
            self._tie(weighted, parts, "feature", "weight_feature")
        if (constraints := schema.dataset_constraints).min_examples_count > 0:
            self._contract.size.add(min_records=constraints.min_examples_count)
        if constraints.HasField("min_examples_count"):
            constraints.ClearField("min_examples_count")
        for group in schema.tensor_representation_group.values():
            self._note_tensor_shapes(group.tensor_representation)
        _clear(schema, "feature", "sparse_feature", "weighted_feature", "default_environment")
        _clear(schema, "int_domain", "float_domain", "string_domain", "tensor_representation_group")
        self._note_rest(None, schema)
        return self._contract

    def _count_shared(self, features: Any) -> int:
        """At most how many values of shared domains, and environments, their rules will repeat."""
        count = 0
        for feature in features:
            _, domain = self._shared_domains.get(feature.domain, (None, None))
            count += len(getattr(domain, "value", ())) + len(self._environments)
            count += self._count_shared(feature.struct_domain.feature)
        return count

    def _add_features(self, features: Any, rules: Any, parent: FieldPath = ()) -> None:
        stepwise = bool(parent)
        seen = set()
        for index, feature in enumerate(features):
            self._where = (*parent, ("feature", index))
            name = feature.name
            if not name:
                raise self._mistake(name, "has no name")
            if name in seen:
                raise self._mistake(name, "is listed twice")
            seen.add(name)
            if name == SEQUENCE and not stepwise:
                self._add_feature_lists(feature)
            elif _is_retired(feature):
                rules.add(name=name, optional=True)
            elif _enum_name(feature, "type") == "STRUCT":
                self._note(name, "type: STRUCT, which an Example cannot hold")
            else:
                self._fill(rules.add(name=name), feature, stepwise=stepwise)

    def _add_feature_lists(self, struct: Any) -> None:
        for feature in struct.struct_domain.feature:
            feature.deprecated = feature.deprecated or _is_retired(struct)
        inside = (*self._where, ("struct_domain", 0))
        self._add_features(struct.struct_domain.feature, self._contract.feature_list, inside)
        struct.struct_domain.ClearField("feature")
        # Every record has the struct once, which is all that SchemaGen says of it.
        count = struct.value_count
        if count.min <= 1 and (count.max >= 1 or not count.HasField("max")):
            struct.ClearField("value_count")
        if all(dim.size == 1 for dim in struct.shape.dim):
            struct.ClearField("shape")
        if struct.presence.min_count <= 1:
            struct.ClearField("presence")
        self._note_rest(SEQUENCE, struct)

    def _fill(self, rule: Feature, feature: Any, *, stepwise: bool) -> None:
        if feature.type:
            rule.kind = _KINDS[_enum_name(feature, "type")]
        self._set_presence(rule, feature)
        self._set_lengths(rule, feature, stepwise=stepwise)
        self._set_domain(rule, feature)
        self._set_environments(rule, feature)
        self._note_rest(rule.name, feature)

    def _set_presence(self, rule: Feature, feature: Any) -> None:
        presence = feature.presence
        if not 0 <= presence.min_fraction <= 1:
            raise self._mistake(rule.name, "has a min_fraction that is not between 0 and 1")
        required = presence.min_fraction == 1 or feature.HasField("shape")
        if not required:
            rule.optional = True
        if presence.min_count > (1 if required else 0):
            rule.min_records = presence.min_count
        if presence.min_fraction and not required:
            rule.min_presence = presence.min_fraction
        _clear(presence, "min_fraction", "min_count")

    def _set_lengths(self, rule: Feature, feature: Any, *, stepwise: bool) -> None:
        if feature.HasField("shape"):
            sizes = [dim.size for dim in feature.shape.dim]
            if any(size < 1 for size in sizes) or math.prod(sizes) >= 1 << 63:
                raise self._mistake(rule.name, f"has the impossible shape {sizes}")
            if stepwise and len(sizes) > 1:
                rule.steps = sizes.pop(0)
            rule.length = math.prod(sizes)
            feature.ClearField("shape")
            return

        count = feature.value_count
        levels = feature.value_counts.value_count
        if len(levels) == (2 if stepwise else 1):
            count = levels.pop()
            if stepwise:
                self._set_count(rule, "steps", levels[0])
                rule.no_kind_is_null = True
            feature.ClearField("value_counts")
        self._set_count(rule, "length", count)
        if not (count.min or rule.optional or stepwise):
            rule.no_kind_is_null = True  # TFDV takes it for absent, and an empty list for present.
        feature.ClearField("value_count")

    def _set_count(self, rule: Feature, what: str, count: Any) -> None:
        """`what` is "length" or "steps"."""
        low = count.min
        high = count.max if count.HasField("max") else None
        if low < 0 or (high is not None and high < low):
            raise self._mistake(rule.name, "has a value_count that no length fits")
        if low == high:
            setattr(rule, what, low)
            return
        if low:
            setattr(rule, f"min_{what}", low)
        if high is not None:
            setattr(rule, f"max_{what}", high)

    def _set_domain(self, rule: Feature, feature: Any) -> None:
        field = feature.WhichOneof("domain_info")
        if field == "domain":
            if feature.domain not in self._shared_domains:
                raise self._mistake(rule.name, f"names the undefined domain {feature.domain!r}")
            field, shared = self._shared_domains[feature.domain]
            getattr(feature, field).CopyFrom(shared)
        if field not in _DOMAIN_TYPES:
            if field and not getattr(feature, field).ListFields():
                self._note(rule.name, field)
            return
        types = _DOMAIN_TYPES[field]
        kind = _enum_name(feature, "type") if feature.type else types[0]
        if kind not in types:
            raise self._mistake(rule.name, f"has type {kind}, which its {field} does not fit")
        rule.kind = _KINDS[kind]
        domain = getattr(feature, field)
        if field == "string_domain":
            self._set_strings(rule, domain, feature.distribution_constraints)
        elif field == "bool_domain":
            self._set_booleans(rule, domain)
        elif field == "image_domain":
            if domain.minimum_supported_image_fraction >= 1:
                rule.encoding = Feature.IMAGE
                domain.ClearField("minimum_supported_image_fraction")
        elif kind == "BYTES":
            self._check_spelling(rule, field)
            _clear(domain, *_DESCRIPTIVE.intersection(domain.DESCRIPTOR.fields_by_name))
            if rest := _one_line(domain):
                self._note(rule.name, f"numbers written as text: {field} {{ {rest} }}")
            feature.ClearField(field)
        else:
            self._set_range(rule, domain)

    def _check_spelling(self, rule: Feature, domain: str) -> None:
        name = f"{domain}({rule.name})"
        self._contract.silent_if_unused.append(name)
        self._contract.check.add(
            name=name,
            expr=f"matches({spelled(rule.name)}, r'\\s*[+-]?({_SPELLINGS[domain]})\\s*')",
            hint=f"The schema's {domain} says that this text is a number.",
        )

    def _set_strings(self, rule: Feature, domain: Any, constraints: Any) -> None:
        if not domain.value:
            self._note(rule.name, "a string_domain with no values")
        elif constraints.min_domain_mass > 0:
            rule.allowed.extend(dict.fromkeys(domain.value))
            if LARGE_VALUE in domain.value:
                rule.allow_longer_than = _LARGE_VALUE_BYTES
            if constraints.min_domain_mass < 1:
                self._contract.budget.add(
                    codes=["not-allowed"],
                    features=[glob.escape(rule.name)],
                    max_fraction=round(1 - constraints.min_domain_mass, 12),
                )
        domain.ClearField("value")
        constraints.ClearField("min_domain_mass")

    def _set_booleans(self, rule: Feature, domain: Any) -> None:
        if rule.kind == Feature.BYTES:
            sides = [side for side in ("true_value", "false_value") if domain.HasField(side)]
            rule.allowed.extend(getattr(domain, side) for side in sides)
            if not sides:
                self._note(rule.name, "a bool_domain with no values")
        else:
            rule.min, rule.max = 0, 1
        if rule.kind == Feature.FLOAT:
            rule.finite = True
            self._note(rule.name, "bool_domain: that no value lies between 0 and 1")
        _clear(domain, "true_value", "false_value")

    def _set_range(self, rule: Feature, domain: Any) -> None:
        low, high = (getattr(domain, end) if domain.HasField(end) else None for end in _ENDS)
        least, most = -math.inf if low is None else low, math.inf if high is None else high
        if not least <= most or least == math.inf or most == -math.inf:
            raise self._mistake(rule.name, "has a min and max that no value fits")
        _clear(domain, *_ENDS)
        if rule.kind == Feature.INT64:
            set_integer_bounds(rule, low, high)
            return
        if domain.disallow_nan:
            rule.finite = True
        elif domain.disallow_inf:
            least, most = max(least, -_FLOAT32_MAX), min(most, _FLOAT32_MAX)
        if least > -math.inf:
            rule.min = least
        if most < math.inf:
            rule.max = most
        if not domain.disallow_nan:
            rule.finite = False
        _clear(domain, "disallow_nan", "disallow_inf")

    def _set_environments(self, rule: Feature, feature: Any) -> None:
        """An environment stands for the split of its name, as written or in lower case."""
        by_default = set(self._schema.default_environment) - set(feature.not_in_environment)
        outside = self._environments - by_default - set(feature.in_environment)
        rule.not_in_split.extend(sorted(outside | {name.lower() for name in outside}))
        if self._schema.default_environment:
            for name in sorted(set(feature.not_in_environment) - self._declared):
                self._note(rule.name, f"not_in_environment: {name!r}, which no feature is in")
        _clear(feature, "in_environment", "not_in_environment")

    def _tie(self, composite: Any, parts: list[str], *fields: str) -> None:
        """A sparse or weighted feature is made of features of one length, or of none of them."""
        if _is_retired(composite):
            return
        listed = {rule.name: rule for rule in self._contract.feature}
        parts = list(dict.fromkeys(parts))
        if len(parts) > 1 and listed.keys() >= set(parts):
            self._contract.same_length.add(feature=parts)
            in_use = [name for name in parts if name not in self._retired]
            for rule in (listed[name] for name in in_use if listed[name].optional):
                rule.required_with.extend(name for name in in_use if name != rule.name)
            _clear(composite, *fields)
        self._note_rest(composite.name, composite)

    def _note_tensor_shapes(self, representations: Any) -> None:
        """These say how to build tensors. All but the plainest fail on some records."""
        for name, representation in sorted(representations.items()):
            plain_ragged = (
                representation.HasField("ragged_tensor")
                and not representation.ragged_tensor.partition
            )
            if not (plain_ragged or representation.HasField("varlen_sparse_tensor")):
                self._note(name, f"tensor_representation {{ {_one_line(representation)} }}")

    def _note_rest(self, name: str | None, message: Any) -> None:
        for field, value in message.ListFields():
            if field.name in _DESCRIPTIVE:
                continue
            if hasattr(value, "ListFields"):
                _clear(value, *_DESCRIPTIVE.intersection(value.DESCRIPTOR.fields_by_name))
                if not value.ListFields():
                    continue
            alone = type(message)(**{field.name: value})
            self._note(name, _one_line(alone))

    def _note(self, name: str | None, rule: str) -> None:
        self._contract.not_checked.add(feature=name, rule=shorten(rule, _MAX_RULE_TEXT))

    def _mistake(self, name: str, cause: str) -> RecordgateError:
        line = line_of(self._text, self._where) or 1
        subject = f"feature {name!r}" if name else "a feature"
        return RecordgateError(f"{self._path}:{line}: {subject} {cause}")


def _environments(features: Any, field: str) -> set[str]:
    names: set[str] = set()
    for feature in features:
        names.update(getattr(feature, field))
        names.update(_environments(feature.struct_domain.feature, field))
    return names


def _is_retired(feature: Any) -> bool:
    stage = _enum_name(feature, "lifecycle_stage")
    return getattr(feature, "deprecated", False) or stage in _UNCHECKED_STAGES


def _enum_name(message: Any, field: str) -> str:
    values = message.DESCRIPTOR.fields_by_name[field].enum_type.values_by_number
    return str(values[getattr(message, field)].name)


def _one_line(message: Any) -> str:
    return text_format.MessageToString(message, as_one_line=True, as_utf8=True)


def _clear(message: Any, *fields: str) -> None:
    for field in fields:
        message.ClearField(field)
