"""An MCP server that hands out lockers. It knows nothing of vhb."""

import sqlite3
import sys

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

db = sqlite3.connect(sys.argv[1], isolation_level=None, check_same_thread=False)
server = MCPServer("lockers")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def list_lockers() -> dict[str, str | None]:
    """Show each locker, and who holds it."""
    return dict(db.execute("SELECT id, holder FROM lockers"))


@server.tool()
def assign(locker: str, holder: str) -> str:
    """Give a locker to a person."""
    if not db.execute("UPDATE lockers SET holder = ? WHERE id = ?", (holder, locker)).rowcount:
        raise ToolError(f"there is no locker {locker}")
    return "assigned"


server.run()
