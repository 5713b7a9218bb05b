"""The wheel's version and dependencies, for scikit-build-core.

The extension module links torch and pyarrow, so it requires the series that it was built with.
"""

import re
import subprocess
import sys
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

# How many parts of each version decide the binary interface.
PART_COUNTS = {"torch": 2, "pyarrow": 1}
MINIMUM_VERSIONS = {"torch": "2.11", "pyarrow": "21"}


def pin_series(package: str, version: str) -> str:
    return f"{package}=={'.'.join(version.split('.')[: PART_COUNTS[package]])}.*"


def get_requires_for_dynamic_metadata(_settings: Mapping[str, object]) -> list[str]:
    """The versions that are installed outside pip's isolated build, or else the newest."""
    requirements = []
    for package, minimum in MINIMUM_VERSIONS.items():
        script = f"import importlib.metadata as m; print(m.version('{package}'))"
        query = subprocess.run([sys.executable, "-E", "-c", script], capture_output=True, text=True)
        requirements.append(f"{package}>={minimum}")
        if query.returncode == 0:
            requirements.append(pin_series(package, query.stdout.strip()))
    return requirements


def dynamic_metadata(
    _settings: Mapping[str, object], _project: Mapping[str, object]
) -> dict[str, object]:
    pins = [pin_series(package, metadata.version(package)) for package in PART_COUNTS]
    version = re.findall(r"^  VERSION (\S+)$", Path("CMakeLists.txt").read_text(), re.M)[0]
    return {"version": version, "dependencies": ["numpy", "scikit-learn>=1.7", *pins]}


def dynamic_wheel(_settings: Mapping[str, object]) -> dict[str, bool]:
    return {"dependencies": True}
