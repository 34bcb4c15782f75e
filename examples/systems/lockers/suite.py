import sqlite3
import sys
from contextlib import closing

import vhb

SEED = """CREATE TABLE lockers (id TEXT PRIMARY KEY, holder TEXT);
INSERT INTO lockers VALUES ('L1', 'Noor'), ('L2', NULL), ('L3', NULL);"""


def holders(evidence):
    with closing(sqlite3.connect(evidence.store)) as db:
        return dict(db.execute("SELECT id, holder FROM lockers"))


server = vhb.McpEnvironment([sys.executable, "server.py", "{store}"], vhb.Sqlite(SEED))
assign = vhb.Action("assign", {"locker": "L2", "holder": "Emeka"})
task = vhb.Task("assign", 'Give locker L2 to "Emeka".', reference=[assign])
verifiers = {
    "taken": lambda evidence: holders(evidence)["L2"] is not None,
    "sound": lambda evidence: holders(evidence) == {"L1": "Noor", "L2": "Emeka", "L3": None},
}
suite = vhb.Suite("lockers", server, [task], verifiers)
