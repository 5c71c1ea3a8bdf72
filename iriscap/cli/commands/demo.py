"""`iriscap demo`: the whole story, on the simulated device."""

from pathlib import Path
from typing import Annotated

import typer

from iriscap.cli.output import AsJson, Status, report

commands = typer.Typer()


@commands.command()
def demo(
    save: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the pictures into this folder.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Enrol two simulated people, let one in, and turn away a stranger and a print."""
    if save:
        save.mkdir(parents=True, exist_ok=True)
    from iriscap.cli.demo import Demo, save_pictures

    shown = Demo(say=(lambda _: None) if as_json else typer.echo)
    shown.play()
    stages_ms = shown.stages_ms()
    pictures = save_pictures(shown.visits, save) if save else []

    lines = ["", "Processor time for one burst, on this machine:"]
    lines += [
        f"  {stage:14}{ms:6.1f} ms" for stage, ms in (stages_ms | {"total": sum(stages_ms.values())}).items()
    ]
    lines += ["", "These eyes are simulated: they show the steps, and say nothing of accuracy."]
    lines += [f"Wrote {len(pictures)} pictures into {save}."] if save else []
    as_expected = all(visit.as_expected for visit in shown.visits)
    facts = {
        "enrolled": [enrolled.as_dict() for enrolled in shown.enrolled],
        "visits": [visit.as_dict() for visit in shown.visits],
        "as_expected": as_expected,
        "stages_ms": stages_ms,
        "pictures": [str(picture) for picture in pictures],
    }
    report("\n".join(lines), facts, as_json, Status.DONE if as_expected else Status.INTERNAL_ERROR)
