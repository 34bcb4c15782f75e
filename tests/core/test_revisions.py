import random

from vhb import diff
from vhb.core.revisions import touched_keys
from vhb.environments.rows import Edit, Table


def test_a_diff_of_edited_tables_is_that_of_plain_copies_and_reads_only_what_was_touched():
    chance = random.Random(0)
    tables = [Table({str(n): {"n": n} for n in range(300)}, None)]
    for number in range(25):
        old = chance.choice(tables)
        gone, changed = chance.sample([key for key in old.rows if int(key) % 40 < 2], 2)
        new = chance.choice([key for key in map(str, range(0, 1000, 40)) if key not in old.rows])
        tables.append(old.edited(Edit({gone}, {changed: {"n": -number}}, [(len(old.rows) - 1, new, {})]), {}))
    for one, other in (chance.sample(tables, 2) for _ in range(100)):
        assert diff(one.rows, other.rows) == diff(dict(one.rows), dict(other.rows))
        assert len(touched_keys(one.rows, other.rows)) < 50
