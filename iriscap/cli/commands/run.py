"""`iriscap run`, the firmware service, and the commands that work its simulator."""

from enum import Enum
from pathlib import Path
from typing import Annotated, Any

import typer

from iriscap.cli.context import ConfigFile, Simulated, open_reader
from iriscap.cli.output import AsJson, report, report_decision
from iriscap.errors import BadInput
from iriscap.service import client
from iriscap.service.console.settings import DEFAULT_PORT, LOOPBACK, Endpoint, require_extra

commands = typer.Typer()


class Artefact(Enum):
    PRINT = "print"
    SCREEN = "screen"


Who = Annotated[
    int | None, typer.Option("--person", min=0, help="A simulated person's number; 0 at the start.")
]
Nobody = Annotated[bool, typer.Option("--nobody", help="Nobody stands there.")]
Picture = Annotated[Artefact | None, typer.Option("--as", help="A picture of the person, in their place.")]
Glasses = Annotated[bool, typer.Option("--glasses", help="They wear glasses.")]
Sunlight = Annotated[bool, typer.Option("--sunlight", help="They stand in the sun.")]
Distance = Annotated[float | None, typer.Option("--distance-mm", help="By default, the rig's best.")]


@commands.command()
def run(
    sim: Simulated = False,
    replay: Annotated[Path | None, typer.Option(help="Simulate, with a recording as the camera.")] = None,
    config: ConfigFile = None,
    mqtt: Annotated[
        bool, typer.Option("--mqtt", help="Let the simulator publish to [mqtt], under simulated-iriscap/.")
    ] = False,
    console_port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="Serve the console here, whatever `iriscap setup` has set."),
    ] = None,
    console_address: Annotated[
        str | None, typer.Option(help="By default, loopback. Any other is served only with TLS.")
    ] = None,
) -> None:
    """Run the reader: serve presses, other commands and the console until stopped."""
    from iriscap.service import run as service

    if mqtt and not (sim or replay):
        raise BadInput("--mqtt goes with --sim or --replay. A real reader publishes whenever [mqtt] is set.")
    console = None
    if console_port is not None or console_address is not None:
        console = Endpoint(
            console_address or LOOPBACK, DEFAULT_PORT if console_port is None else console_port
        )
        require_extra()  # Before the slow start.
    service.run(lambda: open_reader(sim, config, replay), console, simulated_mqtt=mqtt)


@commands.command("present", help="Choose who stands before the reader of `iriscap run --sim`.")
@commands.command(
    "press", help="Press the button of `iriscap run --sim`. Without options, whoever stands there stays."
)
def present_or_press(
    context: typer.Context,
    person: Who = None,
    nobody: Nobody = False,
    artefact: Picture = None,
    glasses: Glasses = False,
    sunlight: Sunlight = False,
    distance_mm: Distance = None,
    as_json: AsJson = False,
) -> None:
    if nobody and person is not None:
        raise BadInput("Give --person or --nobody, not both.")
    pressing = context.info_name == "press"
    if (
        not pressing
        or person is not None
        or nobody
        or artefact
        or glasses
        or sunlight
        or distance_mm is not None
    ):
        subject = {"person": None if nobody else person or 0, "artefact": artefact and artefact.value}
        facts = _call(
            "present", **subject, glasses=glasses, sunlight=float(sunlight), distance_mm=distance_mm
        )
    if pressing:
        report_decision(_call("press"), as_json)
    who = f"{f'A {artefact.value} of person' if artefact else 'Person'} {facts['person']}"
    report(f"{'Nobody' if nobody else who} is before the reader.", facts, as_json)


def _call(method: str, **arguments: Any) -> dict[str, Any]:
    if not client.is_running():
        raise BadInput("No service is running: start `iriscap run --sim`, with the same IRISCAP_HOME.")
    return client.call(method, **arguments)
