"""Options that YAML or JSON would read otherwise than their author meant."""

import pytest

from recordgate import RecordgateError, load_contract
from tests.support.records import save

CONTRACT = 'block { when: "on" for_each { name: "n" option: "views" } feature { name: "{n}" } }'


def keys(tmp_path, text, name="o.yaml"):
    return load_contract(save(tmp_path / "c.pbtxt", CONTRACT), save(tmp_path / name, text)).keys


READ = {
    "on: yes\nviews: 02": {"0", "1"},
    "on: True\nviews: 0x2": {"0", "1"},
    "on: off\nviews: 2": set(),
    "on: true\nviews: ['010', 'no', '1:30', -3]": {"010", "no", "1:30", "-3"},
    "on: true\nviews: 1\nmode: 0755\nat: [1:30, 2024-01-02, no]": {"0"},
    "base: &b {on: true, views: 3}\n<<: *b\nviews: 1": {"0"},
    "a: &a {views: 3}\nb: &b {<<: *a, views: 2}\n<<: [*b, *a]\non: true": {"0", "1"},
}


@pytest.mark.parametrize(("text", "expected"), READ.items())
def test_what_has_one_meaning_is_read(tmp_path, text, expected):
    assert keys(tmp_path, text) == expected


REFUSED = {
    "views: 012": "not 012, which YAML reads as 10",
    "views: +0_12": "which YAML reads as 10",
    "views: 1:05": "not 1:05, which YAML reads as 65",
    "views: 1:05.0": "not 1:05.0",
    "views: 09": 'a count or a list, not "09"',
    "views: [01, 02]": "quote the item.*not 01,",
    "views: [1_2]": "quote the item.*not 1_2,",
    "views: [0x1f]": "quote the item",
    "views: [se, no]": "not no, which YAML reads as false",
    "views: [on]": "not on, which YAML reads as true",
    "views: [2024-01-02]": "quote the item",
    "views: 1\nviews: 2": 'o.yaml:3: .*"views" is given twice',
    "views: 1\n'views': 1": "given twice",
    "views: 1\ndeep: [{k: 1, k: 2}]": '"k" is given twice',
    "<<: {views: 1, views: 2}": "given twice",
    "views: !!bool maybe": "does not fit its tag",
}


@pytest.mark.parametrize(("text", "cause"), REFUSED.items())
def test_what_has_two_meanings_is_refused(tmp_path, text, cause):
    with pytest.raises(RecordgateError, match=cause):
        keys(tmp_path, f"on: true\n{text}")


@pytest.mark.parametrize("text", ['{"views": 1, "views": 2}', '{"a": [{"views": 1, "views": 1}]}'])
def test_a_key_twice_in_json_is_refused(tmp_path, text):
    with pytest.raises(RecordgateError, match=r'o\.json: the key "views" is given twice'):
        keys(tmp_path, text, "o.json")
