# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2154
# For the benchmarks that count instructions.

# Where these are modules, nothing loads them, and the kernel would take CRCs by table.
modprobe --quiet --all crc32-pclmul crc32c-intel || true

# print_counts COLUMN...
print_counts() {
  local row column
  printf '\n%-50s' 'Instructions for one message'
  printf '%10s' "$@"
  for row in "${rows[@]}"; do
    printf '\n%-50s' "$row"
    for column; do
      if [[ ${figures[$row,$column]-} ]]; then
        printf '%10.0f' "${figures[$row,$column]% }"
      else
        printf '%10s' -
      fi
    done
  done
  printf '\n\n'
}
