"""The one stream that every page follows. It never falls silent, so silence means that the reader has."""

from collections.abc import AsyncIterator, Callable

import anyio

from iriscap.service.api import Api
from iriscap.service.console.transfers import Transfers
from iriscap.service.wire import line

LOOK_EVERY_S = 0.25
LONGEST_SILENCE_S = 1.0


async def state_lines(api: Api, transfers: Transfers, goes_on: Callable[[], bool]) -> AsyncIterator[bytes]:
    """A line of progress at each change, and at least one a second. The register is read for each."""
    last, due_s = None, 0.0
    while goes_on():
        answer = await anyio.to_thread.run_sync(api.answer, "status", {})
        if "failure" in answer:
            yield line(answer)
            return
        state = answer["result"] | {"transfer": transfers.share_done}
        if state != last or anyio.current_time() >= due_s:
            last, due_s = state, anyio.current_time() + LONGEST_SILENCE_S
            yield line({"progress": state})
        await anyio.sleep(LOOK_EVERY_S)
