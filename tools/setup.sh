# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing, and builds.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
build=$root/build

# install_packages NAME...: installs those of these Debian packages that are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is neither Debian nor Ubuntu, so nothing is installed. The counterparts of these packages are needed: $*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=600)
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "There is no sudo. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    apt=(sudo "${apt[@]}")
  fi
  echo "Installing ${missing[*]}"
  "${apt[@]}" update
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}"
}

# How many compilers can run at once: one for each core, if each gets 2 GB.
parallel_jobs() {
  local cores by_memory
  cores=$(nproc)
  by_memory=$(awk '/^MemAvailable/ { print int($2 / 2000000) }' /proc/meminfo)
  echo $((by_memory < 1 ? 1 : by_memory < cores ? by_memory : cores))
}

# The packages that a build needs, by the names that this system has for them.
build_packages() {
  local rename=
  if grep -qsxE '(UBUNTU|VERSION)_CODENAME=jammy' /etc/os-release; then rename=s/libgeographiclib-dev/libgeographic-dev/; fi
  sed "/^#/d; $rename" "$root/cmake/packages.txt"
}

# configure FOLDER: a new build folder compiles each target as one file, which is quickest from clean.
configure() {
  local packages
  mapfile -t packages < <(build_packages)
  install_packages "${packages[@]}"
  [[ -f $1/build.ninja ]] ||
    cmake -S "$root" -B "$1" -G Ninja --log-level=WARNING -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0
}

# build_targets [TARGET...]: everything, unless targets are named.
build_targets() {
  configure "$build"
  ninja -C "$build" -j "$(parallel_jobs)" "$@"
}
