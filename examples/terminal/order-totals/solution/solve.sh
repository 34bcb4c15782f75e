#!/bin/bash
python3 - <<'PYTHON'
import collections, csv, json

rows = list(csv.DictReader(open("orders.csv")))
sums = collections.Counter()
for row in rows:
    sums[row["customer"]] += int(row["amount"])
json.dump({"customers": sums, "orders": len(rows)}, open("totals.json", "w"))
PYTHON
