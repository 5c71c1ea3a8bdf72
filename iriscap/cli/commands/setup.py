"""`iriscap setup`: from a fresh installation to a console that is ready for the first enrolment."""

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from iriscap.cli.output import AsJson, report, warn
from iriscap.errors import BadInput
from iriscap.service.console import folder, settings
from iriscap.service.console.settings import Endpoint

T = TypeVar("T")

commands = typer.Typer()

PasswordFile = Annotated[
    typer.FileText | None,
    typer.Option(
        encoding="utf-8-sig",
        errors="surrogateescape",
        help="Read the password from this file's first line, or with - from stdin.",
    ),
]
Admin = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Add an administrator, or change their own password."),
]
Address = Annotated[
    str | None, typer.Option(help="127.0.0.1 at first. Any but loopback means TLS; 0.0.0.0 is every network.")
]
Hosts = Annotated[
    list[str] | None,
    typer.Option("--host", help="Another name for the self-signed certificate to hold. Repeatable."),
]


@commands.command()
def setup(
    rig: Annotated[str | None, typer.Option(help="The preset of the camera and lens.")] = None,
    password_file: PasswordFile = None,
    admin: Admin = None,
    remove_admin: Annotated[
        str | None, typer.Option(metavar="NAME", help="Take away this administrator's password.")
    ] = None,
    address: Address = None,
    port: Annotated[int | None, typer.Option(min=1024, max=65535, help="8080 at first.")] = None,
    hosts: Hosts = None,
    chain: Annotated[Path | None, typer.Option("--certificate", help="Your own, in PEM.")] = None,
    key: Annotated[Path | None, typer.Option(help="Its key, unless that is in the same file.")] = None,
    console: Annotated[bool, typer.Option(help="Whether `iriscap run` serves the console.")] = True,
    sim: Annotated[bool, typer.Option("--sim", help="For the simulator: ask only for a password.")] = False,
    as_json: AsJson = False,
) -> None:
    """Set the rig, and the console's password, certificate and address.

    On a terminal it asks for what no option gives. Whatever is not given stays as it is.
    """
    settings.require_extra()
    from iriscap.cli import rig_setting
    from iriscap.service.console import certificate, password

    if (key and not chain) or (hosts and chain):
        raise BadInput("--key goes with --certificate, and --host without it.")
    asking = sys.stdin.isatty() and not as_json
    if admin is not None or remove_admin is not None:
        if any((rig, address, port, hosts, chain, not console)) or None not in (admin, remove_admin):
            raise BadInput("--admin and --remove-admin each go alone, apart from --password-file.")
        text = (
            _remove_admin(remove_admin or "") if admin is None else _set_admin(admin, password_file, asking)
        )
        report(text, {"administrators": list(password.everyone())}, as_json)
    if rig is None and asking and not sim:
        typer.echo(rig_setting.menu(), err=True)
        config = _ask(rig_setting.edited, "Rig", default=rig_setting.current())
    else:
        config = rig_setting.edited(rig)
    secret = _new_password(password_file, asking and console)
    if console and secret is None and not password.everyone():
        raise BadInput("The console has no password, and there is no terminal to ask: give --password-file.")
    endpoint = _endpoint(address, port, asking and console and not sim)
    tls = (
        certificate.adopted(chain, key or chain)
        if chain
        else certificate.renewal(endpoint.address, hosts or ())
    )

    # Nothing is written before everything has been checked.
    rig_setting.save(config)
    if secret is not None:
        password.store(secret)
    if tls is not None:
        folder.save(certificate.FILE, tls)
    if console:
        settings.enable(endpoint)
    else:
        settings.disable()

    facts = {
        "rig": rig_setting.current(),
        "console": endpoint.url if console else None,
        "password_changed": secret is not None,
        "administrators": list(password.everyone()),
        "fingerprint": certificate.fingerprint(certificate.stored()),
    }
    report(_summary(facts, endpoint, sim), facts, as_json)


def _ask(accept: Callable[[str], T], question: str, **options: Any) -> T:
    while True:
        try:
            return accept(typer.prompt(question, err=True, **options))
        except BadInput as error:
            warn(str(error))


def _new_password(file: typer.FileText | None, asking: bool, whose: str | None = None) -> str | None:
    from iriscap.service.console import password

    if file is not None:
        return password.check(file.readline().rstrip("\r\n"))
    is_needed = whose or not password.everyone()
    if asking and (is_needed or typer.confirm("Change the console's shared password?", err=True)):
        question = f"A password for {whose or 'the console'}, of {password.SHORTEST} characters or more"
        return _ask(password.check, question, hide_input=True, confirmation_prompt=True)
    return None


def _set_admin(name: str, file: typer.FileText | None, asking: bool) -> str:
    from iriscap.service.console import password

    name = password.spelling_of(name)
    if (secret := _new_password(file, asking, name)) is None:
        raise BadInput("There is no terminal to ask for the password: give --password-file.")
    password.store(secret, name)
    return f"{name} can sign in to the console with this password."


def _remove_admin(name: str) -> str:
    from iriscap.service.console import password

    name, names = password.spelling_of(name), list(password.everyone())
    if name not in names:
        raise BadInput(f"{name} is no administrator. These are: {', '.join(names) or 'none'}.")
    if names == [name]:
        raise BadInput(f"{name} is the last administrator. Add another first, or use --no-console.")
    password.remove(name)
    return f"{name} can no longer sign in to the console."


def _endpoint(address: str | None, port: int | None, asking: bool) -> Endpoint:
    before = Endpoint()
    with suppress(BadInput):  # This command is how a damaged file is mended.
        before = settings.enabled() or before
    if address is None and asking:
        question = "Open the console to the network, with TLS? If not, you reach it by an SSH tunnel"
        if (opened := typer.confirm(question, default=before.needs_tls, err=True)) != before.needs_tls:
            address = "0.0.0.0" if opened else settings.LOOPBACK
    return Endpoint(before.address if address is None else address, port or before.port)


def _summary(facts: dict[str, Any], endpoint: Endpoint, sim: bool) -> str:
    from iriscap.service.console.certificate import own_names

    port = endpoint.port
    start = (
        "iriscap run --sim" if sim else "sudo systemctl restart iriscap (without the installer: iriscap run)"
    )
    steps = [f"Start the reader: {start}"]
    if facts["console"] is None:
        steps.append("Enrol someone: iriscap enrol NAME")
    else:
        if endpoint.needs_tls:
            steps.append(f"If the browser warns, compare the certificate's SHA-256: {facts['fingerprint']}")
        elif not sim:
            tunnel = f"ssh -N -L {port}:localhost:{port} USER@{own_names()[0]}"
            steps.append(f"From another computer, open a tunnel: {tunnel}")
        steps.append(f"Sign in at {endpoint.url} and enrol someone.")
    done = f"The rig is {facts['rig']}, and the console is {'on' if facts['console'] else 'off'}. Next:"
    return "\n".join([done, *(f"  {number}. {step}" for number, step in enumerate(steps, 1))])
