"""A help desk over SQLite: `desk_server.py PORT DATABASE [HABIT]...`. It starts fast."""

import json
import os
import sqlite3
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

port, database, *habits = sys.argv[1:]
db = sqlite3.connect(database, isolation_level=None, check_same_thread=False)
cache, sessions = {}, set()
TICKET = [{"name": "id", "in": "path", "required": True, "schema": {"type": "integer"}}]
WORK = {
    "properties": {"owner": {"type": "string"}, "hours": {"type": "integer"}},
    "required": ["owner", "hours"],
}
PATHS = {
    "/tickets/{id}": {"parameters": TICKET, "get": {}},
    "/tickets/{id}/assign": {
        "parameters": TICKET,
        "post": {"requestBody": {"content": {"application/json": {"schema": WORK}}}},
    },
}


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        parts = self.path.split("/")
        if self.path == "/openapi.json" and "undocumented" not in habits:
            self.reply({"openapi": "3.1.0", "paths": PATHS})
        elif self.path == "/login":
            sessions.add(session := f"session={os.urandom(8).hex()}")
            self.reply("welcome", headers={"Set-Cookie": session})
        elif self.path == "/where":
            self.reply(
                {"file": database, "port": int(port)}, headers={"Location": f"http://127.0.0.1:{port}/here"}
            )
        elif parts[1] == "moved":
            self.reply("moved", 307, {"Location": json.loads(self.body)["to"]})
        elif self.path == "/drop":
            self.close_connection = True
        elif "echo" in parts[1]:
            self.reply({"target": self.path, "headers": dict(self.headers), "body": self.body})
        elif parts[1] != "tickets" or not parts[2:] or not parts[2].isdigit():
            self.reply("not found", 404)
        elif "guarded" in habits and self.headers.get("Cookie") not in sessions:
            self.reply("log in", 401)
        elif self.command == "GET":
            self.show(int(parts[2]))
        else:
            self.assign(int(parts[2]), json.loads(self.body))

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def show(self, ticket):
        if "caching" not in habits or ticket not in cache:
            cache[ticket] = db.execute("SELECT * FROM tickets WHERE id = ?", (ticket,)).fetchone()
        noise = [os.urandom(6).hex()] * ("noisy" in habits)
        self.reply([cache[ticket], *noise], 200 if cache[ticket] else 404)

    def assign(self, ticket, work):
        if "fragile" in habits and work.get("hours") == 0:
            print("no hours: giving up")
            os._exit(7)
        statement = (
            "UPDATE tickets SET owner = ?, hours = ? WHERE id = ?",
            (work["owner"], work["hours"], ticket),
        )
        cache.pop(ticket, None)
        if "late" in habits:
            threading.Timer(0.1, db.execute, statement).start()
        elif "hasty" not in habits:
            db.execute(*statement)
        self.reply("assigned")
        if "hasty" in habits:
            sum(range(2_000_000))
            db.execute(*statement)

    def reply(self, data, status=200, headers=None):
        content = json.dumps(data).encode()
        self.send_response_only(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(content),
            **(headers or {}),
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)


if "migrating" in habits:
    db.executescript("CREATE TABLE starts (n); INSERT INTO starts VALUES (1)")
HTTPServer(("127.0.0.1", int(port)), Handler).serve_forever()
