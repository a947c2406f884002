import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.support import cli
from tests.support.faulty import write_faulty

# Cloud clients must never look for credentials at a metadata address.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ["NO_GCE_CHECK"] = "true"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

# A shell's background job ignores SIGINT, and so would every command that a test interrupts.
# Unlike that setting, a handler is not inherited.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _hide_pytests_flags():
    """TFX and Beam read sys.argv as their own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sys.argv", ["pytest"])
        yield


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The folder that `recordgate demo` writes. Tests must not change it."""
    folder = tmp_path_factory.mktemp("demo")
    result = cli.run("demo", folder)
    assert result.returncode == 0, result.stderr
    return folder


@pytest.fixture(scope="session")
def faulty(tmp_path_factory):
    return write_faulty(tmp_path_factory.mktemp("faulty"))
