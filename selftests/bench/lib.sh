# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# What the benchmarks share: figures that are gathered over several rounds, and their table.
. "$TOP/selftests/system/lib.sh"
. "$TOP/selftests/system/lib/verbs.sh"
trap remove_topology EXIT

# shellcheck disable=SC2034
readonly ROUNDS=5
rows=()
declare -A figures # by "ROW,COLUMN": one for each round that gave one

# build_path own|veth TYPE: rxe works in the initial namespace only.
build_path() {
  case $1-$2 in
    own-*) own_address "$2" ;;
    veth-hnsx) two_namespaces ;;
    veth-rxe) veth_in_one_namespace rxe ;;
  esac
}

# record ROW COLUMN FIGURE
record() {
  [[ $(printf '\n%s' "${rows[@]}")$'\n' == *$'\n'$1$'\n'* ]] || rows+=("$1")
  figures[$1,$2]+="$3 "
}

save_figure() {
  perftest "$@"
  echo "$FIGURE" >"$SCRATCH/figure"
}

# record_perftest ROW COLUMN NAME [OPTION...]: only rxe is allowed to fail.
record_perftest() {
  local unit=us
  [[ $3 == *_bw ]] && unit=MiB/s
  run_case save_figure "${@:3}"
  if ((case_status)); then
    echo "$1 failed on $2:" && cat "$SCRATCH/output"
    [[ $2 == rxe ]] || exit 1
  else
    record "${1/ -n +([0-9])/}, $unit" "$2" "$(<"$SCRATCH/figure")"
  fi
}
shopt -s extglob

# summary KEY: the median, the least and the greatest.
summary() {
  tr ' ' '\n' <<<"${figures[$1]% }" | sort -g |
    awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2, v[1], v[NR] }'
}

# print_table COLUMN OTHER_COLUMN: and forgets the figures.
print_table() {
  local row
  printf '\n%-44s %-26s %-26s %s\n' 'median (range)' "$1" "$2" "$1/$2"
  for row in "${rows[@]}"; do
    echo "$(summary "$row,$1") $(summary "$row,$2")" | awk -v row="$row" '{
      printf "%-44s %-26s %-26s %.2f\n", row, sprintf("%.4g (%.4g-%.4g)", $1, $2, $3),
        sprintf("%.4g (%.4g-%.4g)", $4, $5, $6), $1 / $4
    }'
  done
  echo
  rows=() figures=()
}
