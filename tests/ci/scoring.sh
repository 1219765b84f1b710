# shellcheck shell=bash
# Sourced, with the build folder as $1, by the scripts that score runs on the data in $PLAIT_SHARED.

if [[ -z ${PLAIT_SHARED:-} ]]; then
  echo "$(basename "$0"): skipped, because PLAIT_SHARED is not set"
  exit 77
fi
plait=${1:?give the build folder}/bin/plait
scratch=$(mktemp -d)
misses=0
trap 'rm -rf "$scratch"' EXIT

# expect_within METRES TRUTH ARGUMENT...: whether `plait run ARGUMENT...` keeps track, covers the truth and is near it.
expect_within() {
  local limit=$1 truth=$2 error=none coverage=0 verdict=ok
  shift 2
  if "$plait" run "$@" --out "$scratch/run" --force >"$scratch/log" 2>&1; then
    read -r error coverage < <("$PLAIT_SHARED/course/score" "$truth" "$scratch/run/trajectory.tum")
  fi
  if ! awk -v e="$error" -v c="$coverage" -v limit="$limit" 'BEGIN { exit !(e + 0 <= limit && c >= 0.95) }'; then
    cat "$scratch/log"
    verdict=MISSED
    misses=$((misses + 1))
  fi
  echo "$verdict: error $error m (limit $limit), coverage $coverage: ${*##*/}"
}

course() { PYTHONDONTWRITEBYTECODE=1 "$PLAIT_SHARED/course/$1" "${@:2}"; }

miss() {
  echo "MISSED: $1"
  misses=$((misses + 1))
}

# expect_on_course METRES NAME [ARGUMENT...]: expect_within, on a recording that the course has written to $scratch.
expect_on_course() { expect_within "$1" "$scratch/$2.gt.tum" "$scratch/$2.bag" --rig "$scratch/$2.rig.yaml" "${@:3}"; }

# expect_trust SHARE NAME: whether the last run calls that share of its frames good, and none of those is wrong.
expect_trust() {
  local figures misleading good
  figures=$(course trust "$scratch/$2.gt.tum" "$scratch/run") || figures="0 0"
  read -r misleading good <<<"$figures"
  echo "    $good of the frames are good (limit $1), and $misleading of them mislead"
  awk "BEGIN { exit !($misleading == 0 && $good >= $1) }" || miss "the statuses of $2"
}

conclude() { exit $((misses > 0)); }
