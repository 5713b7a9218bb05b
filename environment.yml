name: ccosil
channels:
  - conda-forge
dependencies:
  # The library
  - libtorch 2.14.* cpu*
  - libhwy>=1.3
  - libutf8proc
  - nlohmann_json
  # ccosil::io
  - fast_float>=8
  - libarrow
  - libparquet
  # The tools
  - cli11
  - indicators
  - openmpi
  # The Python package
  - pytorch 2.14.* cpu*
  - pyarrow-core
  - pybind11
  - scikit-learn
  - pandas
  - polars
  - pytest
  # Building and testing
  - catch2=3
  - gxx=16
  - cmake>=4.4
  - ninja
  - ccache
  - clang-tools=22
  - clang=22
  - ruff
  - mypy
  - shellcheck
