import json
from pathlib import Path

totals = json.loads(Path("/app/totals.json").read_text())
assert totals["orders"] == 4
assert sorted(totals["customers"]) == ["ada", "bo", "cy"]
