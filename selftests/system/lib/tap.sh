# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Cases, their verdicts in TAP, and the assertions that they are made of.

cases=0 failures=0
# Time limits are multiplied by this.
: "${SLOWDOWN:=1}"

# report STATUS NAME
report() {
  cases=$((cases + 1))
  if (($1 == 0)); then
    echo "ok $cases - $2"
  else
    failures=$((failures + 1))
    echo "not ok $cases - $2"
  fi
}

print_plan() {
  echo "1..$cases"
  ((failures == 0))
}

# Runs a case in a subshell that stops at the first failing command, leaving its output in
# $SCRATCH/output and its status in $case_status.
run_once() {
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

# A bug report from the kernel fails the case too. If rxe warned, rxe may have broken the
# connection, so the case is run again.
run_case() {
  local attempt log
  for attempt in {1..15}; do
    dmesg --clear
    echo 1 >/sys/kernel/debug/clear_warn_once
    run_once "$@"
    log=$(dmesg)
    [[ $log ]] || return 0
    if kernel_reports <<<"$log" >/dev/null; then case_status=1; fi
    if ((case_status)); then tail -n 40 <<<"$log" >>"$SCRATCH/output"; fi
    rxe_warnings <<<"$log" | sed "s/^/# attempt $attempt: /" || return 0
  done
}

# check NAME COMMAND [ARGUMENT...]: one case. Its output is shown only if it fails.
check() {
  run_case "${@:2}"
  ((case_status == 0)) || sed 's/^/# /' "$SCRATCH/output"
  report "$case_status" "$1"
}

# check_gtest NAME COMMAND [ARGUMENT...]: a case for each test of a GoogleTest program.
check_gtest() {
  local line failures_before=$failures cases_before=$cases output=()
  run_case "${@:2}"
  while IFS= read -r line; do
    output+=("$line")
    if [[ $line == '[ RUN      ] '* ]]; then
      output=("$line")
    elif [[ $line =~ ^\[\ +(OK|FAILED|SKIPPED)\ +\]\ ([^ ,]+).*\ \([0-9]+\ ms\)$ ]]; then
      case ${BASH_REMATCH[1]} in
        OK) report 0 "$1: ${BASH_REMATCH[2]}" ;;
        SKIPPED) report 0 "$1: ${BASH_REMATCH[2]} # SKIP" ;;
        FAILED) printf '# %s\n' "${output[@]}" && report 1 "$1: ${BASH_REMATCH[2]}" ;;
      esac
    fi
  done <"$SCRATCH/output"
  # A crash, a kernel report, or a filter that matched nothing.
  if ((case_status && failures == failures_before || cases == cases_before)); then
    printf '# %s\n' "${output[@]}"
    report 1 "$1"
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
