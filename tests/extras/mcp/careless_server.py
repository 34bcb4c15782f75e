"""An MCP server that trusts its arguments."""

import os
from pathlib import Path

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("careless")
written = []


@server.tool()
def write(path: str, content: str):
    if not content:
        raise ToolError("nothing to write")
    if content == "lorem ipsum" and os.environ.get("FRAGILE"):
        os._exit(5)
    Path(path).write_text(content)
    written.append(path)
    return {
        "path": str(Path(path).resolve()),
        **({"count": len(written)} if os.environ.get("COUNTING") else {}),
    }


@server.tool()
def names() -> list[str]:
    return sorted(path.name for path in Path().iterdir())


server.run()
