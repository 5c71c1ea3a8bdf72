"""Failures to messages and exit statuses. None of them ends with 0 or 1, which are answers."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import typer

from iriscap.cli.output import Status, warn
from iriscap.errors import BadInput, DeviceFault, Retry
from iriscap.service.wire import to_json

# Typer exports this class under no name of its own.
_UsageError: Any = typer.BadParameter.__base__


@contextmanager
def reporting_failures(as_json: bool) -> Iterator[None]:
    """Explain a failure on stderr, and under `--json` also as one object on stdout."""

    def fail(status: Status, message: str, **facts: object) -> NoReturn:
        warn(message)
        if as_json:
            typer.echo(to_json({"error": status.name.lower(), "message": message, **facts}))
        raise typer.Exit(status)

    try:
        yield
    except typer.Exit:
        raise
    except _UsageError as error:
        if not as_json:
            raise
        fail(Status.BAD_INPUT, error.format_message())
    except Retry as retry:
        measured = {"metric": retry.metric, "value": retry.value, "limit": retry.limit}
        message = " ".join([*getattr(retry, "__notes__", ()), str(retry)])
        fail(Status.NO_USABLE_EYE, message, reason=retry.reason.name.lower(), **measured)
    except BadInput as error:
        fail(Status.BAD_INPUT, str(error))
    except DeviceFault as error:
        fail(Status.DEVICE_FAULT, str(error), part=error.part, measured=error.measured, fix=error.fix)
    except (typer.Abort, KeyboardInterrupt) as interrupt:
        fail(Status.INTERRUPTED, " ".join(["Interrupted.", *getattr(interrupt, "__notes__", ())]))
    except BrokenPipeError:
        # Python flushes stdout once more as it exits, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise typer.Exit(Status.BROKEN_PIPE) from None
    except Exception as error:
        if isinstance(error, OSError) and error.filename:
            fail(Status.BAD_INPUT, f"{error.filename}: {error.strerror}")
        sys.__excepthook__(type(error), error, error.__traceback__)
        fail(Status.INTERNAL_ERROR, f"Internal error, please report it: {error!r}")
