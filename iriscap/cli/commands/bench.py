"""`iriscap bench`: how fast this machine is, stage by stage."""

from typing import Annotated

import typer

from iriscap.cli.output import AsJson, report, table
from iriscap.cli.progress import progress_bar

commands = typer.Typer()


@commands.command()
def bench(
    rig: Annotated[str | None, typer.Option(help="A preset. By default, the configured rig.")] = None,
    people: Annotated[int, typer.Option(min=1, max=20_000, help="How many people to search.")] = 1000,
    rounds: Annotated[int, typer.Option(min=1, max=1000, help="How many bursts to time.")] = 20,
    as_json: AsJson = False,
) -> None:
    """Time each stage of a press on this machine. It needs no camera."""
    import platform

    from iriscap.cli.bench import time_stages
    from iriscap.config import Config
    from iriscap.optics import Rig

    chosen = Rig.preset(rig) if rig else Config.load().rig
    with progress_bar("Timing") as show:
        stages = time_stages(chosen, people, rounds, show)
    frame_ms = chosen.frame_period_us / 1000
    lines = [
        f"Medians of {rounds} simulated {chosen.name} bursts, on one {platform.machine()} core:",
        table([[stage, f"{milliseconds:8.2f} ms"] for stage, milliseconds in stages.items()]),
        f"The camera takes {frame_ms:.0f} ms for each of a burst's five frames.",
    ]
    facts = {
        "machine": platform.machine(),
        "rig": chosen.name,
        "frame_ms": frame_ms,
        "stages_ms": {stage.strip(): milliseconds for stage, milliseconds in stages.items()},
    }
    report("\n".join(lines), facts, as_json)
