"""`iriscap doctor` and `iriscap record`: finding out what is wrong with a reader."""

import shutil
from pathlib import Path
from typing import Annotated, Any

import typer

from iriscap.cli.context import Simulated, ask
from iriscap.cli.output import AsJson, Status, report, where
from iriscap.errors import DeviceFault

commands = typer.Typer()


@commands.command()
def doctor(
    unattended: Annotated[
        bool,
        typer.Option("--unattended", help="Leave out the checks that need someone to look into the reader."),
    ] = False,
    sim: Simulated = False,
    as_json: AsJson = False,
) -> None:
    """Test the camera, the pins, the LEDs, timing, focus and the register. Look into the reader meanwhile."""
    from iriscap.device.checks import Check, SelfTest

    if not unattended and not as_json:
        typer.echo("Look into the reader until the test ends.", err=True)
    try:
        facts = ask("self_test", sim, unattended=unattended)
    except DeviceFault as fault:
        facts = SelfTest.of([Check.from_fault(fault)]).model_dump(mode="json")
    text = "\n".join(map(_as_text, facts["checks"]))
    report(
        f"{text}\n{facts['summary']}{where(facts)}",
        facts,
        as_json,
        Status.DONE if facts["ok"] else Status.DEVICE_FAULT,
    )


def _as_text(check: dict[str, Any]) -> str:
    fix = f"\n{'':24}Fix: {check['fix']}" if check["fix"] else ""
    return f"{check['verdict'].upper():6}{check['name']:18}{check['measured']}{fix}"


@commands.command()
def record(
    file: Annotated[Path, typer.Argument(help="The recording to write, such as visit.zip.")],
    bursts: Annotated[int, typer.Option(min=1, max=100, help="How many to take.")] = 5,
    sim: Simulated = False,
    as_json: AsJson = False,
) -> None:
    """Save bursts with their timing, for `iriscap inspect` and `iriscap run --replay`."""
    from iriscap.formats.files import replacing
    from iriscap.formats.ours import FileKind

    with replacing(file, FileKind.RECORDING) as target:
        facts = ask("record", sim, bursts=bursts)
        with (recorded := Path(facts["file"])).open("rb") as source:
            recorded.unlink()  # First, so that no kill leaves the face in the data folder.
            shutil.copyfileobj(source, target)
    lines = [f"Burst {number}: {seen}" for number, seen in enumerate(facts["bursts"], 1)]
    lines.append(f"Wrote {file}. It shows the face, and is not encrypted.{where(facts)}")
    report("\n".join(lines), facts | {"file": str(file)}, as_json)
