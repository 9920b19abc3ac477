# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# What the benchmarks share: figures that are gathered over several rounds, and their table.
. "$TOP/selftests/lib/system.sh"
. "$TOP/selftests/lib/verbs.sh"
trap remove_topology EXIT
# rxe is only the yardstick here, so its warnings cost it a figure but do not fail the run.
excuse_reports <<<'[rdma_rxe]'

# shellcheck disable=SC2034
readonly ROUNDS=5 PROGRAMS=$BUILD/tests/selftests/bench
rows=()
declare -A figures # by "ROW,COLUMN": one for each round that gave one

load_siw() {
  load_module "$BUILD/bench/$(uname -r)/siw.ko"
}

# build_path own|veth TYPE: rxe works in the initial namespace only. Within one, siw's TCP would take
# the loopback.
build_path() {
  [[ $2 != siw ]] || load_siw
  case $1,$2 in
    own,*) own_address "$2" ;;
    *,siw) over_veth siw '' siw right ;;
    *) veth_in_one_namespace "$2" ;;
  esac
}

# run_program NAME [ARGUMENT...]
run_program() {
  "$PROGRAMS/$1" "${@:2}" --local="${DEV[client]}" --remote="${DEV[server]}"
}

# record ROW COLUMN FIGURE
record() {
  [[ $(printf '\n%s' "${rows[@]}")$'\n' == *$'\n'$1$'\n'* ]] || rows+=("$1")
  figures[$1,$2]+="$3 "
}

save_figure() {
  perftest "$@"
  echo "$FIGURE $PERCENTILE_99" >"$SCRATCH/figure"
}

# record_perftest ROW COLUMN NAME [OPTION...]: only hnsx may not fail. A latency also gives
# the row "ROW, p99".
record_perftest() {
  local figure tail
  run_case save_figure "${@:3}"
  if ((case_status)); then
    echo "$1 failed on $2"
    [[ $2 == hnsx ]] || return 0
    cat "$SCRATCH/output" && exit 1
  fi
  read -r figure tail <"$SCRATCH/figure"
  if [[ -z $figure ]]; then
    echo "$1 has no figure on $2 in this round: perftest could not calibrate its clock"
    return
  fi
  record "$1" "$2" "$figure"
  [[ -z $tail ]] || record "$1, p99" "$2" "$tail"
}

# run_qperf TEST BYTES [OPTION...]: for a second, from the client to the server.
run_qperf() {
  local status=0
  start server qperf >/dev/null
  on client qperf --unify_units --time 1 --msg_size "$2" "${@:3}" "${ADDR[server]}" "$1" || status=$?
  kill_side server
  return $status
}

# tcp_figure tcp_bw|tcp_lat BYTES: MiB/s or microseconds, between two namespaces.
tcp_figure() {
  local -A unit=([tcp_bw]=1048576 [tcp_lat]=1000)
  run_qperf "$1" "$2" |
    awk -v unit="${unit[$1]}" '$2 == "=" { print $3 / unit; found = 1 } END { exit !found }'
}

# summary KEY: the median, the least and the greatest, or NaN for each if no round gave a figure.
summary() {
  [[ ${figures[$1]-} ]] || { echo NaN NaN NaN && return; }
  tr ' ' '\n' <<<"${figures[$1]% }" | sort -g |
    awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2, v[1], v[NR] }'
}

# print_table COLUMN OTHER_COLUMN: the rows that have the other column.
print_table() {
  local row
  printf '\n%-44s %-26s %-26s %s\n' 'median (range)' "$1" "$2" "$1/$2"
  for row in "${rows[@]}"; do
    [[ ${figures[$row,$2]-} ]] || continue
    [[ ${figures[$row,$1]-} ]] || { printf '%-44s no figure\n' "$row" && continue; }
    echo "$(summary "$row,$1") $(summary "$row,$2")" | awk -v row="$row" '{
      printf "%-44s %-26s %-26s %.2f\n", row, sprintf("%.4g (%.4g-%.4g)", $1, $2, $3),
        sprintf("%.4g (%.4g-%.4g)", $4, $5, $6), $1 / $4
    }'
  done
  echo
}
