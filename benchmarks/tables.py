"""Reading large tables beside pandas, and refusing oversized ones under a memory cap.

python -m benchmarks.tables [--rows 100000]
"""

import argparse
import gzip
import io
import multiprocessing
import resource
import tempfile
import time
import warnings
import zipfile
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from plainfit import Formula, PlainfitError
from plainfit.tables import limits, read_table

COLUMNS = 50
CAP_MB = 500  # Of data, beyond what the process holds once it has started.
MB = 10**6


def measure(work: Callable[[], object], capped: bool) -> tuple[float, float, float, str]:
    """Seconds, CPU seconds, growth of peak memory in MB, and the outcome. Needs a fresh process."""
    before = psutil.Process().memory_info()
    if capped:
        resource.setrlimit(resource.RLIMIT_DATA, (before.data + CAP_MB * MB,) * 2)
    start, cpu = time.perf_counter(), time.process_time()
    try:
        with warnings.catch_warnings(action="ignore"):
            work()
        outcome = "read"
    except PlainfitError as error:
        outcome = str(error)
    except MemoryError:
        outcome = "OUT OF MEMORY"
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    status = Path("/proc/self/status").read_text()  # ru_maxrss would be the parent's.
    peak = 1024 * int(status.split("VmHWM:")[1].split()[0])
    return seconds, cpu, (peak - before.rss) / MB, outcome


def large_tables(folder: Path, rows: int) -> dict[str, Callable[[], object]]:
    values = np.random.default_rng(0).normal(size=(10_000, COLUMNS)).round(5)
    block, copies = pd.DataFrame(values).add_prefix("x"), max(1, rows // 10_000)
    cases: dict[str, Callable[[], object]] = {}
    for name, separator, decimal in (("CSV", ",", "."), ("CSV, decimal commas", ";", ",")):
        header, body = block.to_csv(index=False, sep=separator, decimal=decimal).split("\n", 1)
        (path := folder / name).write_text(f"{header}\n{body * copies}")
        cases[name] = partial(read_table, path)
        cases[f"{name}: pandas"] = partial(pd.read_csv, path, sep=separator, decimal=decimal)
    pd.concat([block] * copies).to_parquet(path := folder / "Parquet", index=False)
    cases["Parquet"] = partial(read_table, path)
    cases["Parquet: pandas"] = partial(pd.read_parquet, path)
    return cases


def workbook(sheet: Iterable[bytes]) -> bytes:
    """A workbook whose only sheet has these rows of XML."""
    pd.DataFrame({"a": [1]}).to_excel(small := io.BytesIO())
    whole = io.BytesIO()
    with zipfile.ZipFile(small) as old, zipfile.ZipFile(whole, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            start, found, rest = old.read(name).partition(b"</sheetData>")
            with new.open(name, "w") as member:
                member.writelines([start, *(sheet if found else ()), found, rest])
    return whole.getvalue()


def parquet(column: pa.Array) -> bytes:
    pq.write_table(pa.table({"a": column}), stream := io.BytesIO(), store_schema=False)
    return stream.getvalue()


def oversized(folder: Path) -> dict[str, Callable[[], object]]:
    line = b"1," * 99 + b"1\n"
    repeated = pa.DictionaryArray.from_arrays(np.zeros(10**6, np.int8), ["x" * 10**5])
    contents = {
        "gzip of 10 GB": gzip.compress((b"1" * 999 + b"\n") * 10_000) * 1000,
        "too many rows": b"a,b\n" + b"1,2\n" * (limits.MAX_ROWS + 1),
        "too many columns": (b"1," * limits.MAX_COLUMNS + b"1\n") * 100,
        "too many cells": line * (limits.MAX_CELLS // 100 + 2),
        "too many cells, in 490 MB": gzip.compress(line.replace(b"1", b"1234567") * 6125) * 100,
        "one line of 400 MB": gzip.compress(b"1" * 10 * MB) * 40,
        "workbook of 300 MB": workbook([b" " * MB] * 300),
        "workbook, a far row": workbook([b'<row r="999999999"><c><v>1</v></c></row>']),
        "workbook, a far column": workbook([b'<row r="3"><c r="XFD3"><v>1</v></c></row>']),
        "Parquet, too many rows": parquet(pa.nulls(limits.MAX_ROWS + 1, pa.int8())),
        "Parquet of 100 GB": parquet(repeated),
    }
    cases: dict[str, Callable[[], object]] = {}
    for name, content in contents.items():
        (path := folder / name).write_bytes(content)
        cases[name] = partial(read_table, path, name="It")
    with (path := folder / "sparse").open("wb") as stream:
        stream.truncate(limits.MAX_BYTES + 1)
    return cases | {
        "too many bytes": partial(read_table, path, name="It"),
        "formula of 10 MB": partial(Formula.parse, "a+" * 5 * MB),
        "formula, deep brackets": partial(Formula.parse, "(" * 9000 + "a" + ")" * 9000),
        "formula, long chain": partial(Formula.parse, "a" + "+a" * 9000),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    rows = parser.parse_args().rows
    starter = multiprocessing.get_context("forkserver")
    starter.set_forkserver_preload(["plainfit.tables", "psutil"])
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, starter, max_tasks_per_child=1) as fresh,
    ):
        for title, cases, capped in (
            (f"{rows:,} x {COLUMNS}", large_tables(Path(folder), rows), False),
            (f"Past a limit, within {CAP_MB} MB", oversized(Path(folder)), True),
        ):
            print(f"{title:32}{'s':>6}{'CPU s':>7}{'MB':>6}")
            for name, work in cases.items():
                seconds, cpu, megabytes, outcome = fresh.submit(measure, work, capped).result()
                print(f"  {name:30}{seconds:6.2f}{cpu:7.2f}{megabytes:6.0f}  {outcome}", flush=True)


if __name__ == "__main__":
    main()
