"""What a stored contract or dataset means to the recordgate that is imported, as JSON values."""

import json

import recordgate
from tests.support import cli


def _outcome(report):
    found = {"error": [], "warning": []}
    for finding in report.findings:
        found[finding.severity].append(f"{finding.code} {finding.feature}: {finding.count}")
    return {
        "records": report.records,
        "splits": sorted(f"{name}: {count}" for name, count in report.splits.items()),
        "errors": sorted(found["error"]),
        "warnings": dict.fromkeys(found["warning"], True),  # A later release may add some.
    }


def of_contract(path, probes):
    """Its keys, and its verdicts on datasets that keep and that break each kind of rule."""
    options = probes / "options.json" if "block {" in path.read_text() else None
    contract = recordgate.load_contract(path, options)
    return {
        "keys": sorted(contract.keys),
        "good": _outcome(recordgate.validate(probes / "good", contract)),
        "bad": _outcome(recordgate.validate(probes / "bad", contract)),
        "changed": _outcome(
            recordgate.diff(probes / "good", probes / "changed", contract, pair="position")
        ),
    }


def of_dataset(path):
    """Its verdict under the contract stored with it, and every value of every record."""
    shown = cli.run("show", path, "--limit", 100, "--json")
    assert shown.returncode == 0, shown.stderr
    records = [json.loads(line) for line in shown.stdout.splitlines()]
    return {"outcome": _outcome(recordgate.validate(path)), "records": records}


def of_statistics(path, probes):
    """Its figures, and its verdicts as the baseline of data that is read today."""
    statistics = recordgate.Statistics.from_json(path.read_text())
    days = {day: _outcome(recordgate.drift(statistics, probes / day)) for day in ("good", "bad")}
    return {"figures": json.loads(statistics.to_json()), **days}


def differences(stored, today, path=""):
    """Each way in which `today` is not `stored`, at any depth. A release may add keys."""
    if isinstance(stored, dict) and isinstance(today, dict):
        for key, value in stored.items():
            if key in today:
                yield from differences(value, today[key], f"{path}/{key}")
            else:
                yield f"{path} lost {key}"
    elif path.endswith("/errors") and isinstance(stored, list):  # Each finding is one difference.
        yield from (f"{path} lost {error}" for error in stored if error not in today)
        yield from (f"{path} gained {error}" for error in today if error not in stored)
    elif isinstance(stored, list) and isinstance(today, list) and len(stored) == len(today):
        for number, pair in enumerate(zip(stored, today, strict=True)):
            yield from differences(*pair, f"{path}/{number}")
    elif stored != today:
        yield f"{path} was {json.dumps(stored)}, and is {json.dumps(today)}"
