"""The pytest plugin behind `make check`: it hides TFX and TensorFlow, which are slow to import.

A test or a module that imports one of them, directly or not, is skipped. So none needs a marker.
So is one that imports an extra or a test's library that is not installed, as on a plain install.
"""

import re
import sys

import pytest

HIDDEN = (
    *("keras", "tensorflow", "tensorflow_data_validation", "tensorflow_transform"),
    *("tfx", "tfx_bsl"),
)
OPTIONAL = (
    *("array_record", "boto3", "dask", "distributed", "google.auth", "google.cloud"),
    *("ml_metadata", "moto", "webdataset", "werkzeug"),
)
_FAILED_IMPORT = re.compile(
    rf"ModuleNotFoundError: (?:import of |No module named ')({'|'.join(HIDDEN + OPTIONAL)})\b"
)


def pytest_configure():
    sys.modules.update(dict.fromkeys(HIDDEN))


def _skipped_if_it_needs_them(report):
    if report.failed and (match := _FAILED_IMPORT.search(report.longreprtext)):
        report.outcome = "skipped"
        report.longrepr = report.fspath, 0, f"needs {match[1]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _skipped_if_it_needs_them((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _skipped_if_it_needs_them((yield))
