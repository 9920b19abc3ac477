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
# one case has failed. REPEAT is the command that runs the stage again.
record() {
  local tap
  tap=$(mktemp "$results.XXXXXX")
  step "$1"
  if { ! "${@:2}" | tee "$tap" || ! grep -q '^ok' "$tap"; } && ! grep -q '^not ok' "$tap"; then
    echo "not ok - $1" | tee -a "$tap"
  fi
  # Stages may end at the same time.
  # shellcheck disable=SC2016,SC2094
  STAGE=$1 REPEAT=${REPEAT-} flock "$results" awk '
    function repeat(command) { if (failed && command) print "# repeat: " command; failed = 0 }
    sub(/^# repeat: /, "") { repeat($0); next }
    /^(not )?ok [0-9 ]*- / {
      repeat(ENVIRON["REPEAT"])
      failed = /^not/
      sub(/^[^-]*- /, "")
      print (failed ? "not ok" : "ok") " - " ENVIRON["STAGE"] ": " $0
    }
    END { repeat(ENVIRON["REPEAT"]) }' "$tap" >>"$results"
  rm "$tap"
}

# record_beside STAGE COMMAND...: as record, but in the background, once fewer than GUESTS stages are
# running. It shows progress and failures only. Call "wait" after the last.
record_beside() {
  while (($(jobs -rp | wc -l) >= GUESTS)); do wait -n || true; done
  record "$@" 2>&1 | grep --line-buffered -vE '^(ok |1\.\.)' | while IFS= read -r line; do
    printf '%3d:%02d %s| %s\n' $((SECONDS / 60)) $((SECONDS % 60)) "$1" "$line"
  done &
}

# Lists the failed runs with the commands that repeat them, then counts each test once. A verdict's
# name is "SETTING: ...: TEST", and a test that ran in several settings has the worst of its
# verdicts: failed, then skipped, then passed.
summarize() {
  awk '
    BEGIN { PASSED = 1; SKIPPED = 2; FAILED = 3 }
    /^#/ { print; next }
    {
      runs++
      verdict = /^not ok/ ? FAILED : / # SKIP/ ? SKIPPED : PASSED
      if (verdict == FAILED) print
      sub(/ # .*/, "")
      sub(/.*: /, "")
      if (verdict > worst[$0]) worst[$0] = verdict
    }
    END {
      for (test in worst) { tests++; count[worst[test]]++ }
      if (runs > tests) print runs " runs of " tests " tests"
      printf "%d passed, %d failed", count[PASSED], count[FAILED]
      print count[SKIPPED] ? ", " count[SKIPPED] " skipped" : ""
      exit count[FAILED] || !count[PASSED]
    }' "$results"
}
