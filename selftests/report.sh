# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Collects the verdicts of a test target, and prints its totals.

# begin_results FILE: the verdicts go to BUILD/FILE.
begin_results() {
  results=$BUILD/$1
  mkdir -p "$BUILD"
  : >"$results"
}

# record STAGE COMMAND...: runs a command that prints TAP. If it fails, at least one case has.
record() {
  local stage=$results.stage
  step "$1"
  if ! "${@:2}" | tee "$stage" && ! grep -q '^not ok' "$stage"; then
    echo "not ok - $1" | tee -a "$stage"
  fi
  sed -n "s/^\(\(not \)\?ok\) [0-9 ]*- /\1 - $1: /p" "$stage" >>"$results"
  rm "$stage"
}

summarize() {
  awk '
    /^not ok/     { failed++; print }
    /^ok.*# SKIP/ { skipped++; next }
    /^ok/         { passed++ }
    END {
      if (skipped) print skipped " skipped"
      print passed + 0 " passed, " failed + 0 " failed"
      exit failed || !passed
    }' "$results"
}
