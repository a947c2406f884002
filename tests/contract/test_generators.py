"""Contracts over the options of any generator: a typed message, in each of its forms."""

import json
import pickle
import struct

import numpy as np
import pytest
from google.protobuf import descriptor_pb2, json_format, text_format

import recordgate
from recordgate import RecordgateError, load_contract
from recordgate.contract.expand import to_message
from recordgate.contract.options.typed import new_message
from recordgate.contract.text import to_text
from tests.support import cli
from tests.support.records import counts, dataset, save

# A generator of pileup images: samples are stacked, and options add channels and labels.
PROTO = """name: "pileup.proto" package: "pileup"
enum_type { name: "Mode" value { name: "CALLING" number: 0 } value { name: "TRAINING" number: 1 }
  value { name: "OFF" number: 2 } value { name: "IDLE" number: 2 } options { allow_alias: true } }
message_type { name: "Count"
  field { name: "value" number: 1 type: TYPE_INT32 label: LABEL_REQUIRED } }
message_type { name: "Image"
  field { name: "width" number: 1 type: TYPE_INT32 default_value: "5" }
  field { name: "channels" number: 2 type: TYPE_STRING label: LABEL_REPEATED }
  field { name: "alpha" number: 3 type: TYPE_FLOAT } }
message_type { name: "Sample"
  field { name: "role" number: 1 type: TYPE_STRING }
  field { name: "height" number: 2 type: TYPE_INT64 }
  field { name: "skip" number: 3 type: TYPE_BOOL }
  field { name: "tags" number: 4 type: TYPE_STRING label: LABEL_REPEATED } }
message_type { name: "Options"
  nested_type { name: "ExtrasEntry" options { map_entry: true }
    field { name: "key" number: 1 type: TYPE_STRING }
    field { name: "value" number: 2 type: TYPE_INT32 } }
  field { name: "mode" number: 1 type: TYPE_ENUM type_name: ".pileup.Mode" }
  field { name: "image" number: 2 type: TYPE_MESSAGE type_name: ".pileup.Image" }
  field { name: "samples" number: 3 type: TYPE_MESSAGE type_name: ".pileup.Sample"
    label: LABEL_REPEATED }
  field { name: "extras" number: 4 type: TYPE_MESSAGE type_name: ".pileup.Options.ExtrasEntry"
    label: LABEL_REPEATED }
  field { name: "num_classes" number: 5 type: TYPE_UINT64 }
  field { name: "count" number: 6 type: TYPE_MESSAGE type_name: ".pileup.Count" }
  extension_range { start: 100 end: 101 } }
extension { name: "seed" number: 100 type: TYPE_INT32 extendee: ".pileup.Options" }"""
HEAD = 'options { message: "pileup.Options" descriptors: "pileup.desc" file: "Job.pb" }\n'
RULES = """
feature { name: "image" encoding: RAW dtype: "uint8"
          derive { shape: "[sum(samples.height), image.width, len(image.channels)]" } }
block { when: "mode == 'TRAINING'" feature { name: "label" derive { max: "num_classes - 1" } } }
block {
  for_each { name: "s" option: "samples" where: "not s.skip" }
  feature { name: "{s.role}/depth" derive { length: "s.height" max: "image.alpha" } }
}"""
EXPANDED = """\
feature { name: "image" kind: BYTES encoding: RAW dtype: "uint8" shape: [6, 5, 2] }
feature { name: "label" max: 2.0 }
feature { name: "child/depth" length: 4 max: 0.1 }
"""
OPTIONS = """mode: TRAINING num_classes: 3 image { channels: ["base", "quality"] alpha: 0.1 }
samples { role: "child" height: 4 tags: ["a", "b"] } samples { role: "no" height: 2 skip: true }
extras { key: "y" value: 2 } extras { key: "x" value: 1 } [pileup.seed]: 7"""
YAML = """mode: 1
numClasses: 0x3
image: {channels: [base, quality], alpha: 1e-1}
samples: [{role: child, height: "4"}, {role: no, height: 2, skip: yes}]"""


@pytest.fixture
def message(tmp_path):
    file = text_format.Parse(PROTO, descriptor_pb2.FileDescriptorProto())
    files = descriptor_pb2.FileDescriptorSet(file=[file])
    path = save(tmp_path / "pileup.desc", files.SerializeToString())
    return text_format.Parse(OPTIONS, new_message("pileup.Options", str(path)))


@pytest.fixture
def expanded(tmp_path, message):
    def expand(rules, options=OPTIONS, name="o.pbtxt", head=HEAD):
        given = save(tmp_path / name, options) if isinstance(options, str | bytes) else options
        return to_text(to_message(load_contract(save(tmp_path / "c.pbtxt", head + rules), given)))

    return expand


def test_every_form_of_the_options_gives_one_contract(expanded, message):
    forms = {
        "o.pbtxt": "\ufeff" + OPTIONS.replace("\n", "\r\n"),
        "o.PB": message.SerializeToString(),
        "o.json": json_format.MessageToJson(message),
        "o.yaml": YAML,
        "mapping": json_format.MessageToDict(message, use_integers_for_enums=True),
        "message": message,
    }
    for name, options in forms.items():
        assert expanded(RULES, options, name) == EXPANDED, name
    assert expanded(RULES, message, head="") == EXPANDED


def test_a_dataset_is_held_to_the_options_in_its_folder(tmp_path, message):
    good = {"image": bytes(60), "label": 2, "child/depth": [0.1] * 4}
    contract = HEAD.replace("pileup.desc", "../pileup.desc") + RULES
    data = dataset(tmp_path / "data", {"train/a.tfrecord": [good]}, contract)
    assert "no " + str(data / "Job.pb") in cli.refusal("validate", data)
    save(data / "job.pb", message.SerializeToString())
    assert not recordgate.validate(data).findings
    assert not recordgate.validate(data / "train").findings
    assert recordgate.diff(data, data).contract == "contract.pbtxt"
    loaded = load_contract(data / "contract.pbtxt")
    assert pickle.loads(pickle.dumps(loaded)) == loaded
    message.num_classes, message.image.width = 2, 6
    assert counts(recordgate.validate(data, options=message)) == {
        ("out-of-range", "label"): 1,
        ("wrong-shape", "image"): 1,
    }


CONDITIONS = {
    "mode in ['TRAINING', 'OFF'] and 2 < num_classes <= 3": True,
    "'quality' in image.channels and 'x' not in image.channels": True,
    "any(samples.skip) and not all(samples.skip)": True,
    "image.alpha > 0.1": False,
    "present(image) and not present(image.width) and image.width == 5": True,
    "present(extras.z) and extras.z > 0": False,
    "extras.y == 2 and len(extras) == 2 and extras.key[0] == 'x'": True,
    "samples.role[-1] == 'no' and len(samples.tags) == 2": True,
    "matches(samples.role[0], 'ch.*') and seed == 7": True,
    "{'CALLING': 0, 'TRAINING': 1}[mode] == 0": False,
}


@pytest.mark.parametrize(("condition", "holds"), CONDITIONS.items())
def test_a_condition(expanded, condition, holds):
    assert bool(expanded(f'block {{ when: "{condition}" feature {{ name: "a" }} }}')) == holds


def loop(option, feature, more=""):
    return f'block {{ for_each {{ name: "x" option: "{option}" {more} }} feature {{ {feature} }} }}'


LOOPS = {
    loop("extras", 'name: "{x.key}" derive { length: "2 * x.value" }'): "x length: 2|y length: 4",
    loop("num_classes - 1", 'name: "{x}" derive { allowed: "samples.role[x]" }'): (
        '0 allowed: "child"|1 allowed: "no"'
    ),
    loop("samples", 'name: "{mode}/{x.role}"', "where: \"'b' in x.tags\""): "TRAINING/child",
    loop("['base', 'z']", 'name: "{x}"', 'where: "x in image.channels"'): "base",
    loop("samples", 'name: "{x.role}" derive { shape: "[-1, x.height / 2]" }'): (
        "child shape: [-1, 2]|no shape: [-1, 1]"
    ),
    loop("samples", 'name: "a" derive { max: "1 // x.height" }', 'where: "x.height > 9"'): "",
    loop("[num_classes + 1]", 'name: "f{x:02d}/{x:03}"'): "f04/004",
    loop("samples", 'name: "{x.role}" derive { max: "x.height / max(samples.height)" }'): (
        "child max: 1.0|no max: 0.5"
    ),
    'feature { name: "a" derive { allowed: "[0, extras.value]" min: "2 ** 60 + 1" } }': (
        f'a allowed: "0" allowed: "1" allowed: "2" min: {2**60 + 1}'
    ),
}


@pytest.mark.parametrize(("rules", "features"), LOOPS.items())
def test_loops_and_derived_rules(expanded, rules, features):
    wanted = (item.partition(" ") for item in features.split("|") if item)
    assert expanded(rules) == "".join(f'feature {{ name: "{n}"{s}{r} }}\n' for n, s, r in wanted)


def test_a_check_takes_the_fields_of_a_loops_item(expanded):
    check = 'check { name: "{x.role}" expr: "a[:{x.height}] <= {image.alpha}" }'
    rules = (
        f'block {{ for_each {{ name: "x" option: "samples" }} {check} }} feature {{ name: "a" }}'
    )
    assert 'name: "no" expr: "a[:2] <= 0.1"' in expanded(rules)


@pytest.mark.parametrize("text", ["it's", 'a"b', "a\\tb\\", "a`b", "' or '1", "a\nb", "{n}"])
def test_an_option_in_a_check_stays_what_it_is(tmp_path, text):
    checks = {"text": "a == '{t}'", "name": "`f/{t}` == 0", "power": "b > {n} ** 2"}
    rules = "".join(f'check {{ name: "{name}" expr: "{e}" }}' for name, e in checks.items())
    records = [{"a": text, f"f/{text}": 0, "b": 10}, {"a": "other", f"f/{text}": 1, "b": 1}]
    data = dataset(tmp_path, {"a.tfrecord": records}, f"allow_unexpected: true block {{ {rules} }}")
    found = counts(recordgate.validate(data, options={"t": text, "n": -3}))
    assert found == {("check-failed", name): 1 for name in checks}


def test_a_loops_own_item_can_be_a_word_or_a_number_of_a_check(expanded):
    rules = """allow_unexpected: true
        block { for_each { name: "x" option: "v" } check { name: "{x}" expr: "a > {x}" } }"""
    found = expanded(rules, {"v": ["b", "0.5"]}, head="")
    assert '"a > b"' in found and '"a > 0.5"' in found
    with pytest.raises(RecordgateError, match="in backticks for a feature"):
        expanded(rules, {"v": ["b-c"]}, head="")


def test_a_bound_admits_the_generators_own_float32_arithmetic(tmp_path, message):
    message.image.alpha = 0.3
    rules = 'feature { name: "a" derive { min: "image.alpha * 3" max: "image.alpha * 3" } }'
    records = [{"a": x} for x in (message.image.alpha * 3, 0.9, 0.900001, 0.899999)]
    report = recordgate.validate(dataset(tmp_path, {"a.tfrecord": records}, rules), options=message)
    assert counts(report) == {("out-of-range", "a"): 2}


def test_numbers_from_numpy_and_powers_in_yaml(expanded):
    rules = 'feature { name: "a" derive { max: "num_classes * sum(v)" } }'
    wanted = 'feature { name: "a" max: 6.0 }\n'
    assert expanded(rules, {"num_classes": np.int64(3), "v": np.ones(2)}, head="") == wanted
    assert expanded(rules, "num_classes: 3e3\nv: [2e-3]", "o.yaml", head="") == wanted
    assert "a < 0.5" in expanded(
        'block { check { name: "c" expr: "a < {n}" } } feature { name: "a" }',
        "n: 0.50",
        "o.yaml",
        head="",
    )
    assert '"1e-05"' in expanded(loop("v", 'name: "{x}"'), "v: [1e-05]", "o.yaml", head="")


def test_a_field_that_some_items_lack_is_not_counted(expanded):
    rules = 'feature { name: "a" derive { max: "len(v.h)" } }'
    with pytest.raises(RecordgateError, match="absent from item 1"):
        expanded(rules, {"v": [{"h": 1}, {"g": 2}]}, head="")


def test_a_total_is_not_read_again_for_each_item(expanded):
    rules = loop("v", 'name: "{x}"', 'where: "x == max(v)"')
    assert expanded(rules, {"v": list(range(3000))}, head="") == 'feature { name: "2999" }\n'


def off(rules):
    return f'block {{ when: "False" {rules} }}'


# With no option set. Each mistake is on line 3 of its file.
MISTAKES = {
    "block { when: \"mode != 'TRAINNG'\" }": 'never "TRAINNG": it is one of CALLING',
    "block { when: \"mode in ['OFF', 'off']\" }": 'never "off"',
    'block { when: "mode == 1" }': "compares text with numbers",
    'block { when: "mode == OFF" }': "goes in quotes",
    'block { when: "not mode" }': 'must be true or false, not "CALLING"',
    'block { when: "image.channels" }': "must be true or false",
    "block { when: \"image.channels == 'base'\" }": "any() or all()",
    'block { when: "samples.height[0] > 0" }': "has no answer: in",
    'block { when: "samples[0].skip" }': "after the whole path",
    'block { when: "len(mode) > 0" }': "a list or a map for len",
    'block { when: "[True]" }': "not a condition",
    'block { when: "present(imag)" }': 'no option "imag" (it has "image")',
    "block { when: \"'a' in mode\" }": 'never "a"',
    'block { when: "1 in num_classes" }': "one value and a list",
    off('feature { name: "a" derive { length: "image.wide" } }'): 'no option "image.wide"',
    loop("samples", 'name: "a"', 'where: "x.skips"'): 'no option "x.skips" (it has "skip")',
    loop("samples", 'name: "{x.name}"'): 'no option "x.name"',
    loop("samples", 'name: "{y.role}"'): "uses {y.role}",
    loop("extras", 'name: "a" derive { length: "x.val" }'): 'no option "x.val"',
    loop("2", 'name: "f{x+1}"'): '"{x+1}" is not filled in',
    loop("2", 'name: "f{ x }"'): "is not filled in",
    loop("2", 'name: "a" allowed: "{x}"'): "derive `allowed`",
    loop("['a']", 'name: "{x:02d}"'): "must be an integer",
    loop("['a', '']", 'name: "{x}"'): "o.pbtxt; x is item 1",
    loop("[1, 2.5]", 'name: "a" derive { length: "x" }'): "not 2.5; x is item 1",
    loop("2", 'name: "{image.alpha}"'): "a string or an integer, not 0.0",
    'feature { name: "f{num_classes}" }': "only a block has placeholders",
    off('check { name: "c" expr: "`f{num_classes-1}` > 0" }'): "is not filled in",
    off('check { name: "c" expr: "a == {mode}" }'): "put it in quotes",
    'block { when: "s.skip" for_each { name: "s" option: "samples" } }': "for_each's `where`",
    "block { when: \"mode == 'IDLE'\" }": "write OFF",
    'feature { name: "a" derive { max: "count" } }': "write count.value",
    'feature { name: "a" derive { max: "1 / num_classes" } }': "num_classes is 0",
    loop("image", 'name: "a"'): "a count or a list, not a message",
    'feature { name: "a" derive { allowed: "image.channels" } }': "so it gives no allowed",
    'feature { name: "a" derive { shape: "[num_classes - 1]" } }': "which is no size",
    'feature { name: "a" derive { length: "image.width / 2" } }': "a whole number for length",
    'feature { name: "a" derive { length: "num_classes - 1" } }': '"num_classes - 1" is -1',
    'feature { name: "a" derive { max: "1 // num_classes" } }': "num_classes is 0",
    'feature { name: "a" derive { max: "mode" } }': "must be a number",
    'feature { name: "a" derive { max: "0 / num_classes" } }': "must be a number, not NaN",
    'feature { name: "a" length: 1 derive { max_length: "2" } }': "cannot be given too",
    'feature { name: "a" kind: INT64 derive { allowed: "mode" } }': "not an integer",
}


@pytest.mark.parametrize(("line", "cause"), MISTAKES.items())
def test_a_mistake_in_an_expression(expanded, line, cause):
    with pytest.raises(RecordgateError, match=r"c\.pbtxt:3: ") as raised:
        expanded(f'block {{ when: "True" }}\n{line}', "")
    assert cause in str(raised.value)


def test_a_mistake_gives_the_line_of_its_own_expression(expanded):
    with pytest.raises(RecordgateError, match=r"c\.pbtxt:4: "):
        expanded('block {\nwhen: "True"\nwhen: "no" }')
    with pytest.raises(RecordgateError, match=r'c\.pbtxt:4: feature "a"'):
        expanded('feature { name: "a"\nderive { min: "1"\nmax: "no" } }')


DEEP = {"mode": 0, "samples": [{"role": "a"}, {"role": "b", "heigth": 1}]}
ALIASES = "a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
BAD_OPTIONS = [
    ("o.pbtxt", "mode: OFF\nimage { wdth: 1 }", r'o\.pbtxt:2: .*"wdth"'),
    ("o.json", json.dumps(DEEP, indent="\t"), r'o\.json:9: option "samples\[1\]\.heigth"'),
    ("o.yaml", "mode: OFF\nimage:\n  width: wide", r'o\.yaml:3: option "image\.width"'),
    ("o.yaml", "mode: OFF\nextras: {a: 010}", r'o\.yaml:2: option "extras\.a": .*plain decimal'),
    ("o.yaml", "numClasses: 1\nnum_classes: 2", r"o\.yaml:2: .*two spellings"),
    ("o.json", '{"mode": true}', r'o\.json:1: option "mode"'),
    ("o.json", '{"mode": 1.5}', r'o\.json:1: option "mode"'),
    ("o.json", '{"samples": {"role": "a"}}', r'o\.json:1: option "samples"'),
    ("o.json", '{"image": []}', r'o\.json:1: option "image": it must be a mapping'),
    ("o.yaml", "samples: [{role: 5}]", "must be in quotes, not 5"),
    ("o.yaml", ALIASES, "more than 5,000,000 values"),
    ("o.pb", b"\x1a\x02\x48\x01", r'o\.pb: option "samples\[0\]\.9": pileup\.Sample has no field'),
    ("o.pb", b"\x08\x07", r'o\.pb: option "1"'),
    ("o.pb", b"\x2d" + struct.pack("<f", 3), r'o\.pb: option "5"'),
    ("o.pb", b"mode: OFF", "not a binary pileup.Options"),
    ("o.bin", b"\x28\x80\x01", "binary protobuf; name it .pb"),
    ("o.pbtxt", "count {}", 'option "count.value": it is required'),
    ("o.yaml", "image: {alpha: yes}", "must be a number"),
    ("o.json", '{"image": {"alpha": true}}', "must be a number"),
    ("", descriptor_pb2.FileOptions, "not the class FileOptions"),
    ("", descriptor_pb2.FileOptions(), "are pileup.Options, not google.protobuf.FileOptions"),
]


@pytest.mark.parametrize(("name", "options", "cause"), BAD_OPTIONS)
def test_options_that_do_not_fit_their_type(expanded, name, options, cause):
    with pytest.raises(RecordgateError, match=cause):
        expanded(RULES, options, name)


@pytest.mark.parametrize(
    ("head", "cause"),
    [
        ('options { message: "pileup.Options" }', "needs `descriptors`"),
        ('options { descriptors: "pileup.desc" }', "c.pbtxt:1: `descriptors` needs `message`"),
        ('options { message: "Options" descriptors: "pileup.desc" }', "it has pileup.Options"),
        ('options { message: "a.B" descriptors: "c.pbtxt" }', "not a binary FileDescriptorSet"),
        ('include: "lib/c.pbtxt" options { message: "a.B" }', "pileup.Options in a lower layer"),
    ],
)
def test_a_type_that_cannot_be_found(tmp_path, expanded, head, cause):
    save(tmp_path / "lib/c.pbtxt", HEAD)
    with pytest.raises(RecordgateError, match=cause):
        expanded(RULES, head=head)


def test_descriptors_are_found_from_the_layer_that_names_them(tmp_path, expanded):
    save(tmp_path / "lib/c.pbtxt", HEAD.replace("pileup.desc", "../pileup.desc"))
    assert expanded(RULES, head='include: "lib/c.pbtxt" options { file: "a.json" }') == EXPANDED


def test_options_with_no_type_may_lack_what_is_not_read(expanded):
    options = {"use-cams": True, "cams": {"a": {"on": True, "n": 2.0}, "b": {"on": False}}}
    rules = """block { when: "use-cams" for_each { name: "c" option: "cams" where: "c.value.on" }
          feature { name: "{c.key}" derive { length: "c.value.n" } } }
        block { when: "present(radar)" feature { name: "r" derive { length: "radar.n" } } }"""
    assert expanded(rules, options, head="") == 'feature { name: "a" length: 2 }\n'
    options["cams"]["b"]["on"] = True
    with pytest.raises(RecordgateError, match=r'"c\.value\.n" .* must be a number, not absent'):
        expanded(rules, options, head="")


@pytest.mark.parametrize("where", ["beside the data", "in the folder", "given"])
def test_a_repaired_copy_is_held_to_the_same_options(tmp_path, message, where):
    rules = HEAD + 'feature { name: "label" derive { max: "num_classes - 1" } }'
    data = dataset(tmp_path / "data", {"a.tfrecord": [{"label": 9}] + [{"label": 1}] * 30})
    save(data / "Job.pb", message.SerializeToString())
    flags = []
    if where == "in the folder":
        save(data / "contract.pbtxt", rules.replace("pileup.desc", "../pileup.desc"))
    else:
        flags += ["--contract", save(tmp_path / "rules.pbtxt", rules)]
    if where == "given":
        flags += ["--options", save(tmp_path / "other.pbtxt", OPTIONS)]
        (data / "Job.pb").unlink()
    (out := tmp_path / "far/copy").parent.mkdir()
    assert cli.run("repair", data, out, *flags).returncode == 0
    assert not (out / "dataset_generator.pbtxt").exists()
    dataset(out, {"a.tfrecord": [{"label": 2}, {"label": 3}]})
    assert counts(recordgate.validate(out)) == {("out-of-range", "label"): 1}
