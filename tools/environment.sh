# shellcheck shell=bash
# Sourced by the other scripts: creates a conda-forge environment on first use and enters it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# Outside the checkout, because conda's compilers do not work under a path with a space.
cache=${CCOSIL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ccosil}

log() { printf '==> %s\n' "$*" >&2; }
fail() { printf 'error: %s\n' "$*" >&2 && exit 1; }

# Prints the package specifications in environment.yml, one a line.
list_packages() { sed -n '/^dependencies:/,$s/^ *- //p' "$root/environment.yml"; }

# install_packages PREFIX SPEC...
install_packages() {
  local prefix=$1 tool
  shift
  for tool in micromamba mamba conda; do
    if command -v "$tool" >/dev/null; then
      "$tool" create --yes --quiet --prefix "$prefix" --override-channels -c conda-forge "$@" >&2
      return
    fi
  done
  command -v python3 >/dev/null || fail "install micromamba, mamba, conda or Python 3 first"
  log "No conda tool on PATH: using py-rattler"
  python3 -m pip install --quiet --upgrade --target "$cache/rattler" py-rattler >&2
  PYTHONPATH="$cache/rattler" python3 "$root/tools/install_packages.py" "$prefix" "$@" >&2
}

# enter_environment SPEC...: sets $prefix, and prepends its programs to PATH.
enter_environment() {
  [[ $cache != *" "* ]] || fail "'$cache' has a space: set CCOSIL_CACHE to a directory without one"
  prefix=$cache/env-$(printf '%s\n' "$@" | cksum | cut -d' ' -f1)
  if [[ ! -e $prefix/.complete ]]; then
    log "Installing the compiler and libraries in $prefix (once; a few minutes)"
    rm -rf "$prefix"
    mkdir -p "$cache"
    install_packages "$prefix" "$@"
    touch "$prefix/.complete"
  fi
  export PATH=$prefix/bin:$PATH CMAKE_PREFIX_PATH=$prefix CXX=$prefix/bin/c++ CC=$prefix/bin/cc
  export CCACHE_DIR=$cache/ccache CCACHE_BASEDIR=$root
  export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
}

# After enter_environment: prepends to PATH a Python that also has tools/bench/requirements.txt.
enter_peer_environment() {
  local requirements=$root/tools/bench/requirements.txt peers=$prefix-peers
  if ! cmp -s "$requirements" "$peers/requirements.txt"; then
    log "Installing the baseline libraries in $peers (once; about a gigabyte)"
    python3 -m venv --system-site-packages "$peers"
    "$peers/bin/pip" install --quiet -r "$requirements" >&2
    cp "$requirements" "$peers/requirements.txt"
  fi
  export PATH=$peers/bin:$PATH
}
