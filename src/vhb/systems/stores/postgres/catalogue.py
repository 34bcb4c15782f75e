"""What a database consists of. Every name that these queries return as SQL is quoted by the server."""

from typing import NamedTuple

from vhb.systems.stores.postgres.databases import Connection

OWN_SCHEMA = "_vhb"
# Objects that come with PostgreSQL have lower ids.
_FIRST_USER_OID = 16384
_USERS_RELATIONS = f"""
    SELECT c.oid, c.relkind, format('%I.%I', n.nspname, c.relname) AS in_sql,
           CASE n.nspname WHEN 'public' THEN '' ELSE n.nspname || '.' END || c.relname AS name
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.oid >= {_FIRST_USER_OID} AND c.relpersistence <> 't' AND n.nspname <> '{OWN_SCHEMA}'
      AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
"""
_OTHER_CATALOGUES = ("attrdef", "constraint", "enum", "policy", "proc", "rewrite", "trigger")
SCHEMA_MARK = f"""
    WITH lasting AS (SELECT oid, xmin FROM pg_class WHERE oid >= {_FIRST_USER_OID} AND relpersistence <> 't')
    SELECT count(*) || ' ' || sum(xmin::text::bigint) FROM (
        SELECT xmin FROM lasting
        UNION ALL SELECT xmin FROM pg_attribute
            WHERE attrelid >= {_FIRST_USER_OID} AND attnum > 0 AND attrelid IN (SELECT oid FROM lasting)
        UNION ALL SELECT xmin FROM pg_namespace WHERE nspname !~ '^pg_'
        UNION ALL SELECT xmin FROM pg_largeobject_metadata
        {" ".join(f"UNION ALL SELECT xmin FROM pg_{name} WHERE oid >= {_FIRST_USER_OID}" for name in _OTHER_CATALOGUES)}
    ) AS described
"""
"""Changes with any write that no trigger sees: to the schema, a TRUNCATE, a refreshed view or a new large object."""


class Layout(NamedTuple):
    oid: int
    name: str
    in_sql: str
    columns: list[str]
    """Without the virtual ones, which have no value in a trigger."""
    columns_in_sql: list[str]
    """Those that an INSERT may give, so without any generated one."""
    key: list[str]
    key_in_sql: list[str]
    hides_rows: bool
    """Whether row-level security applies to vhb's role, although that owns the table."""


def read_layouts(connection: Connection) -> list[Layout]:
    """A partition is a table of its own."""
    columns = (
        "ARRAY(SELECT {} FROM pg_attribute WHERE attrelid = r.oid AND attnum > 0"
        " AND NOT attisdropped AND {} ORDER BY attnum)"
    )
    key = (
        "ARRAY(SELECT {} FROM pg_constraint, unnest(conkey) WITH ORDINALITY AS part(number, place), pg_attribute"
        " WHERE conrelid = r.oid AND contype = 'p' AND attrelid = r.oid AND attnum = number ORDER BY place)"
    )
    lists = (
        columns.format("attname::text", "attgenerated <> 'v'"),
        columns.format("quote_ident(attname)", "attgenerated = ''"),
        key.format("attname::text"),
        key.format("quote_ident(attname)"),
    )
    found = connection.execute(
        f"SELECT oid, name, in_sql, {', '.join(lists)}, row_security_active(oid)"
        f" FROM ({_USERS_RELATIONS}) r WHERE relkind = 'r'"
    )
    return sorted((Layout(*row) for row in found), key=lambda layout: layout.name)


def read_sequences(connection: Connection) -> list[str]:
    query = f"SELECT in_sql FROM ({_USERS_RELATIONS}) r WHERE relkind = 'S'"
    return sorted(name for (name,) in connection.execute(query))


def read_switches(connection: Connection, *, as_replica: bool) -> tuple[list[str], list[str]]:
    """Statements that turn off, and on again, whatever would react to rows being put back, or refuse them.

    A superuser's session can act as a replica, to which only the triggers and rules marked for that apply.
    Any other role must turn each one off, and can be rid of a foreign key only by dropping it.
    """
    states = "('A', 'R')" if as_replica else "('A', 'O')"
    reactions = connection.execute(f"""
        SELECT format('ALTER TABLE %s DISABLE %s %I', in_sql, kind, reaction),
               format('ALTER TABLE %s ENABLE %s %s %I', in_sql,
                      CASE state WHEN 'A' THEN 'ALWAYS' WHEN 'R' THEN 'REPLICA' END, kind, reaction)
        FROM ({_USERS_RELATIONS}) r JOIN (
            SELECT tgrelid, 'TRIGGER', tgname, tgenabled FROM pg_trigger
                WHERE NOT tgisinternal AND tgname <> '{OWN_SCHEMA}'
            UNION ALL SELECT ev_class, 'RULE', rulename, ev_enabled FROM pg_rewrite
        ) AS found(relation, kind, reaction, state) ON relation = r.oid
        WHERE relkind = 'r' AND state IN {states}
    """).fetchall()
    if not as_replica:
        reactions += connection.execute(f"""
            SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', in_sql, conname),
                   format('ALTER TABLE %s ADD CONSTRAINT %I %s %s', in_sql, conname, pg_get_constraintdef(c.oid),
                          CASE WHEN convalidated AND relkind = 'r' THEN 'NOT VALID' END)
            FROM ({_USERS_RELATIONS}) r JOIN pg_constraint c ON conrelid = r.oid
            WHERE contype = 'f' AND conparentid = 0 ORDER BY c.oid
        """).fetchall()
    # A row need not pass a check that came after it, or whose function looks at other rows.
    reactions += connection.execute(f"""
        SELECT format('ALTER %s DROP CONSTRAINT %I', holder, conname),
               format('ALTER %s ADD CONSTRAINT %I %s %s', holder, conname, pg_get_constraintdef(c.oid),
                      CASE WHEN convalidated THEN 'NOT VALID' END)
        FROM pg_constraint c, LATERAL (
            SELECT 'TABLE ' || in_sql FROM ({_USERS_RELATIONS}) r WHERE r.oid = conrelid
            UNION ALL SELECT 'DOMAIN ' || contypid::regtype WHERE contypid >= {_FIRST_USER_OID} AND NOT convalidated
        ) AS found(holder)
        WHERE contype IN ('c', 'n') AND coninhcount = 0 AND (NOT convalidated OR EXISTS (
            SELECT FROM pg_depend JOIN pg_proc p ON refclassid = 'pg_proc'::regclass AND refobjid = p.oid
            WHERE classid = 'pg_constraint'::regclass AND objid = c.oid AND provolatile <> 'i'
        )) ORDER BY c.oid
    """).fetchall()
    # A seed may have bound even the owner of a table, by its policies or by revoking a privilege.
    reactions += connection.execute(f"""
        SELECT format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY', in_sql),
               format('ALTER TABLE %s FORCE ROW LEVEL SECURITY', in_sql)
        FROM ({_USERS_RELATIONS}) r WHERE relkind IN ('r', 'p') AND row_security_active(oid)
        UNION ALL SELECT format('GRANT %s ON %s TO CURRENT_USER', privilege, in_sql),
                         format('REVOKE %s ON %s FROM CURRENT_USER', privilege, in_sql)
        FROM ({_USERS_RELATIONS}) r, unnest(ARRAY['INSERT', 'DELETE']) privilege
        WHERE relkind = 'r' AND NOT has_table_privilege(oid, privilege)
    """).fetchall()
    return [off for off, _ in reactions], [on for _, on in reactions]
