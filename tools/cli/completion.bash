# Completion for `plait` in bash, and in zsh after bashcompinit. It asks the command, so it needs no list of its own.
_plait_configs() {
  local prefix file kind
  prefix=$(dirname "$(readlink -f "$(command -v "$1")")")/..
  for kind in "${@:2}"; do
    for file in "$prefix/share/plait/configs/$kind"/*.yaml; do
      [[ -e $file ]] && basename "${file/%.sim.yaml/.yaml}" .yaml
    done
  done
}

_plait() {
  local plait=$1 current=$2 previous=$3 words=
  if ((COMP_CWORD == 1)); then
    words=$("$plait" --help | awk '/^  [a-z]/ {print $1}')
  elif [[ $current == -* ]]; then
    words=$("$plait" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -oE -- '^  (-h \[ )?--[a-z-]+' | grep -oE -- '--.*')
  else
    case $previous in
      --pipeline | check) words=$(_plait_configs "$plait" pipelines) ;;
      --with) words=$(_plait_configs "$plait" overlays) ;;
      --rig) words=$(_plait_configs "$plait" rigs) ;;
      run | calibrate | compare | inspect) [[ $(compgen -f -- "$current") ]] || words=$(_plait_configs "$plait" scenes) ;;
      bench) words=$(_plait_configs "$plait" benchmarks) ;;
      plugins) words=$("$plait" plugins 2>/dev/null | awk '{print $1}') ;;
      new-plugin) words="measurement fusion backend source" ;;
    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _plait plait
