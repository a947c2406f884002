"""The page, as headless Chromium shows it."""

import base64
import io
import math
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import recordgate
from recordgate.diffing.previews import preview
from recordgate.report.model import Report
from recordgate.report.values import Change, Finding, Preview, Sample, Thumbnail
from tests.support.cli import run
from tests.support.media import encode, photo
from tests.support.records import dataset

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
]
MARKUP = '"></code></td><img src=x onerror=document.title=1><script>document.title=1</script>&lt;'
CONTROL = Sample("train/records.00000", 3, 90, "run7-0042")
PLACE = Sample("train/records.00001", 17, 14221, "run7-0042", "1 became 2", "candidate", CONTROL)


def finding(feature, code="values-differ", count=1, samples=(PLACE,), severity="error", **fields):
    return Finding(code, severity, feature, count, samples, **fields)


def diff_report(*findings):
    return Report(list(findings), 200, pair="id", control_records=200, candidate_records=201)


def one_changed_pixel():
    control = np.full((500, 500, 3), 90, np.uint8)
    candidate = control.copy()
    candidate[41, 81], candidate[0, 0] = 91, 255
    return replace(PLACE, preview=preview(control, candidate))


DIFF = diff_report(
    finding(None, "only-in-candidate"),
    finding("depth", count=9, change=Change(90, 45, math.inf, math.inf, PLACE)),
    finding("photo", count=30, samples=(one_changed_pixel(),), change=Change(90, 9, 165.0, 1.8)),
    finding("speed", count=100, hint="Use `--atol`.", change=Change(200, 5, 20.0, 3.0, PLACE)),
)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("needs chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report or HTML from a file. The page must request nothing and log no error."""
    contexts, events = [], []

    def show(content, **options):
        path = tmp_path / f"{len(contexts)}.html"
        path.write_text(content if isinstance(content, str) else content.to_html(), "utf-8")
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("request", lambda r: r.url == path.as_uri() or events.append(r.url))
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(error))
        page.goto(path.as_uri())
        return page

    show.events = events
    yield show
    for context in contexts:
        context.close()
    assert events == []


def column(page, name):
    return [text.strip() for text in page.locator(f"td.{name}:visible").all_inner_texts()]


WARNING = finding(None, "empty-file", severity="warning")
HEADINGS = {
    "clean": (Report([], 600, splits={"train": 600}), "PASS No errors", "600 records (train 600)"),
    "warning": (Report([WARNING], 1), "PASS No errors, 1 warning", "1 record"),
    "diff": (DIFF, "FAIL 4 errors", "200 pairs by id, of 200 control and 201 candidate records"),
    "graph": (
        Report([finding("_N", "bad-graph", samples=()), WARNING], 4, unit="partition"),
        "FAIL 1 error, 1 warning",
        "4 partitions",
    ),
}


@pytest.mark.parametrize(("report", "heading", "scope"), HEADINGS.values(), ids=list(HEADINGS))
def test_the_verdict_comes_first(show, report, heading, scope):
    page = show(report)
    assert page.inner_text("h1").split() == heading.split()
    assert page.inner_text(".scope") == scope
    assert page.locator(".finding").count() == len(report.findings)
    for text in report.to_html(), report._repr_html_():
        assert text.startswith("<")
        assert b"recordgate" in text.encode()[:1000]


@pytest.mark.parametrize("scripts", [True, False])
def test_a_finding_opens_to_its_samples_hint_and_size(show, scripts):
    row = show(DIFF, java_script_enabled=scripts).locator("tbody", has_text="speed")
    assert not row.locator(".more").is_visible()
    row.locator("td.feature" if scripts else "summary").click()
    text = row.locator(".more").inner_text()
    for part in (
        "Use --atol.",
        "5 of 200",
        "Samples: 1 of 100 pairs",
        "1 became 2",
        "candidate train/records.00001, record 17, byte 14,221, id run7-0042",
        "control train/records.00000, record 3, byte 90",
    ):
        assert part in text


SORTS = {
    "Feature": (["depth", "photo", "speed"], ["speed", "photo", "depth"]),
    "Count": (["speed", "photo", "depth"], ["depth", "photo", "speed"]),
    "Elements changed": (["depth", "photo", "speed"], ["speed", "photo", "depth"]),
    "Largest error": (["depth", "photo", "speed"], ["speed", "photo", "depth"]),
}


def test_columns_sort_both_ways(show):
    page = show(DIFF)
    for name, orders in SORTS.items():
        for order in orders:
            page.locator("th button", has_text=name).click()
            assert [text for text in column(page, "feature") if text.isalpha()] == order, name
    assert column(page, "code")[-1] == "only-in-candidate"  # It has no error to sort by.


def test_rows_are_filtered_and_opened_together(show):
    page = show(DIFF)
    page.fill("input", "differ P")
    page.click("text=Open all")
    assert page.locator(".more:visible").count() == 3
    page.fill("input", "differ PH")
    assert column(page, "feature") == ["photo"]


def test_features_that_differ_only_in_frame_number_fold(show):
    page = show(
        diff_report(
            finding("frame_0/po2", "shape-differs"),
            finding("camera_1"),
            finding("camera_2"),
            finding("frame_0/po2", count=5, change=Change(10, 1, 2.0, 1.0)),
            finding("frame_0/zrn"),
            finding("frame_1/po2", count=7, change=Change(10, 2, 9.0, 1.0)),
            finding("frame_10/po2", count=6, change=Change(10, 3, 4.0, 1.0)),
            finding("frame_2/po2", count=6, change=Change(10, 4, 4.0, 1.0)),
        )
    )
    assert page.locator(".finding").count() == 5
    row = page.locator("tbody", has_text="frame_*/po2")
    cells = [text.replace("\N{EN DASH}", "-") for text in row.locator("td").all_inner_texts()]
    assert cells[1:5] == ["frame_*/po2 frames 0-2, 10", "5-7 pairs each", "25%", "9"]
    row.locator(".finding").click()
    names = row.locator(".frame > summary code").all_inner_texts()
    assert names == [f"frame_{n}/po2" for n in (0, 1, 2, 10)]


def test_pictures_show_and_the_least_error_stands_out(show):
    page = show(DIFF)
    page.click("text=photo")
    images = page.locator("img:visible")
    assert images.evaluate_all("all => all.map(i => [i.alt, i.naturalWidth])") == [
        ["Control", 125],
        ["Candidate", 125],
        ["Difference", 125],
    ]
    png = base64.b64decode(images.last.get_attribute("src").split(",")[1])
    heat = Image.open(io.BytesIO(png)).convert("L")
    equal, least, largest = map(heat.getpixel, [(50, 50), (20, 10), (0, 0)])
    assert equal + 64 < least < largest


@pytest.mark.parametrize(("worst", "lines"), [(PLACE, 1), (replace(PLACE, record=99), 2)])
def test_the_worst_pair_shows_once(show, worst, lines):
    page = show(diff_report(finding("speed", count=50, change=Change(9, 9, 1.0, 1.0, worst))))
    assert page.locator(".samples li:visible").count() == lines
    assert page.inner_text(".more").lower().count("worst") == 1
    assert f"record {worst.record}," in page.locator(".samples li").last.inner_text()


def test_the_demo_diff_from_the_command_line(show, tmp_path):
    assert run("demo", tmp_path / "demo").returncode == 0
    sides = tmp_path / "demo" / "control", tmp_path / "demo" / "candidate"
    paths = tmp_path / "one.html", tmp_path / "three.html"
    for path, jobs in zip(paths, (1, 3), strict=True):
        assert run("diff", *sides, "--html", path, "--jobs", jobs).returncode == 1
    assert paths[0].read_bytes() == paths[1].read_bytes()
    page = show(paths[0].read_text("utf-8"))
    assert page.inner_text(".verdict") == "FAIL"
    page.click("text=Open all")
    assert "0.1 became 0.4" in page.locator("tbody", has_text="hero_velocity").inner_text()
    for feature in "frame_*/po2/encoded", "frame_*/vy_po2":
        images = page.locator("tbody", has_text=feature).locator("img:visible")
        assert images.evaluate_all("all => all.map(i => i.naturalWidth)") == [64] * 6


def everywhere(text):
    place = Sample(text, 0, 0, text, text, text, Sample(text, id=text + "2"))
    place = replace(place, preview=replace(one_changed_pixel().preview, caption=text))
    fields = {"samples": (place,), "count": 2, "hint": text, "change": Change(1, 1, 1, 1, place)}
    findings = [finding(name + text, **fields) for name in ("", "frame_0", "frame_1")]
    findings.append(finding(None, text, severity=text, samples=(place,)))
    return Report(findings, 1, text, {text: 1}, notes=(text,), unit=text)


TEXTS = {
    "markup": (MARKUP, MARKUP),
    "template": ("{{ 7 * 7 }} ` é", "{{ 7 * 7 }} ` é"),
    "unprintable": ("a\x00\n\u202e\ud800", r"a\x00\n\u202e\ud800"),
}


@pytest.mark.parametrize(("text", "shown"), TEXTS.values(), ids=list(TEXTS))
def test_users_text_stays_text(show, text, shown):
    page, plain = show(everywhere(text)), show(everywhere("plain"))
    assert column(page, "feature")[0] == page.inner_text("#notes li") == shown
    assert page.title() == "FAIL: recordgate report"
    tags = "[...document.querySelectorAll('*')].map(e => [e.tagName, e.getAttributeNames()])"
    assert page.evaluate(tags) == plain.evaluate(tags)


def test_the_policy_stops_a_load_and_a_script_that_got_in(show):
    extra = '<img src="other.png"><script>document.title = "ran"</script></main>'
    page = show(DIFF.to_html().replace("</main>", extra))
    assert page.title() == "FAIL: recordgate diff"
    assert sum("Content Security Policy" in event for event in show.events) == 2
    show.events.clear()


@pytest.mark.parametrize("width", [320, 880])
def test_a_narrow_window_needs_no_sideways_scrolling(show, width):
    page = show(everywhere("w" * 300), viewport={"width": width, "height": 600})
    page.click("text=Open all")
    edges = page.locator("td, img, li, p").evaluate_all(
        "all => all.map(e => e.getBoundingClientRect().right)"
    )
    assert max(*edges, page.evaluate("document.documentElement.scrollWidth")) <= width


@pytest.mark.parametrize(("scheme", "light"), [("light", True), ("dark", False)])
def test_the_page_follows_the_colour_scheme(show, scheme, light):
    screenshot = Image.open(io.BytesIO(show(DIFF, color_scheme=scheme).screenshot()))
    assert (np.mean(screenshot.convert("L")) > 128) == light


def test_a_notebook_keeps_its_own_style_and_scripts(show):
    report = replace(DIFF, contract=MARKUP)
    notebook = '<!doctype html><meta charset="utf-8"><title>notebook</title><h1>Mine</h1>'
    page, bare = show(notebook + report._repr_html_()), show(notebook)
    look = "[document.title, typeof table, getComputedStyle(document.querySelector('h1')).font]"
    assert page.evaluate(look) == bare.evaluate(look)
    assert page.locator("style, script, img").count() == 0
    frame = page.frame_locator("iframe")
    frame.locator("th button", has_text="Count").click()
    assert frame.locator("td.feature").first.inner_text() == "speed"
    assert frame.locator(".scope").inner_text().endswith(MARKUP)


def test_a_stored_report_gives_the_same_page():
    report = diff_report(*(f for f in DIFF.findings if f.feature != "photo"))
    assert Report.from_json(report.to_json()).to_html() == report.to_html()


def many(count, name, sample=PLACE):
    return [finding(name.format(n), count=10, samples=(sample,) * 10) for n in range(count)]


def noisy():
    noise = np.random.default_rng(0).bytes
    pictures = (Thumbnail(128, 128, n, noise(128 * 128 * n)) for n in (3, 3, 1))
    sample = replace(PLACE, preview=Preview(*pictures, "noise"))
    return [finding(f"image{n}", count=2, samples=(sample, sample)) for n in range(100)]


SWELLS = "\"&'" * 1000
SWOLLEN = Sample(SWELLS, 0, 0, SWELLS, SWELLS, "candidate", Sample(SWELLS))
HUGE = {
    "findings": lambda: many(99_999, "f{}"),
    "frames": lambda: many(99_999, "frame_{}/po2"),
    "long_names": lambda: many(20, "\N{GRINNING FACE}" * 200_000 + "{}") + many(3000, "f{}"),
    "swelling_text": lambda: noisy() + many(3000, SWELLS + "{}", SWOLLEN),
    "noisy_previews": noisy,
}


@pytest.mark.parametrize("findings", HUGE.values(), ids=list(HUGE))
def test_a_huge_report_stays_under_10_mb_and_counts_what_it_left_out(findings):
    report = replace(diff_report(*findings(), WARNING), notes=(SWELLS,) * 5000)
    page = report.to_html()
    assert len(page.encode()) < 10_000_000
    assert ">empty-file<" in page
    assert "4,950 more notes" in page

    def left_out(pattern):
        match = re.search(f"<li>{pattern}", page)
        return int(match[1].replace(",", "")) if match else 0

    rows = page.count('<tr class="finding">') - page.count('<span class="tag">frames ')
    listed = rows + page.count('<details class="frame"')
    assert listed + left_out(r"([\d,]+) finding") == len(report.findings)
    previews = sum(bool(s.preview) for f in report.findings for s in f.samples)
    assert page.count("<figure") + left_out(r"the pictures of ([\d,]+)") == previews
    assert ("<figure" in page) == bool(previews)


def test_a_notebook_output_stays_small():
    assert len(diff_report(*HUGE["swelling_text"]())._repr_html_().encode()) < 5_000_000


def test_a_failing_record_shows_its_image_with_its_boxes(show, tmp_path):
    def record(xmin, image):
        corners = {"xmin": [0.1, xmin], "xmax": [0.4, 0.9], "ymin": [0.1, 0.5], "ymax": [0.4, 0.9]}
        boxes = {f"image/object/bbox/{name}": values for name, values in corners.items()}
        return {"image/encoded": image, "image/object/class/label": [1, 1], **boxes}

    grey = encode(np.arange(50)[:, None, None] + np.zeros((50, 100, 3)), "jpeg")
    records = [record(0.95, grey), record(-0.5, grey), record(0.5, photo(0, 50, 100)[:-900])]
    data = dataset(tmp_path / "data", {"a.tfrecord": records})
    page = show(recordgate.validate(data, "preset:detection"))
    sources = page.locator("figure img").evaluate_all("all => all.map(image => image.src)")
    assert len(sources) == 3
    for source, x in zip(sources, (235, 100), strict=False):
        image = Image.open(io.BytesIO(base64.b64decode(source.partition(",")[2])))
        assert image.size == (256, 128) and image.getpixel((26, 30)) == (40, 230, 90)
        assert image.getpixel((x, 64)) == (255, 40, 40)
    assert "2 boxes; 1 in red" in page.locator("figcaption").first.text_content()


def test_the_statistics_of_5000_features_can_be_searched_and_sorted(show, tmp_path):
    def record(n):
        return {f"f{k}": float(k + n) for k in range(5000)} | {MARKUP: MARKUP, "f7": math.nan}

    data = dataset(
        tmp_path / "data", {f"{s}/a.tfrecord": [record(0), record(1)] for s in ("train", "val")}
    )
    statistics = recordgate.statistics(data)
    page = show(statistics)
    names = page.locator("#features tbody:not([hidden]) .feature code")
    assert names.count() == 5001 and names.first.text_content() == MARKUP
    assert page.locator(".flag").all_text_contents() == ["constant", "NaN"]
    assert page.locator("tbody").nth(2).locator("path").count() == 2
    page.get_by_role("button", name="Mean").click()
    assert names.first.text_content() == "f4999"
    page.get_by_role("searchbox").fill("f123")
    assert names.count() == 11 and page.title() == "recordgate statistics"
    assert "srcdoc" in statistics._repr_html_()


def test_the_drift_page_has_the_largest_move_first(show, tmp_path):
    def side(shift):
        records = [{"a": n, "b": n + shift, "c": n + 2 * shift, MARKUP: MARKUP} for n in range(500)]
        return dataset(tmp_path / str(shift), {"a.tfrecord": records})

    page = show(recordgate.drift(side(0), side(200)))
    assert page.locator("#moves .feature code").all_text_contents() == ["c", "b", MARKUP, "a"]
    assert page.locator("#moves path").count() == 8 and page.title() == "FAIL: recordgate drift"
    page.get_by_role("searchbox", name="Search features").fill("drifted")
    assert page.locator("#moves tbody:not([hidden])").count() == 2
