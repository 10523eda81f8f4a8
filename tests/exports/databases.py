"""Real databases on sockets in a temporary folder, each with a table `t` to select from."""

import csv
import glob
import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager

import duckdb
import psycopg
import pymysql
import pytest
import sqlglot


def program(name):
    places = [os.environ["PATH"], "/usr/sbin", *sorted(glob.glob("/usr/lib/postgresql/*/bin"))]
    if found := shutil.which(name, path=os.pathsep.join(places)):
        return found
    return (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is absent")


class Database:
    quote, mark, error = '"', "?", Exception

    def __init__(self, connection):
        self.connection = connection

    def run(self, query):
        with closing(self.connection.cursor()) as cursor:
            cursor.execute(query)
            return cursor.fetchall() if cursor.description else None

    def select(self, expression):
        return [value for (value,) in self.run(f"SELECT {expression} FROM t ORDER BY line")]

    def fill(self, types, rows):
        q = self.quote
        columns = ", ".join(f"{q}{n.replace(q, 2 * q)}{q} {kind}" for n, kind in types.items())
        self.run("DROP TABLE IF EXISTS t")
        self.run(f"CREATE TABLE t (line INTEGER, {columns})")
        insert = f"INSERT INTO t VALUES ({', '.join([self.mark] * (len(types) + 1))})"
        with closing(self.connection.cursor()) as cursor:
            cursor.executemany(insert, [[line, *row] for line, row in enumerate(rows)])

    def load(self, path, separator):
        """Every cell as text, which is all that a database can make of most files."""
        with open(path, encoding="utf-8", newline="") as stream:
            names, *rows = csv.reader(stream, delimiter=separator)
        self.fill(dict.fromkeys(names, "TEXT"), rows)


class Postgres(Database):
    mark, error = "%s", psycopg.Error


class MariaDB(Database):
    quote, mark, error = "`", "%s", pymysql.Error


class SQLite(Database):
    error = sqlite3.Error


class DuckDB(Database):
    error = duckdb.Error

    def load(self, path, separator):
        """With the types that it finds."""
        source = f"read_csv('{path}', delim='{separator}')"
        self.run(f"CREATE OR REPLACE TABLE t AS SELECT row_number() OVER () line, * FROM {source}")


@contextmanager
def _server(setup, serve, connect, user=None):
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short.
        if user:
            shutil.chown(folder, user)
        options = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL}
        subprocess.run(setup(folder), check=True, **options)
        with subprocess.Popen(serve(folder), **options) as server:
            try:
                while True:
                    try:
                        connection = connect(folder)
                        break
                    except (psycopg.OperationalError, pymysql.OperationalError):
                        assert server.poll() is None, "The server stopped."
                        time.sleep(0.05)
                with closing(connection):
                    yield connection
            finally:
                server.terminate()


@contextmanager
def postgres():
    initdb, server = program("initdb"), program("postgres")
    with _server(
        lambda at: [initdb, "-D", f"{at}/data", "-U", "test", "-A", "trust", "-E", "UTF8", "-N"],
        lambda at: [server, "-D", f"{at}/data", "-k", at, "-h", "", "-F"],
        lambda at: psycopg.connect(host=at, user="test", dbname="postgres", autocommit=True),
        user="nobody" if os.geteuid() == 0 else None,  # It refuses to run as root.
    ) as connection:
        yield Postgres(connection)


@contextmanager
def mysql():
    server = [program("mariadbd"), "--no-defaults", "--skip-grant-tables", "--skip-networking"]
    server += ["--innodb=OFF", "--default-storage-engine=MyISAM"]
    server += ["--user=root"] if os.geteuid() == 0 else []
    with _server(
        lambda at: ["mkdir", f"{at}/data"],
        lambda at: [*server, f"--datadir={at}/data", f"--socket={at}/socket"],
        lambda at: pymysql.connect(unix_socket=f"{at}/socket", user="test", autocommit=True),
    ) as connection:
        database = MariaDB(connection)
        database.run("CREATE DATABASE plainfit CHARACTER SET utf8mb4")
        database.run("USE plainfit")
        yield database


@contextmanager
def sqlite():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield SQLite(connection)


@contextmanager
def duck():
    with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as connection:
        yield DuckDB(connection)


SERVERS = {"postgres": postgres, "mysql": mysql, "sqlite": sqlite, "duckdb": duck}


def columns_in(expression, dialect):
    """By sqlglot's grammar, for the databases that cannot be run here."""
    query = sqlglot.parse_one(f"SELECT {expression} FROM t", dialect)
    return {column.name for column in query.find_all(sqlglot.exp.Column)}
