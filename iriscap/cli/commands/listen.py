"""`iriscap listen`."""

from pathlib import Path
from typing import Annotated

import typer

from iriscap.cli.output import AsJson, report

commands = typer.Typer()


@commands.command()
def listen(
    output: Annotated[Path, typer.Option("--output", "-o", help="The WAV file to write.")],
    ears: Annotated[int, typer.Option(min=1, max=2, help="How many ears have a microphone.")] = 2,
    device: Annotated[str | None, typer.Option(help="A sound device's number, or part of its name.")] = None,
    probe_only: Annotated[
        bool, typer.Option("--probe-only", help="Play nothing, and write the probe for another recorder.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Play a quiet sweep into an ear, and save the ear's impulse response."""
    from iriscap import ear
    from iriscap.formats.files import replacing
    from iriscap.traits.methods import require_extra

    require_extra("acoustic", "listening to an ear")
    with replacing(output) as file:
        chosen = int(device) if device and device.isdecimal() else device
        file.write((ear.probe_sound() if probe_only else ear.listen(ears, chosen)).to_wav())
    written = "the probe" if probe_only else "the impulse response"
    report(f"Wrote {written} to {output}.", {"file": str(output)}, as_json)
