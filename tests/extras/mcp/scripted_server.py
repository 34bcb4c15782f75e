"""An MCP server that lists the pages in `PAGES` by their cursors, and gives a call's arguments as its result."""

import json
import os
import sys

PAGES = json.loads(os.environ["PAGES"])
HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {"tools": {}},
    "serverInfo": {"name": "s", "version": "1"},
}

for request in map(json.loads, sys.stdin):
    given = request.get("params") or {}
    if request["method"] == "initialize":
        answer = {"result": HELLO}
    elif request["method"] == "tools/list":
        names, cursor = PAGES[given.get("cursor", "start")]
        page = {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in names]}
        answer = {"result": page if cursor is None else page | {"nextCursor": cursor}}
    elif request["method"] == "tools/call":
        answer = {"result": given["arguments"]}
    else:
        answer = {"error": {"code": -32601, "message": "unknown"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | answer), flush=True)
