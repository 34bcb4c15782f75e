"""These tests need a server on which they may make roles: `POSTGRES_URL`, or the one that `pg_virtualenv` starts."""

import os
import secrets
from urllib.parse import urlsplit

import psycopg
import pytest

if "POSTGRES_URL" not in os.environ and "PGPASSWORD" in os.environ:
    os.environ["POSTGRES_URL"] = "postgresql://{PGUSER}:{PGPASSWORD}@{PGHOST}:{PGPORT}/postgres".format(
        **os.environ
    )


@pytest.fixture
def url():
    return os.environ.get("POSTGRES_URL") or pytest.skip("there is no server at POSTGRES_URL")


@pytest.fixture
def admin(url):
    with psycopg.connect(url, autocommit=True) as connection:
        yield connection


@pytest.fixture
def databases(admin):
    return lambda: {name for (name,) in admin.execute("SELECT datname FROM pg_database")}


@pytest.fixture
def plain_url(url, admin):
    """That of a role which may create databases and no more. Its password is `pa@ss/w0rd`."""
    role = f"plain_{secrets.token_hex(4)}"
    admin.execute(f"CREATE ROLE {role} LOGIN CREATEDB PASSWORD 'pa@ss/w0rd'")
    yield f"postgresql://{role}:pa%40ss%2Fw0rd@{urlsplit(url).netloc.rpartition('@')[2]}/postgres"
    admin.execute(f"DROP ROLE {role}")
