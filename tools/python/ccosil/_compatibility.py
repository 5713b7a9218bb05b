"""Loads the libraries that the extension module links, and checks their versions."""

import importlib

from ._build_info import PYARROW_VERSION, TORCH_VERSION


def check_version(package: str, built_version: str, part_count: int) -> None:
    """Raises ImportError unless the first `part_count` parts of the versions are equal."""
    installed_version = importlib.import_module(package).__version__
    series = built_version.split(".")[:part_count]
    if installed_version.split(".")[:part_count] != series:
        raise ImportError(
            f"ccosil was built for {package} {built_version}, but {package} {installed_version} is "
            f"installed. Install '{package}=={'.'.join(series)}.*', or build ccosil again with "
            "pip install --force-reinstall --no-deps --no-cache-dir"
        )


check_version("torch", TORCH_VERSION, part_count=2)
if PYARROW_VERSION:
    check_version("pyarrow", PYARROW_VERSION, part_count=1)
