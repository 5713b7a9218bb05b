"""Runs clang-tidy on everything that a build compiles: tidy.py BUILD [TARGET...]

Parsing LibTorch takes most of clang-tidy's time, so its headers are precompiled, and each target's
files are checked as one unit.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PRECOMPILED_TARGET = "ccosil_pch"


def parse_flags(command: str) -> list[str]:
    """The flags that decide how a file parses, without GCC's precompiled header."""
    words = shlex.split(command)
    flags = []
    for before, word in zip(words, words[1:], strict=False):
        if word.startswith(("-D", "-I", "-std=", "-isystem")) or before == "-isystem":
            flags.append(word)
    return flags


def list_sources(path: Path) -> list[Path]:
    """The files that a source of a unity build includes, or else `path` itself."""
    if path.parent.name != "Unity":
        return [path]
    return [Path(name) for name in re.findall(r'#include "(.*)"', path.read_text())]


@dataclass
class Unit:
    flags: list[str]
    uses_torch: bool = False
    sources: list[Path] = field(default_factory=list)


def collect_units(build: Path) -> dict[tuple[str, str], Unit]:
    """The units by their target and their name."""
    units: dict[tuple[str, str], Unit] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        target = entry["output"].split("CMakeFiles/")[1].split(".dir/")[0]
        for source in list_sources(Path(entry["file"])):
            if source.suffix != ".cpp" or source.is_relative_to(build):
                continue
            # Highway's files include themselves, so each must stand alone.
            name = source.stem if source.stem.endswith("_simd") else target
            unit = units.setdefault((target, name), Unit(parse_flags(entry["command"])))
            unit.uses_torch |= "cmake_pch" in entry["command"]
            unit.sources.append(source)
    return units


def get_toolchain_flags() -> list[str]:
    compiler = Path(os.environ["CXX"]).parent.parent
    machine = subprocess.check_output([os.environ["CXX"], "-dumpmachine"], text=True).strip()
    flags = ["--no-default-config", f"--target={machine}", f"--gcc-toolchain={compiler}"]
    return flags + [
        f"--sysroot={compiler / machine / 'sysroot'}",
        f"-isystem{compiler / 'include'}",
    ]


def precompile_headers(build: Path, flags: list[str]) -> Path:
    """Compiles the build's precompiled header again, with clang."""
    header = build / "CMakeFiles" / f"{PRECOMPILED_TARGET}.dir" / "cmake_pch.hxx"
    output = build / "tidy" / "torch.pch"
    command = ["clang++-22", *get_toolchain_flags(), *flags, "-fpch-instantiate-templates", "-w"]
    subprocess.run([*command, "-x", "c++-header", str(header), "-o", str(output)], check=True)
    return output


def check_unit(path: Path, unit: Unit, precompiled: Path) -> bool:
    path.write_text("".join(f'#include "{source}"\n' for source in unit.sources))
    header_filter = f"^{re.escape(str(ROOT))}/(lib|models|train|tools|tests)/"
    command = ["clang-tidy", "--quiet", f"--config-file={ROOT / '.clang-tidy'}"]
    command += [f"--header-filter={header_filter}", str(path), "--", *get_toolchain_flags()]
    command += [*unit.flags, *(["-include-pch", str(precompiled)] if unit.uses_torch else [])]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    status = "ok" if result.returncode == 0 else f"FAILED\n{result.stdout}{result.stderr}"
    print(f"clang-tidy {path.stem}: {status}", flush=True)
    return result.returncode == 0


def main() -> int:
    build, targets = Path(sys.argv[1]).resolve(), sys.argv[2:]
    (build / "tidy").mkdir(exist_ok=True)
    units = collect_units(build)
    precompiled = precompile_headers(build, units[PRECOMPILED_TARGET, PRECOMPILED_TARGET].flags)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        checks = [
            pool.submit(check_unit, build / "tidy" / f"{name}.cpp", unit, precompiled)
            for (target, name), unit in sorted(units.items(), key=lambda x: -len(x[1].sources))
            if not targets or target in targets
        ]
    passed = [check.result() for check in checks]
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
