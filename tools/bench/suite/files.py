"""Reading a table, against the pandas and Arrow readers, which do no semantic validation."""

import os
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from suite.problems import generate_problem
from suite.timing import check_results_match, print_heading, print_row, time_call


def run() -> None:
    pa.set_cpu_count(int(os.environ["OMP_NUM_THREADS"]))
    print_heading("Reading, in ms", "format", "rows", "features", "ccosil", "pandas", "Arrow")
    readers = {
        "csv": (pd.read_csv, pyarrow.csv.read_csv),
        "parquet": (pd.read_parquet, pyarrow.parquet.read_table),
    }
    for rows, features in ((150, 4), (100_000, 16), (1_000_000, 16), (20_000, 768)):
        problem = generate_problem(rows, features, 3)
        problem.write_csv()
        pyarrow.parquet.write_table(problem.to_table(), problem.directory / "rows.parquet")
        for kind, baseline_readers in readers.items():
            result = problem.run_ccosil("read", file=f"rows.{kind}")
            check_results_match(
                np.isclose(result.answer, problem.x.sum(dtype=np.float64), 1e-5, 1e-2), kind
            )
            baseline = [
                time_call(partial(read, problem.directory / f"rows.{kind}"))[0]
                for read in baseline_readers
            ]
            print_row(kind, f"{rows:,}", features, *(1e3 * s for s in (result.seconds, *baseline)))
