"""Each reading option is declared once, and Python, Beam and the commands all follow that."""

import inspect
import os
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import recordgate
from recordgate import beam, recordio

SOURCE = Path(recordgate.__file__).parent
CALLS = [
    (recordgate.validate, ["data"]),
    (recordgate.diff, ["old", "new"]),
    (recordgate.statistics, ["data"]),
    (recordgate.drift, ["old", "new"]),
    (recordgate.check_records, [[]]),
    (recordio.convert, ["data", "out"]),
    (beam.ReadRecords, ["data"]),
    (beam.ValidateRecords, []),
    (beam.DiffRecords, []),
    (beam.ComputeStatistics, []),
    (beam.DetectDrift, []),
    (beam.CheckRecords, []),
]


@pytest.mark.parametrize(("function", "args"), CALLS)
def test_a_misspelled_keyword_raises_and_help_lists_the_right_ones(function, args):
    with pytest.raises(TypeError, match=f"{function.__name__}.* keyword argument 'patern'"):
        function(*args, patern="*")
    parameters = inspect.signature(function).parameters
    assert parameters.get("pattern", parameters.get("schema")).default is None
    assert "keywords" not in parameters


def test_an_option_of_another_function_is_refused():
    with pytest.raises(TypeError, match="'rtol'"):
        recordgate.validate("data", rtol=0.1)
    with pytest.raises(TypeError, match="'fg_config'"):
        beam.ValidateRecords(fg_config="fg.json")


def test_mypy_refuses_a_misspelled_or_mistyped_option(tmp_path):
    pytest.importorskip("mypy")
    # Following only these modules keeps the run to a few seconds.
    files = [*SOURCE.glob("arguments/*.py"), SOURCE / "api/validate.py"]
    (tmp_path / "user.py").write_text(
        "from recordgate.api.validate import validate\n"
        "validate('data', pattern='*')\n"
        "validate('data', patern='*')\n"
        "validate('data', max_record_bytes='1')\n"
    )
    command = [sys.executable, "-m", "mypy", "--follow-imports=skip", "user.py", *files]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    errors = [line for line in said.splitlines() if line.startswith("user.py") and "error" in line]
    assert len(errors) == 2, said
    assert 'user.py:3: error: Unexpected keyword argument "patern"' in errors[0]
    assert 'user.py:4: error: Argument "max_record_bytes"' in errors[1]


NEW_OPTION = '    skip_rows: Annotated[int, Flag("N", "Skip this many rows.", 7)]\n'
PROGRAM = """
import contextlib, inspect, recordgate, recordgate.beam, recordgate.cli
from recordgate.arguments.inputs import Inputs

for function in recordgate.validate, recordgate.statistics, recordgate.beam.DiffRecords:
    assert inspect.signature(function).parameters["skip_rows"].default == 7
for command in "diff", "infer", "convert":
    with contextlib.suppress(SystemExit):
        recordgate.cli.main([command, "--help"])

Inputs.dataset = Inputs.whole_dataset = lambda self, _: exit(print("got", self.values["skip_rows"]))
for call in (
    lambda: recordgate.validate("data"),
    lambda: recordgate.beam.ReadRecords("data", skip_rows=8),
    lambda: recordgate.cli.main(["stats", "data", "--skip-rows", "9"]),
):
    with contextlib.suppress(SystemExit):
        call()
"""


def test_one_line_adds_an_option_everywhere(tmp_path):
    copy = shutil.copytree(SOURCE, tmp_path / "recordgate")
    for name in "protos", "configs":  # An editable install keeps these outside the package.
        folder = import_module(f"recordgate.{name}").__path__[0]
        shutil.copytree(folder, copy / name, dirs_exist_ok=True)
    options, group = copy / "arguments/options.py", "class ShardOptions(TypedDict, total=False):\n"
    options.write_text(options.read_text().replace(group, group + NEW_OPTION))
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("--skip-rows N") == done.stdout.count("Skip this many rows.") == 3
    assert done.stdout.endswith("got 7\ngot 8\ngot 9\n")
