#!/usr/bin/env python3
"""Loads dbgen's files into Warmstone, and checks the answers of its queries.

Those of TPC-H are compared with a folder of expected ones, and R1 to R7 with SQLite's.
"""

import argparse
import math
import sqlite3
import subprocess
import sys
import tempfile
from decimal import Decimal
from itertools import zip_longest
from pathlib import Path

Table = list[list[str]]

# The columns that the reports need, by their places in a .tbl file.
COLUMNS = {
    "nation": {"n_nationkey": 0, "n_name": 1},
    "customer": {"c_custkey": 0, "c_nationkey": 3},
    "orders": {
        "o_orderkey": 0,
        "o_custkey": 1,
        "o_totalprice": 3,
        "o_orderdate": 4,
        "o_orderpriority": 5,
    },
    "lineitem": {"l_orderkey": 0, "l_discount": 6, "l_shipmode": 14, "l_comment": 15},
}
BY_NATION = "orders JOIN customer ON o_custkey = c_custkey JOIN nation ON c_nationkey = n_nationkey"
REPORTS = {
    "r1": "SELECT money(max(cents(l_discount))) AS max_discount FROM lineitem",
    "r2": f"SELECT n_name, money(sum(cents(o_totalprice))) AS revenue FROM {BY_NATION} "
    "GROUP BY 1 ORDER BY 1",
    "r3": "SELECT substr(o_orderdate, 1, 7) AS month, count(*) AS order_count FROM orders "
    "GROUP BY 1 ORDER BY 1",
    "r4": f"SELECT n_name, count(*) AS order_count FROM {BY_NATION} "
    "WHERE o_orderpriority = '1-URGENT' GROUP BY 1 ORDER BY 1",
    "r5": "SELECT money(sum(cents(o_totalprice))) AS revenue FROM orders "
    "WHERE o_orderdate = '1995-12-24' "
    "AND o_orderkey IN (SELECT l_orderkey FROM lineitem WHERE l_shipmode = 'AIR')",
    "r6": "SELECT o_orderpriority, count(*) AS order_count FROM orders "
    "WHERE o_orderdate = '1993-07-02' AND o_orderkey IN (SELECT l_orderkey FROM lineitem) "
    "GROUP BY 1 ORDER BY 1",
    "r7": "SELECT count(*) AS item_count FROM lineitem WHERE l_comment GLOB '*hazardous*'",
}
# Quotients. All else must be equal to the letter.
INEXACT = {"avg_qty", "avg_price", "avg_disc", "mkt_share", "promo_revenue", "avg_yearly"}


def read_table(path: Path) -> Table:
    return [line.split("|") for line in path.read_text().splitlines()]


def ask_sqlite(tpch_dir: Path) -> dict[str, Table]:
    database = sqlite3.connect(":memory:")
    database.create_function("cents", 1, lambda text: int(Decimal(text) * 100))
    database.create_function(
        "money", 1, lambda cents: None if cents is None else str(Decimal(cents).scaleb(-2))
    )
    for table, columns in COLUMNS.items():
        database.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
        with (tpch_dir / f"{table}.tbl").open() as file:
            lines = (line.rstrip("\n").split("|") for line in file)
            database.executemany(
                f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})",
                ([fields[place] for place in columns.values()] for fields in lines),
            )
    answers = {}
    for name, sql in REPORTS.items():
        cursor = database.execute(sql)
        rows = [["NULL" if field is None else str(field) for field in row] for row in cursor]
        answers[name] = [[column[0] for column in cursor.description], *rows]
    return answers


def fields_agree(column: str, ours: str, expected: str) -> bool:
    if ours == expected or column not in INEXACT or "NULL" in (ours, expected):
        return ours == expected
    return math.isclose(float(ours), float(expected), rel_tol=1e-6)


def first_difference(ours: Table, expected: Table) -> str | None:
    nothing: list[str] = []
    for number, (row, wanted) in enumerate(zip_longest(ours, expected, fillvalue=nothing), 1):
        if len(row) != len(wanted) or not all(map(fields_agree, expected[0], row, wanted)):
            return f"line {number} is {row}, and should be {wanted}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path, help="the program warmstone_bench")
    parser.add_argument("tpch_dir", type=Path, help="holds the eight .tbl files")
    parser.add_argument("expected_dir", type=Path, help="holds q01.csv to q22.csv")
    parser.add_argument("flags", nargs=argparse.REMAINDER, help="for warmstone_bench")
    arguments = parser.parse_args()

    expected = ask_sqlite(arguments.tpch_dir)
    for name in (f"q{number:02}" for number in range(1, 23)):
        expected[name] = read_table(arguments.expected_dir / f"{name}.csv")
    wrong = 0
    with tempfile.TemporaryDirectory() as scratch:
        flags = [f"--db={scratch}/db", f"--tpch_dir={arguments.tpch_dir}", *arguments.flags]
        steps = ["--benchmarks=tpch_load,dss,tpch", f"--answers_dir={scratch}"]
        subprocess.run([arguments.bench.absolute(), *steps, *flags], check=True)
        for name, table in expected.items():
            if difference := first_difference(read_table(Path(scratch, f"{name}.csv")), table):
                print(f"{name}: {difference}")
                wrong += 1
    print(f"{len(expected) - wrong} of {len(expected)} answers are right")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
