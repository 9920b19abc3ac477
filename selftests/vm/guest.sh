# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Puts what was built to use in a guest, without installing it.

if [[ ! -e /run/results/start ]]; then
  echo "error: this loads modules, so it runs only in a guest; see docs/testing.md" >&2
  exit 2
fi

MODULES=$BUILD/modules/$(uname -r)

# load_module FILE [PARAMETER...]: insmod, after the stock modules that FILE needs.
load_module() {
  local name needs
  name=$(basename "$1" .ko)
  [[ -d /sys/module/$name ]] && return
  needs=$(modinfo --field depends "$1") || return
  for name in ${needs//,/ }; do
    [[ -d /sys/module/$name ]] || modprobe "$name" || return
  done
  insmod "$@"
}

# Both modules, the stock ones that applications use them through, and the provider.
load_hnsx() {
  [[ -d /sys/module/rdma_ucm ]] || modprobe rdma_ucm || return
  load_module "$MODULES/hnsx.ko" && load_module "$MODULES/hnsx_soft.ko" || return
  echo "driver $BUILD/provider/libibverbs/libhnsx" >/etc/libibverbs.d/hnsx.driver
  export LD_LIBRARY_PATH=$BUILD/provider # for programs that link libhnsx
}

unload_hnsx() {
  rmmod hnsx_soft hnsx
}
