"""`distinct`, exact and similar, `--against`, and dropping what they find."""

import json
import random

import imagecodecs
import numpy as np
import pytest
from PIL import ImageDraw, ImageEnhance, ImageOps

import recordgate
from recordgate import RecordgateError
from recordgate.arguments import builders
from recordgate.matching import rows
from tests.support import cli
from tests.support.containers import parquet
from tests.support.media import blank, encode, photo, scene, words
from tests.support.records import counts, dataset, failing, payloads, save

OPEN = "allow_unexpected: true "
EXACT, SIMILAR = OPEN + 'distinct { of: "x" }', OPEN + 'distinct { of: "x" match: SIMILAR }'
LEAK = "leaked-record", "x"


def splits(folder, contract, **values):
    """Each record has a key of its own."""
    shards = {
        f"{split}.tfrecord": [{"key": f"{split}{n}", "x": x} for n, x in enumerate(own)]
        for split, own in values.items()
    }
    return dataset(folder, shards, contract)


def listed(data, file, **options):
    """The report, and the records of each code that --failures lists."""
    report, found = recordgate.validate(data, failures=file, **options), {}
    for line in map(json.loads, file.read_text().splitlines()):
        found.setdefault(line["code"], set()).add((line["file"], line["record"]))
    return report, found


@pytest.mark.parametrize("match", ["EXACT", "SIMILAR"])
@pytest.mark.parametrize("seed", range(3))
def test_the_join_finds_what_comparing_all_pairs_does(tmp_path, monkeypatch, match, seed):
    monkeypatch.setattr(rows, "_BYTES_AT_ONCE", 1000)
    monkeypatch.setattr(rows, "_PAIRS_AT_ONCE", 50)
    rng, shards, leaks, repeats, larger = random.Random(seed), {}, set(), set(), set()
    for split, size in zip(rng.sample(["train", "val", "test"], 3), (300, 120, 50), strict=True):
        own = [int(rng.paretovariate(0.4)) % 500 for _ in range(size)]
        leaks |= {(f"{split}.tfrecord", n) for n, x in enumerate(own) if x in larger}
        repeats |= {(f"{split}.tfrecord", n) for n, x in enumerate(own) if x in own[:n]}
        shards[split] = [words(x, 12) for x in own]
        larger.update(own)
    rule = OPEN + f'distinct {{ of: "x" match: {match} within_splits: true }}'
    report, found = listed(splits(tmp_path / "a", rule, **shards), tmp_path / "f")
    assert found == {"leaked-record": leaks, "duplicate-record": repeats}
    assert counts(report) == {LEAK: len(leaks), ("duplicate-record", "x"): len(repeats)}


@pytest.mark.parametrize(
    ("a", "b", "matches"),
    [
        ([1.5, 0.0], [1.5, -0.0], True),
        ([1, 2], [2, 1], False),
        (["ab", "c"], ["a", "bc"], False),
        ("", "", False),
    ],
)
def test_what_is_equal(tmp_path, a, b, matches):
    data = splits(tmp_path, EXACT, train=[a, "z"], val=[b])
    assert (LEAK in counts(recordgate.validate(data))) == matches


def test_several_features_match_together(tmp_path):
    shards = {
        "train.tfrecord": [{"a": 1, "b": 2}, {"a": 3}, {"a": 5, "b": 5}],
        "val.tfrecord": [{"a": 1, "b": 3}, {"a": 1, "b": 2, "c": 9}, {"a": 3}],
    }
    rule = OPEN + 'feature { name: "b" optional: true } distinct { of: ["a", "b"] }'
    report = recordgate.validate(dataset(tmp_path, shards, rule))
    assert failing(report) == {("leaked-record", "a,b"): [1, 2]}


@pytest.mark.parametrize(
    ("pick", "records"),
    [
        ('"0"', [0, 1]),
        ('"-1"', [2]),
        ('"1:3"', [0]),
        ('"9"', None),
        ('["role == \'user\'", "0"]', [0, 3]),
        ('["1:", "role == \'user\'"]', [0]),
    ],
)
def test_picks(tmp_path, pick, records):
    roles = ["system", "user", "assistant", "assistant"]
    chats = ["sqab", "sxyz", "txyd"]
    shards = {
        "train.tfrecord": [{"x": list("sqad"), "role": roles}] * 9,
        "val.tfrecord": [
            *({"x": list(chat), "role": roles} for chat in chats),
            {"x": ["q", "r"], "role": roles[1:3]},
        ],
    }
    data = dataset(tmp_path, shards, OPEN + f'distinct {{ of: "x" pick: {pick} }}')
    expected = {LEAK: records} if records else {("not-checked", "x"): [None]}
    assert failing(recordgate.validate(data)) == expected


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("distinct {}", "needs `of`"),
        ('distinct { of: "y" }', "does not list"),
        ('label: "y"', "does not list"),
        ('distinct { of: "x" pick: "y > 0" }', "does not list"),
        ('distinct { of: "x" pick: "::0" }', "step cannot be 0"),
        ('distinct { of: "x" pick: "1.5" }', "no index, slice or condition"),
        ('distinct { of: "x" } distinct { of: "x" match: SIMILAR }', "already"),
    ],
)
def test_a_mistake_is_refused(tmp_path, rule, cause):
    with pytest.raises(RecordgateError, match=cause):
        recordgate.load_contract(save(tmp_path / "c", f'feature {{ name: "x" }} {rule}'))


def test_one_split_is_not_checked(tmp_path):
    report = recordgate.validate(splits(tmp_path, EXACT, train=[1, 1]))
    assert counts(report) == {("not-checked", "x"): 1}


def marked(picture):
    ImageDraw.Draw(picture).text((105, 100), "(c) mine")
    return picture


EDITS = [
    lambda p: p.resize((100, 75)),
    lambda p: p.convert("L"),
    lambda p: ImageEnhance.Brightness(p).enhance(1.3),
    marked,
    ImageOps.mirror,
    lambda p: ImageOps.expand(p, (0, 21)),
    lambda p: ImageOps.expand(p, 10, "white"),
    lambda p: p.crop((12, 9, 148, 111)),
    lambda p: ImageOps.mirror(p.crop((20, 0, 140, 120))),
]


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    """The first records of val are edited copies, and the rest are distinct or blank."""
    train = [encode(scene(n), "png") for n in range(40)]
    copies = [encode(edit(scene(n)), "jpeg", quality=60) for n, edit in enumerate(EDITS)]
    others = [encode(scene(n), "jpeg") for n in range(100, 120)]
    return splits(
        tmp_path_factory.mktemp("edited"),
        SIMILAR,
        train=[*train, blank(90, 90)],
        val=[*copies, *others, blank(80, 99), copies[0][:200]],
    )


def test_edited_images_match_and_the_page_shows_each_pair(edited):
    report = recordgate.validate(edited)
    assert failing(report) == {LEAK: list(range(len(EDITS)))}
    assert "like that in split train at train.tfrecord, record 3" in str(report.findings[0])
    assert report.to_html().count("data:image/png") == 2 * len(EDITS)


def test_beam_and_the_cache_give_the_same_report(edited, tmp_path, monkeypatch):
    rule = save(tmp_path / "c", SIMILAR + ' label: "key"')
    local = recordgate.validate(edited, rule)
    assert ("conflicting-labels", "x") in counts(local)
    for reused in 0, 2:
        command = "validate", edited, "--contract", rule, "--cache", tmp_path / "cache"
        result = cli.spawn(*command, "--json", "-")
        assert result.stdout == local.to_json() and f"Reused {reused} of 2" in result.stderr
    monkeypatch.setattr(builders, "RANGE_BYTES", 400_000)
    on_beam = recordgate.validate(edited, rule, runner="DirectRunner")
    assert on_beam.to_json() == local.to_json() and on_beam.to_html() == local.to_html()


def test_the_tfx_component_finds_them_too(edited, tmp_path):
    pytest.importorskip("tfx")
    from recordgate.components import ContractGen, RecordValidator
    from tests.components.running import importer, reports, run

    shards = {f"Split-{p.stem}/a.gz": payloads(p) for p in edited.glob("*.tfrecord")}
    source = importer(dataset(tmp_path / "data", shards), "train", "val")
    rules = ContractGen(edited / "contract.pbtxt")
    checker = RecordValidator(source.outputs["result"], rules.outputs["contract"])
    run(tmp_path, source, rules, checker)
    assert counts(reports(tmp_path, "RecordValidator")[0]) == {LEAK: len(EDITS)}


PROMPT, QUESTION = words(1, 60), words(2, 30)


@pytest.mark.parametrize(
    ("text", "matches"),
    [
        (f"{PROMPT} {QUESTION}".upper().replace(" ", " \u2014 "), True),
        (f"{words(3, 200)} <b>{QUESTION}</b> {words(4, 200)}", True),
        (f"{PROMPT} {QUESTION.rsplit(' ', 5)[0]} {words(5, 5)}", True),
        (f"{PROMPT} {QUESTION.rsplit(' ', 20)[0]} {words(5, 20)}", False),
        (f"{PROMPT} {QUESTION.rsplit(' ', 27)[0]} else", False),
        ("too short to have runs", True),
        ("too short to have+runs", False),
        ("too short to have", False),
        ("今日は天気がとても良いので、公園へ散歩に行きました!", True),
    ],
    ids=range(9),
)
def test_what_is_a_similar_text(tmp_path, text, matches):
    train = [f"{PROMPT} {words(n, 30)}" for n in range(2, 40)]
    train += ["too short to have runs", "今日は天気がとても良いので公園へ散歩に行きましたよ"]
    report = recordgate.validate(splits(tmp_path, SIMILAR, train=train, val=[text]))
    assert counts(report) == ({LEAK: 1} if matches else {})
    assert "<b>w" not in report.to_html()


def test_a_prompt_is_common_though_no_shard_has_it_often(tmp_path):
    shards = {
        f"{split}/{n}.tfrecord": [{"x": f"{PROMPT} {words(n, 10)}"}]
        for split, numbers in (("train", range(10, 20)), ("val", range(20, 23)))
        for n in numbers
    }
    assert not recordgate.validate(dataset(tmp_path, shards, SIMILAR)).findings


def test_many_copies_of_a_text_do_not_make_it_common(tmp_path):
    data = splits(tmp_path, SIMILAR, train=[QUESTION] * 50, val=[f"{QUESTION} more"] * 20)
    assert counts(recordgate.validate(data)) == {LEAK: 20}


def test_tokens_are_words(tmp_path):
    data = splits(tmp_path, SIMILAR, train=[[*range(99)], [7]], val=[[*range(30, 50)]])
    assert counts(recordgate.validate(data)) == {LEAK: 1}


def test_against(tmp_path):
    bench = parquet(tmp_path / "bench/a.parquet", [{"q": QUESTION}] * 2 + [{"q": None}]).parent
    data = splits(
        tmp_path / "a", SIMILAR, train=[PROMPT, f"{words(3, 300)} {QUESTION} {words(4, 300)}"]
    )
    report, found = listed(data, tmp_path / "f", against=bench, against_feature="q")
    assert found == {"leaked-record": {("train.tfrecord", 1)}} and report.records == 2
    assert "--against at a.parquet, record 0" in report.findings[0].samples[0].detail
    assert report.to_html().count(QUESTION) == 2  # Though it is far into the document.
    flags = "--against", bench, "--against-feature", "q"
    assert (
        cli.run("repair", data, tmp_path / "b", *flags, "--drop-leaks-from", "train").returncode
        == 0
    )
    assert len(payloads(tmp_path / "b/train.tfrecord")) == 1
    assert "--against-feature" in cli.refusal("validate", data, "--against", bench)
    assert "`distinct {" in cli.refusal(
        "validate", data, *flags, "--contract", save(tmp_path / "c", OPEN)
    )
    save(bench / "a.parquet", (bench / "a.parquet").read_bytes()[:-9])
    assert "truncated-file" in cli.refusal("validate", data, *flags)


def test_one_match_in_a_benchmark_fails_with_no_contract(tmp_path):
    data = splits(tmp_path / "a", None, train=[words(n, 30) for n in range(200)])
    report = recordgate.validate(data, against=splits(tmp_path / "b", None, test=[QUESTION]))
    assert not report.passed and failing(report) == {LEAK: [2]}


@pytest.mark.parametrize("rule", [EXACT, SIMILAR, OPEN + 'group: "x"', None])
@pytest.mark.parametrize(("side", "left"), [("train", (97, 62)), ("val", (100, 60))])
def test_repair_drops_one_side(tmp_path, rule, side, left):
    texts = [words(n, 30) for n in range(160)]
    data = splits(tmp_path / "a", rule, train=texts[:99] + texts[:1], val=texts[100:] + texts[:2])
    report = cli.report("repair", data, tmp_path / "b", "--drop-leaks-from", side)
    assert not report["findings"] and tuple(report["splits"].values()) == left
    assert "train" in cli.refusal("repair", data, tmp_path / "c", "--drop-leaks-from", "dev")


def test_repair_keeps_the_first_of_a_splits_repeats(tmp_path):
    rule = OPEN + 'distinct { of: "x" within_splits: true }'
    data = splits(tmp_path / "a", rule, train=[*range(50), 7])
    assert cli.report("repair", data, tmp_path / "b")["splits"] == {"train": 50}
    assert payloads(tmp_path / "b/train.tfrecord") == payloads(data / "train.tfrecord")[:50]


# With no contract.


@pytest.mark.parametrize("key", [lambda n: n, lambda n: f"{n:036}"])
def test_a_key_hides_no_leak(tmp_path, key):
    table = np.random.default_rng(0).integers(0, 99, (500, 4)).tolist()
    records = [
        {"row_id": key(n), **dict(zip("abcd", row, strict=True))}
        for n, row in enumerate([*table, *table[:9]])
    ]
    data = dataset(tmp_path, {"train.tfrecord": records[:400], "val.tfrecord": records[400:]})
    report = recordgate.validate(data)
    assert not report.passed and counts(report) == {("leaked-record", None): 9}


def test_a_path_is_no_key_where_little_else_tells_records_apart(tmp_path):
    records = [{"path": f"{n}.jpg", "a": n % 2, "b": n % 3, "c": 1} for n in range(500)]
    shards = {"train.tfrecord": records[:400], "val.tfrecord": records[390:]}
    report = recordgate.validate(dataset(tmp_path, shards))
    assert not report.passed and counts(report) == {("leaked-record", None): 10}


@pytest.mark.parametrize(
    ("make", "passed"),
    [(lambda n: [*range(n, n + 40)], False), (lambda n: [int(n == at) for at in range(40)], True)],
)
def test_tokens_do_not_repeat_by_nature_and_one_hot_vectors_do(tmp_path, make, passed):
    records = [{"x": make(n % 20)} for n in range(100)]
    data = dataset(tmp_path, {"train.tfrecord": records, "val.tfrecord": records[:20]})
    assert recordgate.validate(data).passed == passed


def test_an_image_leaks_by_itself_and_a_placeholder_does_not(tmp_path):
    train = [*map(photo, range(100)), *[blank()] * 20]
    val = [*map(photo, range(95, 130)), *[blank()] * 9]
    report = recordgate.validate(splits(tmp_path, None, train=train, val=val))
    assert failing(report)[LEAK] == [0, 1, 2, 3, 4] and not report.passed


def test_large_records_are_read_once(tmp_path, monkeypatch):
    """A shard's first batch has one record, in which every feature looks like a key."""
    noise = np.random.default_rng(0).bytes
    records = [{"at": n, "y": n % 2, "x": noise(1 << 20), "same": "a" * 200} for n in range(8)]
    data = dataset(tmp_path, {"train.tfrecord": records[:5], "val.tfrecord": records[5:]})
    monkeypatch.delattr("recordgate.validation.job.Validation._scan")
    assert not recordgate.validate(data).findings


def test_plain_shapes_of_other_sizes_do_not_match(tmp_path):
    def corner(size):
        inside = np.add.outer(np.arange(168), np.arange(224)) < size
        return encode(inside * 120, "jpeg")

    data = splits(tmp_path, SIMILAR, train=[corner(n) for n in (60, 70, 80)], val=[corner(30)])
    assert not recordgate.validate(data).findings


def test_any_image_or_text_can_be_compared(tmp_path):
    grey = np.asarray(scene(0).convert("L"))
    deep = imagecodecs.png_encode(grey.astype(np.uint16) * 40)
    with_alpha = encode(np.dstack([grey, np.full_like(grey, 255)]))
    forms = [deep, with_alpha, *(encode(grey, kind) for kind in ("gif", "tiff", "webp", "bmp"))]
    odd = [photo(1, 1, 1), photo(2, 2, 900), blank(), b"\xff\0", b"", "...", "\u00e9"]
    data = splits(tmp_path / "a", SIMILAR, train=[encode(grey)] * 20, val=forms + odd)
    assert failing(recordgate.validate(data)) == {LEAK: list(range(len(forms)))}
    data = splits(tmp_path / "b", SIMILAR, train=[blank(), blank(9)], val=[blank()])
    assert counts(recordgate.validate(data)) == {("not-checked", "x"): 1}


def test_a_long_text_that_mostly_repeats_is_no_leak(tmp_path):
    texts = [words(n % 8, 30) for n in range(250)]
    records = [{"x": text, "y": n / 8} for n, text in enumerate(texts)]
    data = dataset(tmp_path, {"train.tfrecord": records[:200], "val.tfrecord": records[200:]})
    assert not recordgate.validate(data).findings


@pytest.mark.parametrize("make", [photo, lambda n: words(n, 30)], ids=["image", "text"])
def test_a_value_with_several_rows_leaks(tmp_path, make):
    records = [{"x": make(n % 30), "caption": f"c{n}"} for n in range(450)]
    data = dataset(tmp_path, {"train.tfrecord": records[:420], "val.tfrecord": records[420:]})
    report = recordgate.validate(data)
    assert not report.passed and counts(report) == {LEAK: 30}
    assert 'distinct { of: "x"' in cli.run("infer", data).stdout


@pytest.mark.parametrize("kind", ["png", "jpeg"])
def test_a_rare_blank_mask_is_no_leak(tmp_path, kind):
    masks = [blank(200, 300, kind) if n % 20 == 0 else photo(n) for n in range(200)]
    records = [{"x": mask, "y": n / 8} for n, mask in enumerate(masks)]
    data = dataset(tmp_path, {"train.tfrecord": records[:120], "val.tfrecord": records[120:]})
    assert not recordgate.validate(data).findings


def test_a_question_that_many_documents_quote_is_found_in_each(tmp_path):
    train = [f"{words(n, 40)} {QUESTION} {words(n + 99, 40)}" for n in range(10, 60)]
    data = splits(tmp_path / "a", SIMILAR, train=train, val=[QUESTION, PROMPT])
    assert failing(recordgate.validate(data)) == {LEAK: [0]}
    data = splits(tmp_path / "b", SIMILAR, train=[*train, PROMPT])
    bench = splits(tmp_path / "c", None, test=[f"{QUESTION} and some more"])
    assert counts(recordgate.validate(data, against=bench)) == {LEAK: 50}


def test_a_short_feature_is_compared_if_against_feature_names_it(tmp_path):
    data = splits(tmp_path / "a", None, train=["2+3?", "2*3?"])
    flags = "--against", splits(tmp_path / "b", None, test=["2*3?"])
    assert "--against-feature" in cli.refusal("validate", data, *flags)
    report = recordgate.validate(data, against=flags[1], against_feature="x")
    assert not report.passed and failing(report) == {LEAK: [1]}
