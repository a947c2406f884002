"""A TensorFlow Datasets features.json as a contract for the Examples that TFDS writes.

TFDS joins nested names with `/` and lays a sequence out flat, step after step. Inside two or more
sequences a feature is ragged: `NAME/ragged_flat_values` has the values, and
`NAME/ragged_row_lengths_I` has, for each step of sequence I, the length of the next one in.
"""

import math
from collections import defaultdict
from dataclasses import dataclass

from recordgate.contract.model import DTYPES
from recordgate.contract.schemas.bounds import set_integer_bounds
from recordgate.contract.schemas.json_nodes import Node, parse_json
from recordgate.limits import MAX_FEATURES, TOO_MANY_FEATURES
from recordgate.protos.contract_pb2 import Contract, Feature

# Each kind of feature, with the settings that are understood. Any other is `not_checked`.
_TENSOR = {"shape", "dtype", "encoding"}
_PICTURE = {"shape", "dtype", "encoding_format", "use_colormap"}
_SETTINGS = {
    "features_dict": {"features"},
    "sequence": {"feature", "length"},
    "tensor": _TENSOR | {"minimum", "maximum", "optional"},
    "audio": _TENSOR | {"file_format", "sample_rate", "lazy_decode"},
    "image": _PICTURE | {"label"},
    "video": _PICTURE | {"ffmpeg_extra_args"},
    "class_label": {"num_classes"},
    "bounding_box": {"shape", "dtype", "bbox_format"},
    "text": {"use_encoder"},
    "translation": {"languages", "variable_languages_per_example"},
}
# What surrounds the settings, in the present layout and then in the older one.
_ENVELOPE = {"python_class_name", "description", "value_range", "json_feature"}
_ENVELOPE |= {"type", "content", "proto_cls"}
# Older files, and features saved as free JSON, give only a class.
_CLASSES = {
    "FeaturesDict": "features_dict",
    "Sequence": "sequence",
    "Dataset": "sequence",
    "Tensor": "tensor",
    "Scalar": "tensor",
    "Audio": "audio",
    "Image": "image",
    "LabeledImage": "image",
    "Video": "video",
    "ClassLabel": "class_label",
    "BBoxFeature": "bounding_box",
    "Text": "text",
    "Translation": "translation",
    "TranslationVariableLanguages": "translation",
}
_RANGES = {
    "bool": (0, 1),
    **{f"uint{bits}": (0, (1 << bits) - 1) for bits in (8, 16, 32)},
    **{f"int{bits}": (-(1 << bits - 1), (1 << bits - 1) - 1) for bits in (8, 16, 32)},
}
_ANY = -1


@dataclass(frozen=True, eq=False)
class _Sequence:
    name: str
    length: int


_Sequences = tuple[_Sequence, ...]


def read_features_json(text: str, path: str) -> Contract:
    return _Importer().run(parse_json(text, path))


class _Importer:
    def __init__(self) -> None:
        self._contract = Contract()
        self._names: set[str] = set()
        # For each sequence of no fixed length, its keys by how many values they hold at a step.
        self._columns: dict[_Sequence, dict[int, list[str]]] = defaultdict(dict)

    def run(self, root: Node) -> Contract:
        self._add(root, "", ())
        for sequence, by_width in self._columns.items():
            for names in by_width.values():
                if len(names) > 1:
                    self._contract.same_length.add(feature=names)
            if len(by_width) > 1:
                self._note(sequence.name, "that parts of unequal sizes have equally many steps")
        return self._contract

    def _add(self, node: Node, name: str, within: _Sequences) -> None:
        kind, class_name, content = _classify(node)
        if kind is None:
            self._contract.allow_unexpected = True
            self._note(name, f"the custom feature {class_name}, and so any unexpected key")
            return
        for key in node.unknown_keys({kind, *_ENVELOPE}):
            self._note(name, f"the setting {key!r}")
        if kind == "features_dict":
            # The older layout has the features directly in the content.
            older = node.raw("type") is not None and node.raw("proto_cls") is None
            children = content if older or not content.fields else content.child("features")
            for key, child in sorted(children.fields.items()):
                self._add(children.as_node(child, key), _join(name, key), within)
            return
        for key in content.unknown_keys(_SETTINGS[kind]):
            self._note(name, f"the setting {key!r}")
        if kind == "sequence":
            # Protobuf's JSON leaves out a length of 0. In the older layout, null means any.
            length = _size(content, content.fields.get("length", 0), "length")
            self._add(content.child("feature"), name, (*within, _Sequence(name, length)))
        elif kind == "translation":
            self._add_translation(content, name, within, class_name)
        elif kind == "video":
            length, *frame = _shape(content) or [_ANY] * 4
            self._add_image(content, name, (*within, _Sequence(name, length)), frame)
        elif kind == "image":
            self._add_image(content, name, within, _shape(content) or [_ANY] * 3)
        elif kind == "class_label":
            rule = self._store(content, name, within, "int64", [])
            if (classes := content.integer("num_classes") or 0) > 0:
                set_integer_bounds(rule, -1, classes - 1)  # TFDS writes -1 for no label.
        elif kind == "bounding_box":
            self._add_box(content, name, within)
        elif kind == "text":
            tokens = content.get("use_encoder", False)
            self._store(content, name, within, *(("int64", [_ANY]) if tokens else ("string", [])))
        elif content.get("lazy_decode", False):
            self._store(content, name, within, "string", [])
            self._note(name, "that the audio file decodes")
        else:
            self._add_tensor(content, name, within)

    def _add_translation(self, node: Node, name: str, within: _Sequences, class_name: str) -> None:
        languages = [str(language) for language in node.get("languages", list[str]())]
        if node.get("variable_languages_per_example", class_name.endswith("VariableLanguages")):
            within = (*within, _Sequence(name, _ANY))
            self._store(node, _join(name, "language"), within, "string", []).allowed[:] = languages
            self._store(node, _join(name, "translation"), within, "string", [])
        else:
            for language in languages:
                self._store(node, _join(name, language), within, "string", [])

    def _add_image(self, node: Node, name: str, within: _Sequences, shape: list[int]) -> None:
        if len(shape) not in (3, 4):  # The first of four sizes is a GIF's number of frames.
            raise node.mistake(f"an image needs a height, width and channels, not {shape}")
        rule = self._store(node, name, within, "string", [])
        rule.encoding = Feature.IMAGE
        *sizes, channels = shape
        if node.get("dtype", "") == "float32":
            rule.channels, rule.shape[:] = 0, (*sizes, 4)  # The four bytes of each float.
        elif channels > 4:
            raise node.mistake(f"an image has up to 4 channels, not {channels}")
        else:  # TFDS stores image files as they are, and converts them as it reads.
            rule.channels, rule.shape[:] = max(channels, 0), (*sizes, _ANY)
        if node.raw("label") and (classes := node.child("label").integer("num_classes") or 0) > 0:
            rule.max = classes - 1

    def _add_box(self, node: Node, name: str, within: _Sequences) -> None:
        rule = self._store(node, name, within, "float32", [4])
        box_format = node.get("bbox_format", "").upper()
        if box_format in ("REL_YXYX", "REL_XYXY"):
            rule.finite, rule.min, rule.max = True, 0, 1
        if box_format in ("REL_YXYX", "YXYX"):
            self._note(name, "that each box has its corners in order")

    def _add_tensor(self, node: Node, name: str, within: _Sequences) -> None:
        shape, dtype = _shape(node), node.get("dtype", "")
        dtype = "string" if dtype in ("object", "str") else dtype
        if not dtype:
            raise node.mistake("'dtype' is missing")
        if dtype not in DTYPES:
            raise node.mistake(f"unknown dtype {dtype!r}; expected one of {', '.join(DTYPES)}")
        encoding = node.get("encoding", "").lower() or "none"
        if encoding == "none":
            rules = [self._store(node, name, within, dtype, shape)]
        elif encoding not in ("bytes", "zlib"):
            raise node.mistake(f"unknown encoding {encoding!r}; expected none, bytes or zlib")
        elif dtype == "string":
            raise node.mistake(f"a tensor of strings cannot have the encoding {encoding!r}")
        else:
            rules = self._store_packed(node, name, within, shape)
            if encoding == "zlib":
                self._note(name, f"that it inflates to {dtype} elements in the shape {shape}")
            else:
                self._set_raw(rules, dtype, shape)
        if node.get("optional", False):
            for rule in rules:
                rule.optional = True
        self._set_limits(node, rules[0])

    def _store_packed(
        self, node: Node, name: str, within: _Sequences, shape: list[int]
    ) -> list[Feature]:
        """The key of a tensor's bytes, then that of its shape if the bytes leave that open."""
        if shape.count(_ANY) < 2:
            return [self._store(node, name, within, "string", [])]
        value = self._store(node, _join(name, "value"), within, "string", [])
        sizes = self._store(node, _join(name, "shape"), within, "int32", [len(shape)])
        sizes.min = 0
        return [value, sizes]

    def _set_raw(self, rules: list[Feature], dtype: str, shape: list[int]) -> None:
        value, *sizes = rules
        value.encoding, value.dtype = Feature.RAW, dtype
        value.shape[:] = shape or [1]
        if sizes and value.length == 1:
            value.shape_from = sizes[0].name
        elif sizes:
            self._note(value.name, f"that each step has the shape in {sizes[0].name}")

    def _set_limits(self, node: Node, rule: Feature) -> None:
        low, high = node.integer("minimum"), node.integer("maximum")
        if low is None and high is None:
            return
        if rule.dtype.startswith("complex") or (rule.kind == Feature.BYTES and not rule.dtype):
            self._note(rule.name, "its minimum and maximum")
            return
        if rule.HasField("min"):  # It has the range of its dtype, which a limit cannot widen.
            low = int(rule.min) if low is None else max(low, int(rule.min))
            high = int(rule.max) if high is None else min(high, int(rule.max))
        if low is not None and high is not None and low > high:
            raise node.mistake("no value fits this minimum and maximum")
        set_integer_bounds(rule, low, high)

    def _store(
        self, node: Node, name: str, within: _Sequences, dtype: str, shape: list[int]
    ) -> Feature:
        """Adds the keys under which TFDS lists a tensor, and returns the rule for its values."""
        if not name:
            raise node.mistake("expected a dictionary of named features")
        if len(within) > 1:
            for level, inner in enumerate(within[1:]):
                key = f"{name}/ragged_row_lengths_{level}"
                lengths = self._add_key(node, key, within[: level + 1], "int64", [])
                lengths.min = max(inner.length, 0)
                if inner.length != _ANY:
                    lengths.max = inner.length
            self._note(name, "that its ragged row lengths add up to its number of values")
            name += "/ragged_flat_values"
        return self._add_key(node, name, within, dtype, shape)

    def _add_key(
        self, node: Node, name: str, within: _Sequences, dtype: str, shape: list[int]
    ) -> Feature:
        if name in self._names:
            raise node.mistake(f"two features are stored under the key {name!r}")
        if len(self._names) == MAX_FEATURES:
            raise node.mistake(TOO_MANY_FEATURES)
        self._names.add(name)
        if dtype.startswith("complex"):
            raise node.mistake(f"a tensor of {dtype} needs the encoding 'bytes' or 'zlib'")
        kind = Feature.FLOAT if "float" in dtype else Feature.INT64
        rule = self._contract.feature.add(
            name=name, kind=Feature.BYTES if dtype == "string" else kind
        )
        if dtype in _RANGES:
            rule.min, rule.max = _RANGES[dtype]
        elif dtype == "uint64":
            rule.dtype = dtype

        sizes = [sequence.length for sequence in within] + shape
        count = math.prod(size for size in sizes if size != _ANY)
        if count >= 1 << 63:
            raise node.mistake(f"the shape {sizes} is impossible")
        if _ANY not in sizes or count == 0:
            rule.length = count
            return rule
        if count > 1:
            self._note(name, f"that its length is a multiple of {count}")
        if within and _ANY not in shape:
            self._columns[within[-1]].setdefault(math.prod(shape), []).append(name)
        return rule

    def _note(self, name: str, rule: str) -> None:
        self._contract.not_checked.add(feature=name or None, rule=rule)


def _classify(node: Node) -> tuple[str | None, str, Node]:
    """A feature's kind, or None if only its own code knows how it is stored; class; settings."""
    if node.raw("type") is not None:
        class_name, content = node.get("type", ""), node.embedded("content")
    else:
        class_name = node.get("python_class_name", "")
        for kind in _SETTINGS:
            if node.raw(kind) is not None:
                return kind, class_name, node.child(kind)
        if node.raw("json_feature") is None:
            keys = ", ".join(map(repr, list(node.fields)[:5])) or "no keys"
            raise node.mistake(f"expected a feature as in a TFDS features.json, found {keys}")
        content = node.child("json_feature").embedded("json")
    is_built_in = class_name.startswith("tensorflow_datasets.core.features.")
    return _CLASSES.get(class_name.split(".")[-1]) if is_built_in else None, class_name, content


def _shape(node: Node) -> list[int]:
    holder, key = node, "shape"
    if isinstance(node.raw("shape"), Node):
        holder, key = node.child("shape"), "dimensions"
    return [_size(holder, size, key) for size in holder.get(key, list[object]())]


def _size(node: Node, value: object, what: str) -> int:
    size = node.as_integer(value, what)
    if size is not None and size < _ANY:
        raise node.mistake(f"{what!r} has the negative size {size}")
    return _ANY if size is None else size


def _join(parent: str, name: str) -> str:
    return f"{parent}/{name}" if parent else name
