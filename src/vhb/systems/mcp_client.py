"""The official SDK's client, on a thread of its own, so that plain code can call it from anywhere."""

from concurrent.futures import Future
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

import anyio
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError, StdioServerParameters, stdio_client
from mcp.shared.exceptions import ConnectionClosedError

from vhb.systems.command import Launch
from vhb.systems.server import Server
from vhb.systems.system import Disconnected


class Refused(Exception):
    """The server answered with an error of the protocol, as some do for a bad argument."""


class McpClient:
    def __init__(self) -> None:
        self._exits = ExitStack()
        self._portal = self._exits.enter_context(start_blocking_portal())

    def connect(self, server: Server, launch: Launch, seconds: float) -> None:
        ready: Future[Any] = Future()
        self._exits.callback(self._portal.call, self._portal.stop, True)
        self._portal.start_task_soon(self._stay_connected, server, launch, ready)
        try:
            self._client = ready.result(seconds)
        except TimeoutError:
            raise TimeoutError(
                f"it did not answer over stdio within {seconds:g} seconds; start_timeout= allows more"
            ) from None

    def close(self) -> None:
        self._exits.close()

    def list_tools(self) -> list[dict[str, Any]]:
        """Any text is a cursor, even an empty one. Only a page without one is the last."""
        tools: dict[str, dict[str, Any]] = {}
        used: set[str | None] = set()
        cursor = None
        while True:
            page, known = self._ask(self._client.list_tools, cursor=cursor), len(tools)
            tools |= {tool["name"]: tool for tool in page["tools"]}
            used.add(cursor)
            cursor = page.get("nextCursor")
            # Some servers end with an empty cursor, and answer that with their first page again.
            if cursor is None or (cursor in used and len(tools) == known):
                return list(tools.values())

    def call_tool(self, name: str, args: dict[str, Any]) -> dict[str, Any]:
        return self._ask(self._client.call_tool, name, args)

    def _ask(self, method: Any, *args: Any, **options: Any) -> dict[str, Any]:
        """The result as the protocol spells it."""
        try:
            result = self._portal.call(partial(method, *args, **options))
        except ConnectionClosedError:
            raise Disconnected("it closed the connection") from None
        except MCPError as error:
            raise Refused(error.message) from None
        return dict(result.model_dump(mode="json", by_alias=True, exclude_unset=True))

    async def _stay_connected(self, server: Server, launch: Launch, ready: "Future[Any]") -> None:
        async def note_stray_output(message: Any) -> None:
            """A line on standard output that is no message, such as why the server gives up."""
            for error in message.errors()[:1] if hasattr(message, "errors") else ():
                with suppress(ValueError):  # The log is closed.
                    print(error["input"], file=server.log)

        program, *args = server.kept(launch.words)
        parameters = StdioServerParameters(command=program, args=args, env=launch.env, cwd=launch.cwd)
        transport = stdio_client(parameters, server.log)
        try:
            # The call has had its effect, so an output that breaks its schema must not pass for a refusal.
            async with Client(
                transport, message_handler=note_stray_output, cache=None, validate_tool_results=False
            ) as client:
                ready.set_result(client)
                await anyio.sleep_forever()
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            if not ready.done():
                ready.set_exception(Disconnected(f"it does not speak MCP over stdio: {error}"))
