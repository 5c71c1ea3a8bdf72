"""`iriscap enrol`, `verify` and `identify`: from the reader, from files or from any camera."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from iriscap.cli.context import Simulated, ask, deciding_register, is_served, open_register, tell_site
from iriscap.cli.details import Consent, Hours, MemberNumber, Note, ValidFrom, ValidUntil, given
from iriscap.cli.methods import MethodName, MethodOptions, by_name
from iriscap.cli.output import AsJson, Status, report, report_decision, warn, where
from iriscap.cli.watching import watching
from iriscap.errors import BadInput
from iriscap.service import client

commands = typer.Typer()

Files = Annotated[
    list[Path] | None,
    typer.Option(
        "--from", metavar="FILE...", help="Images, iris records or a video, in place of the reader."
    ),
]
Camera = Annotated[
    int | None, typer.Option("--camera", metavar="N", help="Watch this USB camera, in place of the reader.")
]
Left = Annotated[
    list[Path] | None, typer.Option("--left", metavar="FILE...", help="Images of the person's left eye.")
]
Right = Annotated[
    list[Path] | None, typer.Option("--right", metavar="FILE...", help="Images of the person's right eye.")
]
Groups = Annotated[
    list[str] | None,
    typer.Option("--group", help="Admit them only at this group of a site's doors. Repeatable."),
]
Ears = Annotated[
    list[Path] | None,
    typer.Option("--ear", metavar="FILE", help="An ear's photograph, scan or sound. Repeatable."),
]
Faces = Annotated[
    list[Path] | None, typer.Option("--face", metavar="FILE", help="A face, from the front. Repeatable.")
]


class ManyFiles(TyperCommand):
    """Lets several files follow one --from, --left or --right, as a shell's glob gives them."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words: list[str] = []
        option = ""
        for word in args:
            if word.startswith("-"):
                option = word.partition("=")[0]
            elif option in ("--from", "--left", "--right") and words[-1] != option:
                words.append(option)
            words.append(word)
        return super().parse_args(ctx, words)


@commands.command("enroll", cls=ManyFiles, hidden=True)
@commands.command(cls=ManyFiles)
def enrol(
    name: str,
    files: Files = None,
    camera: Camera = None,
    left: Left = None,
    right: Right = None,
    ears: Ears = None,
    faces: Faces = None,
    method: MethodName = None,
    options: MethodOptions = None,
    groups: Groups = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Take new samples. The old ones stay until these are good.")
    ] = False,
    add: Annotated[bool, typer.Option("--add", help="Add the other eye of someone who has one.")] = False,
    consent: Consent = None,
    valid_from: ValidFrom = None,
    valid_until: ValidUntil = None,
    hours: Hours = None,
    member_number: MemberNumber = None,
    note: Note = None,
    sim: Simulated = False,
    as_json: AsJson = False,
) -> None:
    """Store a person's irises under a name. For files of both eyes, use --left and --right."""
    from_files = files or left or right or camera is not None
    second = _second_traits(ears, faces, method, options)
    if (ears or faces) and not from_files:
        raise BadInput("An ear or a face is enrolled from files, along with the eyes: add --from.")
    details = given(valid_from=valid_from, valid_until=valid_until, hours=hours)
    details |= given(member_number=member_number, note=note, consent=consent)
    with _saying_what_an_interrupt_left(name, sim, not from_files, is_new=not (replace or add)):
        if from_files:
            from iriscap.site.groups import warning_about

            with deciding_register(sim, create=True) as register, watching(files, camera) as sources:
                enrolled = register.enrol(
                    name,
                    sources,
                    left=left or (),
                    right=right or (),
                    groups=groups or (),
                    **second,
                    replace=replace,
                    add=add,
                    **details,
                )
                facts: dict[str, Any] = enrolled.as_dict() | {"sources": list(map(asdict, enrolled.sources))}
                if warning := warning_about(register.store, groups or ()):
                    facts["warning"] = warning
                tell_site(register, name)
        else:
            facts = ask(
                "enrol",
                sim,
                _Coach(),
                name=name,
                groups=groups or (),
                replace=replace,
                add=add,
                details=details,
            )
    if "warning" in facts:
        warn(facts["warning"])
    eyes = "one eye" if facts["eyes"] == 1 else "two eyes" if from_files else "both eyes"
    samples = f"{facts['samples']} sample{'s' if facts['samples'] > 1 else ''}"
    done = "Replaced the samples of" if replace else "Added an eye to" if add else "Enrolled"
    lines = [f"{done} {facts['name']}: {eyes}, {samples}.{where(facts)}"]
    if len(facts.get("sources", ())) == 2:
        lines += _which_is_which(facts["sources"])
    lines += [
        f"{trait} images stored: {len(each)}." for trait, each in (("Ear", ears), ("Face", faces)) if each
    ]
    report("\n".join(lines + [f"Left out {reason}" for reason in facts["skipped"]]), facts, as_json)


@commands.command(cls=ManyFiles)
def verify(
    name: str,
    files: Files = None,
    camera: Camera = None,
    ears: Ears = None,
    faces: Faces = None,
    method: MethodName = None,
    options: MethodOptions = None,
    false_match_rate: Annotated[float, typer.Option(help="For --ear and --face.")] = 0.01,
    sim: Simulated = False,
    as_json: AsJson = False,
) -> None:
    """Check that an eye is this person's. With only --ear or --face, compare those and admit nobody."""
    second = _second_traits(ears, faces, method, options)
    second["false_match_rate"] = false_match_rate
    if files or camera is not None:
        with deciding_register(sim) as register, watching(files, camera) as sources:
            decision = register.verify(name, sources, **second)
        report_decision(decision.as_dict(), as_json)
    if ears or faces:
        with open_register(sim, must_exist=True) as register:
            likeness = register.likeness(name, **second)
        verdict = likeness.reason or f"Like {likeness.name}, at a false-match rate of {false_match_rate:g}."
        status = Status.DONE if likeness else Status.NO_MATCH
        report(f"{verdict} No iris was checked, so nobody is admitted.", likeness.as_dict(), as_json, status)
    report_decision(ask("verify", sim, name=name), as_json)


@commands.command(cls=ManyFiles)
def identify(
    files: Files = None, camera: Camera = None, sim: Simulated = False, as_json: AsJson = False
) -> None:
    """Find whose eye this is, among everyone enrolled."""
    if files or camera is not None:
        with deciding_register(sim) as register, watching(files, camera) as sources:
            decision = register.identify(sources)
        report_decision(decision.as_dict(), as_json)
    report_decision(ask("identify", sim), as_json)


def _second_traits(
    ears: list[Path] | None, faces: list[Path] | None, method: str | None, options: list[str] | None
) -> dict[str, Any]:
    if (method or options) and not (ears or faces):
        raise BadInput("--method and --option go with --ear or --face.")
    return {"ear": ears or None, "face": faces or None, "method": method, "options": by_name(options)}


@contextmanager
def _saying_what_an_interrupt_left(
    name: str, simulated: bool, at_reader: bool, is_new: bool
) -> Iterator[None]:
    began = datetime.now(UTC)
    try:
        yield
    except KeyboardInterrupt as interrupt:
        if at_reader and is_served(simulated):
            enrolled = client.call("cancel", name=name)["enrolled"]
        else:
            with open_register(simulated, create=False) as register:
                enrolled = register.log(name=name, since=began, event="enrol", outcome="done")
        undone = "Nobody was enrolled." if is_new else "Their samples are as they were."
        interrupt.__notes__ = [f"It was too late to cancel: {name} is enrolled." if enrolled else undone]
        raise


def _which_is_which(eyes: list[dict[str, Any]]) -> list[str]:
    return [
        f"  {(eye['side'] or ordinal).capitalize()} eye: {', '.join(eye['labels'])}"
        for ordinal, eye in zip(("first", "second"), eyes, strict=True)
    ]


class _Coach:
    """Tells of each sample, and of each hint once, on stderr."""

    def __init__(self) -> None:
        self._reason = None

    def __call__(self, progress: dict[str, Any]) -> None:
        hint = progress["hint"]
        if hint is None:
            quality = " and ".join(f"{sample['quality']:.0f}" for sample in progress["samples"])
            typer.echo(f"Sample {progress['taken']} of {progress['needed']}, quality {quality}.", err=True)
        elif hint["reason"] != self._reason:
            typer.echo(hint["message"], err=True)
        self._reason = hint and hint["reason"]
