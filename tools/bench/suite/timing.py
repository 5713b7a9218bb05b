"""Runs and times ccosil's programs and the baseline libraries' calls."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

BIN = Path(__file__).resolve().parents[3] / "build" / "bin"
T = TypeVar("T")

# A child inherits its parent's peak RSS, so a small launcher process spawns it.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[2:])
seconds = time.perf_counter() - start
print(seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=open(sys.argv[1], "w"))
sys.exit(status)
"""


@dataclass
class ProcessResult:
    seconds: float
    megabytes: float
    output: str


def run_program(name: str, *arguments: object, threads: int | None = None) -> ProcessResult:
    """The wall time and peak memory of a program in the build."""
    limits = {f"{library}_NUM_THREADS": str(threads) for library in ("OMP", "MKL") if threads}
    with tempfile.NamedTemporaryFile("r") as usage:
        command = [sys.executable, "-S", "-c", LAUNCHER, usage.name, BIN / name, *arguments]
        process = subprocess.run(
            [str(argument) for argument in command],
            capture_output=True,
            text=True,
            env=os.environ | limits,
        )
        if process.returncode != 0:
            sys.exit(f"{name} {arguments} failed: {process.stderr}")
        seconds, kilobytes = usage.read().split()
    return ProcessResult(float(seconds), int(kilobytes) / 1024, process.stdout)


def time_call(call: Callable[[], T]) -> tuple[float, T]:
    """The median seconds of a call, and its result. As in bench_api, a slow one runs once."""
    times: list[float] = []
    while not times or (times[0] <= 1 and len(times) < 4):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    # The baselines' threads spin-wait after a call, which would slow the next measurement.
    time.sleep(0.2)
    return statistics.median(times[1:] or times), result


def check_results_match(matches: object, description: str) -> None:
    if not matches:
        sys.exit(f"the results differ: {description}")


def print_heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    print_row(*columns)
    print("|---" * len(columns) + "|")


def print_row(*cells: object) -> None:
    formatted = [f"{float(f'{c:.3g}'):,g}" if isinstance(c, float) else str(c) for c in cells]
    print("| " + " | ".join(formatted) + " |", flush=True)
