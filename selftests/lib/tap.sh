# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Cases, their verdicts in TAP, and the assertions that they are made of.

cases=0 failures=0
# Time limits are multiplied by this.
: "${SLOWDOWN:=1}"
# A script sets this for cases that depend on those before them, and so cannot be run alone.
IN_ORDER=0

# report STATUS NAME
report() {
  cases=$((cases + 1))
  if (($1 == 0)); then
    echo "ok $cases - $2"
  else
    failures=$((failures + 1))
    echo "not ok $cases - $2"
    [[ ! ${REPEAT-} ]] || echo "# repeat: $REPEAT$( ((IN_ORDER)) || echo " CASE=${2@Q}")"
  fi
}

# is_wanted NAME: false if another case was asked for.
is_wanted() {
  [[ ${ONLY_CASE:-$1} == "$1" ]]
}

# Whether to repeat tests in every topology and setting, as "make test-all" does.
on_every_path() {
  ((${EVERY_PATH:-0}))
}

# skip NAME REASON
skip() {
  is_wanted "$1" || return 0
  report 0 "$1 # SKIP $2"
}

print_plan() {
  echo "1..$cases"
  ((failures == 0))
}

# Runs a case in a subshell that stops at the first failing command, leaving its output in
# $SCRATCH/output and its status in $case_status.
run_once() {
  case_skip=
  # Bash would ignore -e if this were tested with "if" or "||".
  set +e
  (
    set -e
    trap stop_jobs EXIT
    "$@"
  ) &>"$SCRATCH/output"
  case_status=$?
  set -e
}

clear_kernel_log() {
  dmesg --clear
  echo 1 >/sys/kernel/debug/clear_warn_once
}

# As run_once, but a bug report from the kernel fails the case too. A case that rxe breaks on a lossy
# link proves nothing either way, so $case_skip is set to the reason.
run_case() {
  local log reports start=$EPOCHREALTIME
  clear_kernel_log
  run_once "$@"
  log=$(dmesg)
  if [[ $log ]] && reports=$(kernel_reports <<<"$log"); then
    case_status=1
    if is_lossy_with_rxe && only_rxe_loss_warnings <<<"$reports"; then
      case_skip="rxe broke the connection, with a kernel warning"
      excuse_reports <<<"$reports"
    fi
  elif ((case_status)) && rxe_lost_its_place "$start"; then
    case_skip="rxe lost its place in a retry"
  fi
  if ((case_status)) && [[ $log ]]; then tail -n 40 <<<"$log" >>"$SCRATCH/output"; fi
}

# check NAME COMMAND [ARGUMENT...]: one case. Its output is shown only if it fails.
check() {
  is_wanted "$1" || return 0
  run_case "${@:2}"
  if [[ $case_skip ]]; then
    skip "$1" "$case_skip"
  else
    ((case_status == 0)) || sed 's/^/# /' "$SCRATCH/output"
    report "$case_status" "$1"
  fi
}

# check_gtest NAME COMMAND [ARGUMENT...]: a case for each test of a GoogleTest program. A warning
# from rxe can be put down to a test only if it ran alone; among several, it is a failure.
check_gtest() {
  local line running='' failures_before=$failures cases_before=$cases output=() started
  run_case "${@:2}"
  mapfile -t started < <(sed -n 's/^\[ RUN      \] //p' "$SCRATCH/output")
  if [[ $case_skip ]] && ((${#started[@]} == 1)); then
    skip "$1: ${started[0]}" "$case_skip"
    return
  fi
  while IFS= read -r line; do
    output+=("$line")
    if [[ $line == '[ RUN      ] '* ]]; then
      output=("$line") running=${line#*] }
    elif [[ $line == '[ DISABLED ] '* ]]; then
      skip "$1: ${line#*] }" disabled
    elif [[ $line =~ ^\[\ +(OK|FAILED|SKIPPED)\ +\]\ ([^ ,]+).*\ \([0-9]+\ ms\)$ ]]; then
      running=
      case ${BASH_REMATCH[1]} in
        OK) report 0 "$1: ${BASH_REMATCH[2]}" ;;
        SKIPPED) skip "$1: ${BASH_REMATCH[2]}" "by the test itself" ;;
        FAILED) printf '# %s\n' "${output[@]}" && report 1 "$1: ${BASH_REMATCH[2]}" ;;
      esac
    fi
  done <"$SCRATCH/output"
  # A test that never ended, a kernel report, or a filter that matched nothing.
  if [[ $running ]] || ((case_status && failures == failures_before || cases == cases_before)); then
    printf '# %s\n' "${output[@]}"
    if [[ $running ]]; then report 1 "$1: $running"; else IN_ORDER=1 report 1 "$1"; fi
  fi
}

fail() {
  echo "FAILED: $*" >&2
  return 1
}

# expect_equal WHAT ACTUAL EXPECTED
expect_equal() {
  [[ $2 == "$3" ]] || fail "$1 is '$2', not '$3'"
}

# expect_match TEXT EXTENDED_REGEX
expect_match() {
  grep -qE -- "$2" <<<"$1" || fail "nothing matches '$2' in: $1"
}

# wait_until COMMAND [ARGUMENT...]: polls until the command succeeds, for up to WAIT_LIMIT s.
wait_until() {
  local deadline=$((SECONDS + ${WAIT_LIMIT:-30} * SLOWDOWN))
  until "$@"; do
    ((SECONDS < deadline)) || fail "gave up waiting until: $*" || return
    sleep 0.05
  done
}
