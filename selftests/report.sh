# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Collects the verdicts of a test target, and prints its totals.

# begin_results FILE: the verdicts go to BUILD/FILE.
begin_results() {
  results=$BUILD/$1
  mkdir -p "$BUILD"
  : >"$results"
}

# record STAGE COMMAND...: runs a command that prints TAP. If it fails, or gives no verdict, at least
# one case has failed.
record() {
  local stage=$results.stage
  step "$1"
  if { ! "${@:2}" | tee "$stage" || ! grep -q '^ok' "$stage"; } && ! grep -q '^not ok' "$stage"; then
    echo "not ok - $1" | tee -a "$stage"
  fi
  sed -n "s/^\(\(not \)\?ok\) [0-9 ]*- /\1 - $1: /p" "$stage" >>"$results"
  rm "$stage"
}

# Lists the failed runs, then counts each test once. A verdict's name is "SETTING: ...: TEST", and a
# test that ran in several settings has the worst of its verdicts: failed, then skipped, then passed.
summarize() {
  awk '
    BEGIN { PASSED = 1; SKIPPED = 2; FAILED = 3 }
    {
      verdict = /^not ok/ ? FAILED : / # SKIP/ ? SKIPPED : PASSED
      if (verdict == FAILED) print
      sub(/ # .*/, "")
      sub(/.*: /, "")
      if (verdict > worst[$0]) worst[$0] = verdict
    }
    END {
      for (test in worst) { tests++; count[worst[test]]++ }
      if (NR > tests) print NR " runs of " tests " tests"
      printf "%d passed, %d failed", count[PASSED], count[FAILED]
      print count[SKIPPED] ? ", " count[SKIPPED] " skipped" : ""
      exit count[FAILED] || !count[PASSED]
    }' "$results"
}
