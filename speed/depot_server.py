"""A depot's API over PostgreSQL. It is as light as a server gets, so that what is timed is vhb."""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

import psycopg

_SQL = {
    "GET": "SELECT to_json(p) FROM parcels p WHERE id = %(id)s",
    "POST": """WITH sent AS (UPDATE parcels SET status = 'sent' WHERE id = %(id)s RETURNING id)
               INSERT INTO shipments (parcel_id, carrier) SELECT id, %(carrier)s FROM sent RETURNING id""",
    "DELETE": "DELETE FROM parcels WHERE id = %(id)s RETURNING id",
}


class Handler(BaseHTTPRequestHandler):
    def answer(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        try:
            found = db.execute(_SQL[self.command], {**body, "id": int(self.path.split("/")[2])}).fetchone()
        except (psycopg.Error, LookupError, ValueError):
            found = None
        self.send_response_only(200 if found else 404)
        self.end_headers()
        self.wfile.write(json.dumps(found).encode())

    do_GET = do_POST = do_DELETE = answer


if __name__ == "__main__":
    db = psycopg.connect(sys.argv[2], autocommit=True)
    HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
