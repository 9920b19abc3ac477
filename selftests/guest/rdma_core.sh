#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# rdma-core's own tests. They skip what a device lacks, so a feature that went missing would fail
# none of them: hence a skip that is not expected is a failure.
. "$TOP/selftests/lib/system.sh"

readonly LEAST_TESTS=170
# Device memory, raw packet QPs, tag matching.
MAY_BE_SKIPPED='DMTest|DeviceMemory|test_flow|_raw_qp|test_rss|test_tag_matching'
# In later releases: DMA handles, confidential guests, and a card's PTP clock.
MAY_BE_SKIPPED+='|test_dmah|_bounce_device|test_phc_timestamp'
if [[ -e /dev/udmabuf ]]; then
  GPU=$BUILD/tests/selftests/programs/rdma-core/libfake-gpu.so
else
  GPU='' MAY_BE_SKIPPED+='|DmaBuf'
fi

# check_suite SETTING: a case for each test, and one more only if the run as a whole went wrong.
check_suite() {
  local line name cases_before=$cases failures_before=$failures least=$LEAST_TESTS only=()
  if [[ ${ONLY_CASE-} ]]; then
    [[ $ONLY_CASE == "$1: "* ]] || return 0
    name=${ONLY_CASE#*: } least=1
    only=("${name%% *}")
  fi
  run_case env LD_PRELOAD="$GPU" \
    "$TOP/selftests/programs/rdma-core/run.py" --gid "${GID[client]}" "${DEV[client]}" "${only[@]}"
  while IFS= read -r line; do
    name=${line#* - }
    case $line in
      'ok '*' # SKIP '*)
        if [[ ${name%% *} =~ $MAY_BE_SKIPPED ]]; then
          report 0 "$1: $name"
        else
          report 1 "$1: ${name/SKIP/must not be skipped:}"
        fi
        ;;
      'ok '*) report 0 "$1: $name" ;;
      'not ok '*) report 1 "$1: $name" ;;
      1..*) ;;
      *) echo "# ${line#\# }" ;;
    esac
  done <"$SCRATCH/output"
  if ((case_status && failures == failures_before || cases - cases_before < least)); then
    IN_ORDER=1 report 1 "$1: $LEAST_TESTS or more tests run to the end, with no report from the kernel"
  fi
}

sysctl --quiet vm.nr_hugepages=4
own_address hnsx
settings=('off,0')
if on_every_path; then settings=({on,off}','{0,1}); fi
for setting in "${settings[@]}"; do
  local_copy "${setting%,*}"
  HNS_DCA=${setting#*,} check_suite "rdma-core, local_copy ${setting%,*}, HNS_DCA=${setting#*,}"
done
sysctl --quiet vm.nr_hugepages=0
