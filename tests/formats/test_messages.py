"""Records of any protobuf type, against protobuf's own parser."""

import json
import math
import random
from itertools import pairwise

import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format
from google.protobuf.message import DecodeError

import recordgate
from recordgate.arguments.inputs import Inputs
from tests.support import cli
from tests.support.containers import array_record, values
from tests.support.places import real
from tests.support.records import counts, failing, field, save, varint, write

Field = descriptor_pb2.FieldDescriptorProto
SCALARS = {n: Field.Type.Name(n)[5:].lower() for n in range(1, 19) if n not in (10, 11, 14)}
ENTRY = 'options { map_entry: true } field { name: "key" number: 1 type: TYPE_%s } '
FILE = f"""
name: "all.proto" package: "test" syntax: "proto3"
enum_type {{ name: "Gear" value {{ name: "PARK" number: 0 }} }}
message_type {{
  name: "All" oneof_decl {{ name: "choice" }}
  field {{ name: "gear" number: 50 type: TYPE_ENUM type_name: "Gear" }}
  field {{ name: "child" number: 51 type: TYPE_MESSAGE type_name: "All" }}
  field {{ name: "parts" number: 52 type: TYPE_MESSAGE type_name: "All" label: 3 }}
  field {{ name: "this" number: 53 type: TYPE_INT32 oneof_index: 0 }}
  field {{ name: "that" number: 54 type: TYPE_MESSAGE type_name: "All" oneof_index: 0 }}
  field {{ name: "names" number: 55 type: TYPE_MESSAGE type_name: "NamesEntry" label: 3 }}
  field {{ name: "ids" number: 56 type: TYPE_MESSAGE type_name: "IdsEntry" label: 3 }}
  nested_type {{ name: "NamesEntry" {ENTRY % "STRING"}
    field {{ name: "value" number: 2 type: TYPE_MESSAGE type_name: "All" }} }}
  nested_type {{ name: "IdsEntry" {ENTRY % "SINT32"}
    field {{ name: "value" number: 2 type: TYPE_FLOAT }} }}
}}"""
DESCRIPTOR = text_format.Parse(FILE, descriptor_pb2.FileDescriptorProto())
for number, name in SCALARS.items():
    DESCRIPTOR.message_type[0].field.add(name=name, number=number, type=number)
    DESCRIPTOR.message_type[0].field.add(name=f"{name}s_", number=20 + number, type=number, label=3)
All = message_factory.GetMessageClass(
    descriptor_pool.DescriptorPool()
    .AddSerializedFile(DESCRIPTOR.SerializeToString())
    .message_types_by_name["All"]
)


@pytest.fixture
def flags(tmp_path):
    files = descriptor_pb2.FileDescriptorSet(file=[DESCRIPTOR]).SerializeToString()
    return {"message": "test.All", "descriptors": save(tmp_path / "all.desc", files)}


def plain(value):
    if isinstance(value, float):
        return "NaN" if math.isnan(value) else value
    return value.encode() if isinstance(value, str) else value


def flatten(message, found, prefix=""):
    for own in message.DESCRIPTOR.fields:
        name, value = prefix + own.name, getattr(message, own.name)
        if own.name in ("names", "ids"):
            for key in sorted(value, key=plain):
                found.setdefault(f"{name}/key", []).append(plain(key))
                if own.name == "ids":
                    found.setdefault(f"{name}/value", []).append(plain(value[key]))
                else:
                    flatten(value[key], found, f"{name}/value/")
        elif own.has_presence and not message.HasField(own.name):
            continue
        elif own.message_type:
            for item in value if own.name == "parts" else [value]:
                flatten(item, found, f"{name}/")
        else:
            found.setdefault(name, []).extend(map(plain, value if name[-1] == "_" else [value]))
    return found


def random_wire(rng, depth=0):
    """Fields in any order, repeated, packed or not, and with values past their type's range."""

    def scalar(type):
        if type in (9, 12):
            return 2, field(1, rng.choice([b"", b"ab", "é".encode() * 70]))[1:]
        if type in (1, 6, 16, 2, 7, 15):
            return (1, rng.randbytes(8)) if type in (1, 6, 16) else (5, rng.randbytes(4))
        return 0, varint(rng.getrandbits(rng.choice([1, 7, 31, 33, 64])))

    out = b""
    for _ in range(rng.randrange(7 - depth)):
        number = rng.choice(
            [*SCALARS, *(20 + n for n in SCALARS), *[50, 53] * 3, *[51, 52, 54, 55, 56] * 4]
        )
        if number in (51, 52, 54):
            out += field(number, random_wire(rng, depth + 2))
        elif number == 55:
            parts = [field(1, rng.choice([b"a", b"b", b""])), field(2, random_wire(rng, depth + 2))]
            out += field(number, b"".join(rng.sample(parts, rng.randrange(3))))
        elif number == 56:
            out += field(number, b"\x08" + varint(rng.randrange(5)) + b"\x15" + rng.randbytes(4))
        else:
            type = 5 if number >= 50 else number % 20
            wire, body = scalar(type)
            if 20 < number < 50 and wire != 2 and rng.random() < 0.5:
                out += field(number, b"".join(scalar(type)[1] for _ in range(rng.randrange(4))))
            else:
                out += varint(number << 3 | wire) + body
    return out


@pytest.mark.parametrize("seed", range(3))
def test_values_are_those_that_protobuf_parses(tmp_path, flags, seed):
    rng = random.Random(seed)
    payloads = [random_wire(rng) for _ in range(400)]
    payloads += [p[: rng.randrange(len(p))] for p in payloads[:100] if p]
    found = values(Inputs(**flags).dataset(write(tmp_path / "a.tfrecord", payloads)))
    for payload, ours in zip(payloads, found, strict=True):
        try:
            expected = flatten(All.FromString(payload), {})
        except DecodeError:
            assert ours.startswith("not a test.All"), payload
            continue
        assert {name: list(map(plain, items)) for name, items in ours.items()} == expected, payload


def test_equal_messages_with_unequal_bytes_do_not_differ(tmp_path, flags):
    a, b = (All(ids={key: 1.0}).SerializeToString() for key in (1, 2))
    old, new = write(tmp_path / "old", [a + b, a]), array_record(tmp_path / "new", [b + a + b, b])
    assert failing(recordgate.diff(old, new, **flags)) == {("values-differ", "ids/key"): [1]}
    assert recordgate.diff(old, new, pair="content", **flags).records == 1


def random_message(rng, message, depth):
    """From so few choices that two are often equal, or differ only in where a value is."""
    message.SetInParent()
    for _ in range(rng.randrange(3)):
        match rng.choice(
            ["hits", "this", *["parts"] * 4, "child", "that", "names"][: 9 if depth else 2]
        ):
            case "hits":
                message.uint64s_.append(2**63)
            case "this":
                message.this = 0
            case "parts":
                random_message(rng, message.parts.add(), depth - 1)
            case "names":
                random_message(rng, message.names[rng.choice("ab")], depth - 1)
            case name:
                random_message(rng, getattr(message, name), depth - 1)
    return message


@pytest.mark.parametrize("seed", range(4))
def test_records_are_equal_just_where_protobuf_says_so(tmp_path, flags, seed):
    rng = random.Random(seed)
    messages = [random_message(rng, All(), 2 + seed % 2) for _ in range(600)]
    payloads = [message.SerializeToString() for message in messages]
    path = write(tmp_path / "a.tfrecord", payloads)
    repeats = sum(message in messages[:at] for at, message in enumerate(messages))
    rules = save(tmp_path / "rules.pbtxt", "allow_unexpected: true unique_records: true")
    assert counts(recordgate.validate(path, rules, **flags)) == {
        ("duplicate-record", None): repeats
    }

    # Neighbours in this order often have the same joined values.
    order = sorted(range(600), key=lambda at: str(sorted(flatten(messages[at], {}).items())))
    pairs = list(pairwise(order))
    old, new = (write(tmp_path / str(n), [payloads[p[n]] for p in pairs]) for n in (0, 1))
    listed = tmp_path / "failures.jsonl"
    recordgate.diff(old, new, failures=listed, **flags)
    found = {json.loads(line)["record"] for line in listed.read_text().splitlines()}
    assert found == {n for n, (a, b) in enumerate(pairs) if messages[a] != messages[b]}


def test_an_unset_field_has_length_0_in_its_message(tmp_path, flags):
    records = [All(parts=[{"this": 1}, {}]), All(parts=[{}, {"this": 1}])]
    path = write(tmp_path / "a.tfrecord", [record.SerializeToString() for record in records])
    check = 'check { name: "c" expr: "lengths(`parts/this`) == [1, 0]" }'
    report = recordgate.validate(
        path, save(tmp_path / "c", f"allow_unexpected: true {check}"), **flags
    )
    assert failing(report) == {("check-failed", "c"): [1]}


def nested(depth):
    return field(51, nested(depth - 1)) if depth else b""


def test_another_type_does_not_pass_in_silence(tmp_path, flags):
    payloads = [nested(100), nested(101), field(99, b"x"), field(5, b"x"), field(9, b"\xff")]
    payloads.append(field(51, field(99, b"x")))
    report = recordgate.validate(write(tmp_path / "a", payloads), **flags)
    assert failing(report) == {
        ("unparsable-record", None): [1, 2, 3, 4],
        ("unknown-field", "child/#99"): [5],
    }
    assert "more than 100 deep" in report.findings[0].samples[0].detail
    found = recordgate.check_records(payloads, **flags)
    assert [len(findings) for findings in found] == [0, 1, 1, 1, 1, 1]


def test_without_a_flag_the_finding_names_both(tmp_path):
    path = write(tmp_path / "a", [All(string="x").SerializeToString()])
    [finding] = recordgate.validate(path).findings
    assert "--message" in finding.hint and "--opaque" in finding.hint
    assert values(Inputs(opaque=True).dataset(path)) == [{"payload": [b"\x4a\x01x"]}]


def test_repair_keeps_the_messages_bytes(tmp_path, flags):
    good, bad = (All(int32=n).SerializeToString() for n in (1, 9))
    path = write(tmp_path / "data/a.tfrecord", [good, bad, b"\xff"])
    contract = save(tmp_path / "c", 'allow_unexpected: true feature { name: "int32" max: 5 }')
    words = [word for name, value in flags.items() for word in (f"--{name}", value)]
    assert cli.report(
        "repair",
        path.parent,
        tmp_path / "out",
        "--max-dropped-fraction=1",
        "--contract",
        contract,
        *words,
    )
    assert (tmp_path / "out/a.tfrecord").read_bytes() == write(path, [good]).read_bytes()


def test_mistakes_in_the_flags_are_named(tmp_path, flags):
    orphan = descriptor_pb2.FileDescriptorSet(file=[{"name": "a", "dependency": ["b.proto"]}])
    mistakes = {
        "it has test.All": {"message": "All"},
        "go together": {"descriptors": None},
        "not both": {"opaque": True},
        "not a binary": {"descriptors": save(tmp_path / "text", 'syntax = "proto3";')},
        "lacks the imported b.proto": {
            "descriptors": save(tmp_path / "o", orphan.SerializeToString())
        },
    }
    for message, changed in mistakes.items():
        with pytest.raises(recordgate.RecordgateError, match=message):
            recordgate.validate(tmp_path, **flags | changed)


def test_real_ranking_lists(tmp_path):
    inputs = pytest.importorskip("tensorflow_serving.apis.input_pb2")
    files, pending = descriptor_pb2.FileDescriptorSet(), [inputs.DESCRIPTOR]
    for file in pending:
        file.CopyToProto(files.file.add())
        pending += file.dependencies
    flags = {"message": "tensorflow.serving.ExampleListWithContext"}
    flags["descriptors"] = save(tmp_path / "d", files.SerializeToString())
    path = real("containers/protos/ranking/train_numerical_elwc.tfrecord")
    assert counts(recordgate.validate(path, **flags)) == {}
    keys = recordgate.statistics(path, **flags).splits[""].features["examples/features/feature/key"]
    assert (keys.present, keys.distinct) == (27, 137)


def test_a_message_that_holds_nothing_shows(tmp_path):
    text = """name: "e.proto" syntax: "proto3" message_type { name: "Empty" }
    message_type { name: "Order" oneof_decl { name: "what" }
      field { name: "stop" number: 1 type: TYPE_MESSAGE type_name: "Empty" oneof_index: 0 }
      field { name: "go" number: 2 type: TYPE_MESSAGE type_name: "Empty" oneof_index: 0 }
      field { name: "ticks" number: 3 type: TYPE_MESSAGE type_name: "Empty" label: 3 } }"""
    files = text_format.Parse(f"file {{ {text} }}", descriptor_pb2.FileDescriptorSet())
    inputs = Inputs(message="Order", descriptors=save(tmp_path / "d", files.SerializeToString()))
    payloads = [field(1, b"") + field(2, b""), field(1, b"") * 2, field(3, b"") * 2, b""]
    assert values(inputs.dataset(write(tmp_path / "a.tfrecord", payloads))) == [
        {"go/__empty__": [0]},
        {"stop/__empty__": [0]},
        {"ticks/__empty__": [0, 1]},
        {},
    ]
