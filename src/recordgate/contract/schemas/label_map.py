"""The TensorFlow Object Detection API's label_map.pbtxt as a contract."""

import os
import re
from itertools import zip_longest

from recordgate.contract.text import line_of, parse
from recordgate.errors import RecordgateError
from recordgate.protos.contract_pb2 import Contract, Feature
from recordgate.protos.label_map_pb2 import LabelMap

_LABEL, _TEXT = "image/object/class/label", "image/object/class/text"


def is_label_map(text: str) -> bool:
    return re.match(r"(?:\s|#[^\n]*\n)*item\b", text) is not None


def read_label_map(text: str, path: str) -> Contract:
    texts: dict[int, dict[str, None]] = {}  # By label: each name and display name, once.
    for index, item in enumerate(parse(text, LabelMap(), path, ignore_unknown=True).item):
        own = dict.fromkeys(filter(None, (item.name, item.display_name)))
        if not item.HasField("id") or item.id < 0 or not own:
            line = line_of(text, (("item", index),)) or 1
            raise RecordgateError(f"{path}:{line}: an item needs an id of 0 or more, and a name")
        texts.setdefault(item.id, {}).update(own)
    contract = Contract(allow_unexpected=True, silent_if_unused=[_LABEL, _TEXT, "label-text"])
    every_text = dict.fromkeys(name for names in texts.values() for name in names)
    hint = f"Write only the classes of the label map {os.path.basename(path)}, or add to it."
    for name, kind, allowed in (_LABEL, Feature.INT64, texts), (_TEXT, Feature.BYTES, every_text):
        values = map(str, allowed)
        contract.feature.add(name=name, kind=kind, optional=True, allowed=values, hint=hint)
    # One table has each label's first text, the next its second, and so on.
    tables = (
        {label: name for label, name in zip(texts, names, strict=True) if name}
        for names in zip_longest(*texts.values())
    )
    contract.check.add(
        name="label-text",
        where=f"len(`{_LABEL}`) > 0 and len(`{_TEXT}`) > 0",
        expr=" or ".join(f"{table!r}[`{_LABEL}`] == `{_TEXT}`" for table in tables),
        hint="Write the labels and the class texts with the label map that the trainer uses.",
    )
    # Where no record has a class, this is `not-checked`.
    contract.check.add(name="label-map", where=f"len(`{_LABEL}`) + len(`{_TEXT}`) > 0", expr="True")
    return contract
