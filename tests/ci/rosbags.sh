# shellcheck shell=bash
# Sourced, with the build folder as $1, by the scripts that use the Python library rosbags. Debian has none, so unless
# it is on the PATH, micromamba installs it in the build folder.

PATH=$PATH:$(realpath "$1")/rosbags/bin
if ! command -v rosbags-convert >/dev/null; then
  if ! command -v micromamba >/dev/null; then
    echo "$(basename "$0"): skipped, because neither rosbags-convert nor micromamba is installed"
    exit 77
  fi
  micromamba create -q -y -p "$(realpath "$1")/rosbags" -c conda-forge rosbags 'sqlite>=3.40'
fi
