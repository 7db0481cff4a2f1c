"""Work that may take long. It can show its progress, and it stops when its caller hangs up.

Nothing about it is stored, so it needs no job to be polled and works alike on every replica.
"""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from stackledger import stacking
from stackledger.errors import StackledgerError
from stackledger.schemas.common import PROGRESS_LINES
from stackledger.server.http.problems import problem_response

SECONDS_BETWEEN_LINES = 0.5
SHOWS_PROGRESS: dict[int | str, Any] = {
    202: {
        "description": f"With `Accept: {PROGRESS_LINES}`, if it takes long: lines with `progress`, "
        "then one with the `status` and `body` of the answer. Closing the connection cancels it",
        "content": {PROGRESS_LINES: {"schema": {"type": "string"}}},
    }
}


async def answer_when_done(request: Request, answer: Callable[[], Response]) -> Response:
    work = _Work(request, answer)
    if PROGRESS_LINES not in request.headers.get("accept", ""):
        return await work.follow()
    if (await asyncio.wait([work.task], timeout=SECONDS_BETWEEN_LINES))[0]:
        return work.task.result()
    return _ProgressLines(work)


class _Work:
    def __init__(self, request: Request, answer: Callable[[], Response]) -> None:
        self._request, self._share, self._abandoned = request, 0.0, threading.Event()
        self.task = asyncio.ensure_future(run_in_threadpool(self._run, answer))

    async def follow(self, show: Callable[[float], Awaitable[None]] | None = None) -> Response:
        try:
            while not (await asyncio.wait([self.task], timeout=SECONDS_BETWEEN_LINES))[0]:
                if await self._request.is_disconnected():
                    raise ClientDisconnect
                if show:
                    await show(self._share)
        except BaseException:
            self._abandoned.set()
            await asyncio.gather(self.task, return_exceptions=True)
            raise
        return self.task.result()

    def _run(self, answer: Callable[[], Response]) -> Response:
        with stacking.watching(self._note):
            return answer()

    def _note(self, share: float) -> None:
        if self._abandoned.is_set():
            raise ClientDisconnect
        self._share = share


class _ProgressLines(Response):
    def __init__(self, work: _Work) -> None:
        self._work = work
        super().__init__()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def write(line: bytes, more: bool = True) -> None:
            await send({"type": "http.response.body", "body": line + b"\n", "more_body": more})

        # The second header keeps nginx from holding the lines back.
        headers = [(b"content-type", PROGRESS_LINES.encode()), (b"x-accel-buffering", b"no")]
        await send({"type": "http.response.start", "status": 202, "headers": headers})
        try:
            answer = await self._work.follow(lambda share: write(b'{"progress":%.3f}' % share))
        except StackledgerError as error:
            answer = problem_response(error)
        await write(
            b'{"status":%d,"body":%b}' % (answer.status_code, bytes(answer.body)), more=False
        )
