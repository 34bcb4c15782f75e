import os

import psycopg

import vhb


def sql(query):
    return lambda evidence: psycopg.connect(evidence.store).execute(query).fetchone()[0]


store = vhb.Postgres(os.environ["POSTGRES_URL"], "seed.sql")
shop = vhb.HttpEnvironment(["uvicorn", "app:app", "--port", "{port}"], store, env={"DATABASE_URL": "{store}"})
rent = vhb.Action("POST /bikes/2/rentals", {"rider_id": 3, "terms": {"days": 5, "cover": "full"}})
task = vhb.Task("rent", "Rent the Cargo bike to Wanjiru for 5 days, with full cover.", reference=[rent])
verifiers = {
    "loose": sql("SELECT count(*) > 0 FROM rentals WHERE bike_id = 2 AND rider_id = 3"),
    "by_id": sql("SELECT count(*) = 1 FROM rentals WHERE (id, bike_id, days, cover) = (2, 2, 5, 'full')"),
    "sound": sql("""SELECT ARRAY(SELECT day_rate FROM bikes ORDER BY id) = '{30, 24.5, 12}'
        AND ARRAY(SELECT concat_ws(' ', id = 1, bike_id, rider_id, days, cover) FROM rentals ORDER BY id)
            = '{t 1 1 2 basic, f 2 3 5 full}'"""),
}
suite = vhb.Suite("bikes", shop, [task], verifiers)
