import json
import os
import subprocess
import sys

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from iriscap.cli.main import Program, app
from iriscap.cli.output import AsJson, printable
from iriscap.cli.progress import progress_bar
from iriscap.errors import BadInput, DeviceFault, Reason, Retry
from iriscap.service.wire import to_json


def failing_with(error, *arguments):
    program = typer.Typer(cls=Program)
    program.callback()(lambda: None)

    @program.command()
    def work(as_json: AsJson = False):
        raise error

    return CliRunner().invoke(program, ["work", *arguments])


def python(program, *arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    return subprocess.run(
        [sys.executable, "-c", f"from iriscap.cli.main import *\n{program}", *arguments], **options
    )


@pytest.mark.parametrize(
    ("error", "status", "name", "words"),
    [
        (BadInput("a.png: empty"), 2, "bad_input", "a.png: empty"),
        (PermissionError(13, "Permission denied", "out.csv"), 2, "bad_input", "out.csv: Permission denied"),
        (typer.BadParameter("too low"), 2, "bad_input", "too low"),
        (
            Retry(Reason.CLOSER, "distance", 450, 400),
            3,
            "no_usable_eye",
            "Come closer (distance: 450, limit 400)",
        ),
        (DeviceFault("the left LED is dead"), 4, "device_fault", "left LED"),
        (ZeroDivisionError("a bug"), 70, "internal_error", "a bug"),
        (EOFError("a bug"), 70, "internal_error", "a bug"),
        (typer.Abort(), 130, "interrupted", "Interrupted"),
        (KeyboardInterrupt(), 130, "interrupted", "Interrupted"),
    ],
)
def test_each_failure_has_its_status_and_message(error, status, name, words):
    plain, as_json = failing_with(error), failing_with(error, "--json")
    assert plain.exit_code == as_json.exit_code == status
    assert words in plain.stderr and not plain.stdout
    facts = json.loads(as_json.stdout)
    assert facts["error"] == name and words in facts["message"]


def test_a_retry_gives_programs_its_measurement():
    facts = json.loads(failing_with(Retry(Reason.GLARE, "glare", np.float32(0.5), 0.25), "--json").stdout)
    assert facts.items() >= {"reason": "glare", "metric": "glare", "value": 0.5, "limit": 0.25}.items()


@pytest.mark.parametrize("arguments", [["compare"], ["nonsense"], ["--nonsense"]])
def test_bad_usage_is_also_answered_in_json(arguments):
    result = CliRunner().invoke(app, [*arguments, "--json"])
    assert result.exit_code == 2 and json.loads(result.stdout)["error"] == "bad_input"


def test_a_closed_pipe_is_not_a_no_match():
    reading, writing = os.pipe()
    os.close(reading)
    done = python("app.command('say')(lambda: typer.echo('match')); main()", "say", stdout=writing)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, "")


def test_version(monkeypatch):
    monkeypatch.setattr("importlib.metadata.version", {"iriscap": "1.2.3"}.get)
    assert CliRunner().invoke(app, ["--version"]).stdout == "iriscap 1.2.3\n"


def test_help_loads_nothing_heavy():
    done = python(
        "import atexit; atexit.register(lambda: print(*sys.modules, file=sys.stderr)); main()", "--help"
    )
    assert "compare" in done.stdout and "typer" in done.stderr.split()
    assert not {"numba", "numpy", "cv2", "pydantic", "rich", "PIL", "cryptography"} & set(done.stderr.split())


def test_compiling_is_announced_only_when_it_happens(tmp_path):
    (tmp_path / "doubling.py").write_text(
        "from iriscap.kernel import kernel\n"
        "def double(x): return 2 * x\n"
        "double.__module__ = 'iriscap.kernel'\n"
        "print(kernel(double)(21))\n"
    )
    program = f"sys.path.append({str(tmp_path)!r}); announce_compiling(); import doubling"
    first, second = python(program), python(program)
    assert first.stdout == second.stdout == "42\n"
    assert first.stderr.count("Compiling") == 1 and second.stderr == ""


def test_names_cannot_steer_the_terminal():
    assert printable("Zoë\x1b[2J\r\udcff\n") == "Zoë\\x1b[2J\\r\\udcff\n"


def test_json_is_strict():
    assert to_json({"a": [float("nan"), np.float32("inf"), np.int64(3)]}) == '{"a": [null, null, 3]}'


def test_a_progress_bar_appears_only_with_work(capsys):
    with progress_bar("Idle"):
        pass
    with progress_bar("Working [bold]") as show:
        show(3, 3)
    out, err = capsys.readouterr()
    assert not out and err.startswith("Working [bold]") and "3/3" in err
