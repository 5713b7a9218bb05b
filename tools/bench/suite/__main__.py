"""Prints Markdown tables of timings, after checking that the results match."""

import argparse
import importlib
import os
from pathlib import Path

PARTS = [
    "energies",
    "neighbours",
    "fitting",
    "tables",
    "vectors",
    "explanations",
    "python",
    "streams",
    "files",
    "classifiers",
    "threads",
    "index",
    "sizes",
]
DATA_PARTS = {"fitting", "tables", "vectors", "explanations", "streams", "nca"}


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bench/run", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}, or nca")
    parser.add_argument("--threads", default="2", help="for ccosil and each baseline (default 2)")
    parser.add_argument(
        "--data", type=Path, default=os.environ.get("CCOSIL_DATA"), help="default: $CCOSIL_DATA"
    )
    arguments = parser.parse_args()
    parts = arguments.parts or PARTS
    if unknown := set(parts) - {*PARTS, "nca"}:
        parser.error(f"unknown part {unknown.pop()}")
    if arguments.data is None and DATA_PARTS & set(parts):
        parser.error(f"{sorted(DATA_PARTS)} need --data; docs/accuracy.md describes its layout")
    # The libraries read these when they are imported.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[name] = arguments.threads
    # Faiss's OpenBLAS takes its slowest kernel on a processor that is newer than itself.
    flags = Path("/proc/cpuinfo").read_text().split()
    if "avx2" in flags:
        os.environ.setdefault("OPENBLAS_CORETYPE", "SkylakeX" if "avx512vl" in flags else "Haswell")
    os.environ["CCOSIL_DATA"] = str(arguments.data)
    print(f"{arguments.threads} threads")
    for part in parts:
        importlib.import_module(f"suite.{part}").run()


main()
