"""How long reading a large CSV file takes: python benchmarks/tables.py [--rows 100000]"""

import argparse
import resource
import tempfile
import time

import numpy as np
import pandas as pd

from plainfit import read_table

BLOCK_ROWS, COLUMNS = 10_000, 50

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    blocks = max(1, parser.parse_args().rows // BLOCK_ROWS)
    values = np.random.default_rng(0).normal(size=(BLOCK_ROWS, COLUMNS)).round(5)
    header, body = pd.DataFrame(values).add_prefix("x").to_csv(index=False).split("\n", 1)
    with tempfile.TemporaryFile() as file:
        file.writelines([f"{header}\n".encode(), *[body.encode()] * blocks])
        megabytes, start = file.tell() / 1e6, time.perf_counter()
        rows = len(read_table(file))
        seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    print(f"{rows:,} x {COLUMNS} ({megabytes:.0f} MB): {seconds:.1f} s, {peak:.0f} MB at peak")
