"""`show --html`."""

import base64
import io
import re

import numpy as np
import pytest
from PIL import Image

from recordgate.report.model import Report
from tests.report.test_html import MARKUP, browser, show  # noqa: F401 (they are fixtures)
from tests.support import cli
from tests.support.media import blank, encode, photo
from tests.support.records import dataset, frames, save

BOX = {"box/xmin": 0.25, "box/ymin": 0.25, "box/xmax": 0.75, "box/ymax": 0.75}


@pytest.fixture
def data(tmp_path):
    records = [{"n": n, "image/encoded": blank(), **BOX} for n in range(60)]
    return dataset(tmp_path / "data", {"records.0": records, "records.1": []})


def written(data, *flags, status=0):
    path = data.parent / "page.html"
    result = cli.run("show", data, "--html", path, *flags)
    assert result.returncode == status, result.stderr
    return path.read_text(), result


def test_it_shows_the_matches_with_their_boxes(data, show):  # noqa: F811
    text, result = written(data, "--where", "n in [3, 5]")
    page = show(text)
    assert result.stdout == ""
    assert [re.search(r"record (\d+)", h)[1] for h in page.locator("h2").all_inner_texts()] == [
        *("3", "5")
    ]
    assert page.locator("dt").first.inner_text() == "n"
    assert page.locator("img").first.evaluate("image => image.naturalWidth") == 256
    png = base64.b64decode(page.locator("img").first.get_attribute("src").partition(",")[2])
    assert Image.open(io.BytesIO(png)).getpixel((64, 85)) == (40, 230, 90)
    assert show.events == []


def test_users_text_stays_text(tmp_path, show):  # noqa: F811
    record = {MARKUP: blank(), "k": MARKUP[:70], "cut": blank(kind="png")[:40]}
    data = dataset(tmp_path / "<b>", {"records.0": [record]}, 'id: "k"')
    page = show(written(data, "--where", f"k != '{MARKUP}'")[0])
    assert MARKUP in page.locator("dt").all_inner_texts()
    assert MARKUP in page.locator("header").inner_text()
    assert "cut does not decode" in page.locator(".error").inner_text()
    assert [page.locator(tag).count() for tag in ("img", "script", "b")] == [1, 0, 0]
    assert show.events == []


def test_it_combines_with_the_other_flags(data):
    text, _ = written(data)
    assert text.count("<article") == 50
    text, result = written(data, "--count", "--limit", 2)
    assert (text.count("<article"), result.stdout) == (2, "60\n")
    assert "Matches in all: 60." in text
    text, result = written(data, "--record", 7, "--json")
    assert "record 7," in text and '"record": 7,' in result.stdout
    assert cli.run("show", data, "--html", "-").stdout.startswith("<!doctype html>")
    assert "give --html a file" in cli.refusal("show", data, "--html", "-", "--json")


def test_it_says_that_the_data_is_damaged(data):
    save(data / "records.1", frames([{"n": 1}])[:-1])
    text, _ = written(data, "--where", "n == 1", status=1)
    assert "DAMAGED" in text and "truncated-file" in text


@pytest.mark.parametrize("pictured", [True, False])
def test_it_is_bounded_and_says_so(tmp_path, pictured):
    noise = encode(np.random.default_rng(0).integers(0, 256, (256, 256, 3)), "jpeg")
    wide = {f"f{n}": n for n in range(300)} | {f"im{n}": noise for n in range(13)}
    records = [wide] * 12 if pictured else [{"n": 1}] * 1001
    text, result = written(dataset(tmp_path / "data", {"records.0": records}), "--limit", 5000)
    remark = f"The page has room for only the first {text.count('<article'):,} records."
    assert len(text.encode()) < 10_000_000
    assert remark in text and remark in result.stderr
    assert ("and 1 more image" in text and "and 113 more features" in text) == pictured


def test_a_run_that_stops_leaves_no_earlier_page(data):
    written(data)
    assert "no record" in cli.refusal("show", data, "--id", "n=99", "--html", data / "../page.html")
    assert not (data.parent / "page.html").exists()


def test_it_replaces_no_other_file(data):
    others = [
        data / "records.0",
        data / "records.1",  # It is empty.
        save(data.parent / "report.html", Report([], 1).to_html()),
        save(data.parent / "photo.jpg", photo(0)),
    ]
    for path in others:
        before = path.read_bytes()
        assert str(path) in cli.refusal("show", data, "--html", path)
        assert path.read_bytes() == before
    text, _ = written(data)
    page = data.parent / "page.html"
    assert "is an input" in cli.refusal("show", page, "--html", page)
    assert page.read_text() == text
    assert "it is a folder" in cli.refusal("show", data, "--html", data.parent)
