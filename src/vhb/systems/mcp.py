"""An environment for any MCP server that speaks stdio and keeps its state in a store."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vhb.core.data import plain
from vhb.core.environment import CannotStart, Tool
from vhb.core.errors import import_extra
from vhb.core.steps import Action, Observation
from vhb.systems.command import Word
from vhb.systems.confinement import Confinement
from vhb.systems.masks import STORE, with_texts
from vhb.systems.server import Server
from vhb.systems.stores.folder import Folder
from vhb.systems.stores.store import Store
from vhb.systems.system import System

if TYPE_CHECKING:
    from vhb.systems.mcp_client import McpClient


class McpEnvironment(System):
    """Starts `command`, and calls its tools. A result with `isError` is a refused call.

    `{store}` is replaced in `command` and in `env`, which adds to the inherited environment.
    A call with a path that leads out of the store is refused, and never sent. `paths` names the arguments
    that are paths, if their names and values do not tell.
    `restart` gives each run a new server, and `settle` is the seconds to wait for its writes after each answer.
    """

    def __init__(
        self,
        command: Sequence[Word],
        store: Store,
        *,
        env: Mapping[str, Word] | None = None,
        paths: Iterable[str] | None = None,
        cwd: Word | None = None,
        restart: bool = False,
        settle: float = 0,
        start_timeout: float = 30,
    ) -> None:
        super().__init__(
            command, store, env, cwd, restart=restart, settle=settle, start_timeout=start_timeout
        )
        # Importing the SDK takes a second, which must count towards the import's time limit and not a call's.
        import_extra("mcp.client.client", "mcp")
        self._paths = None if paths is None else {paths} if isinstance(paths, str) else set(paths)
        self._client: McpClient | None = None
        self._works_in_the_store = isinstance(store, Folder) and cwd is None
        self._listed: list[dict[str, Any]] = []

    def step(self, action: Action) -> Observation:
        args = self._with_store(plain(action.args))
        # The SDK would lose its connection over a text that is no Unicode.
        json.dumps([action.tool, args], ensure_ascii=False).encode()
        if (path := self._confinement.escaping(args)) is not None:
            return Observation(
                self._masks.in_output(f"Not sent: the path {path} leads out of the store."), ok=False
            )
        output, ok = self._call(lambda: self._send(action.tool, args))
        return Observation(with_texts(output, self._masks.in_output), ok)

    def reading_tools(self) -> Sequence[Tool]:
        return [_tool(tool) for tool in self._listed if (tool.get("annotations") or {}).get("readOnlyHint")]

    def _tools(self) -> Sequence[Tool]:
        return [_tool(tool) for tool in self._listed]

    def _send(self, tool: str, args: dict[str, Any]) -> tuple[Any, bool]:
        from vhb.systems.mcp_client import Refused

        try:
            result = self._connected().call_tool(tool, args)
        except Refused as refusal:
            return str(refusal), False
        return _output(result), not result.get("isError")

    def _connect(self, server: Server) -> None:
        from vhb.systems.mcp_client import McpClient

        # The server works in a private folder, so a relative path stays there however the server reads it.
        holds_files = isinstance(self._store, Folder)
        folder = Path(self.store_address) if holds_files else self._scratch / "work"
        folder.mkdir(exist_ok=True)
        launch = self._command.launch({STORE: self.store_address}, folder)
        self._confinement = Confinement(folder, self._paths, holds_files=holds_files, cwd=launch.cwd)
        self._client = McpClient()
        self._client.connect(server, launch, self._start_timeout)

    def _disconnect(self) -> None:
        if self._client:
            self._client.close()
            self._client = None

    def _introduce(self) -> None:
        from vhb.systems.mcp_client import Refused

        try:
            self._listed = with_texts(self._connected().list_tools(), self._masks.in_output)
        except Refused as refusal:
            raise CannotStart(f"the server does not list its tools: {refusal}") from None
        if not self._listed:
            raise CannotStart("the server lists no tools")

    def _connected(self) -> "McpClient":
        if not self._client:
            raise CannotStart("the server is not running")
        return self._client


def _tool(listed: dict[str, Any]) -> Tool:
    return Tool(listed["name"], listed["inputSchema"], listed.get("description") or "")


def _output(result: dict[str, Any]) -> Any:
    """Data where the server gives data, so that links and declarations can name its parts. Else the text."""
    blocks, data = result.get("content", []), result.get("structuredContent")
    if data is None and any(block["type"] != "text" for block in blocks):
        return blocks
    text = "\n".join(block["text"] for block in blocks if block["type"] == "text")
    if result.get("isError") and text:
        return text
    if isinstance(data, dict) and len(data) == 1:
        # The protocol has wanted an object, so SDKs wrap any other value in one.
        [(key, value)] = data.items()
        return value if key == "result" or value == text else data
    if data is None and text.startswith(("{", "[")):
        with suppress(ValueError):
            return [json.loads(block["text"]) for block in blocks] if blocks[1:] else json.loads(text)
    return text if data is None else data
