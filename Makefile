# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The front door. "make help" lists the targets; docs/testing.md has the settings.

define HELP
make [KDIR=DIR] [KSRC=DIR]       build the modules and the provider (default: the running kernel)
make install [KDIR=] [DESTDIR=]  install them under /usr; "make uninstall" undoes it
make deb, make rpm               build the Debian, or the RPM, packages into build/
make demo                        a two-minute tour of hnsx, in a VM
make vm [CMD='...'] [KERNEL=]    a shell, or one command, in a VM that has hnsx0 up
make check                       the host tests, KUnit and one case of each feature
make test [KERNEL=]              every test once, on the newest kernel
make test-all                    every kernel, topology and long run
make host-test, kunit, system-test [KERNEL=] [ONLY=] [CASE=]   one part of those
make test-install                the packages and "make install", on a fresh Debian
make test-upstream, test-arm64   the engine under the mainline driver; everything on arm64
make test-debug, fuzz, soak      the tests under KASAN and lockdep; fuzzing; a long rough run
make bench [KERNEL=] [ONLY=]     speed and memory, beside rxe
make lint, make format           check, or fix, the style
make clean                       remove what was built; "distclean" the unpacked kernels too
endef

# CMD and CASE are the user's text: keep make from expanding them, here or in a sub-make.
override GUEST_COMMAND := $(value CMD)
override ONLY_CASE := $(value CASE)
unexport CMD CASE
MAKEOVERRIDES :=
MAKEFLAGS += --no-builtin-rules --no-print-directory

BUILD ?= build
override BUILD := $(abspath $(BUILD))
JOBS ?= $(shell nproc)
export BUILD DESTDIR GUEST_COMMAND HELP JOBS KERNEL KSRC ONLY ONLY_CASE

ask = $(shell bash -c '. scripts/common.sh; $1')
known_kernels := $(call ask,echo $${KNOWN_KERNELS[*]})
ifneq ($(KERNEL),$(filter $(known_kernels),$(firstword $(KERNEL))))
$(error KERNEL='$(KERNEL)' is not supported; choose one of: $(known_kernels))
endif
other_suite := $(if $(KERNEL),$(call ask,suite_for $(KERNEL)))
guest_kernel := $(or $(KERNEL),$(call ask,echo $$DEFAULT_KERNEL))
guest_kdir := build/kernels/$(guest_kernel)/headers
KDIR ?= $(if $(KERNEL),$(guest_kdir),/lib/modules/$(shell uname -r)/build)

# Each step uses every core by itself.
.NOTPARALLEL:
.SILENT:
.PHONY: all modules provider install uninstall deb rpm guest vm demo bench
.PHONY: test-install test-upstream test-arm64 test-debug fuzz soak
.PHONY: check test test-all host-test kunit system-test lint format help clean distclean

ifneq ($(other_suite),)
# That kernel is built for, and booted, with the tools of the Debian release that has it.
all modules provider deb rpm guest vm demo bench check test kunit system-test \
test-install test-upstream test-debug:
	CMD="$$GUEST_COMMAND" CASE="$$ONLY_CASE" scripts/on-debian $(other_suite) make $@

install uninstall test-all host-test test-arm64 fuzz soak:
	$(error make $@ does not go with KERNEL=$(KERNEL), which is not this system's)
else
all: modules provider

modules:
	$(if $(KERNEL),scripts/fetch-kernel $(KERNEL))
	scripts/build-modules '$(KDIR)'

provider:
	scripts/build-cmake provider

install: all
	scripts/install '$(KDIR)'

uninstall: provider
	scripts/install --undo '$(KDIR)'

deb rpm:
	scripts/build-$@s

# All that a guest with hnsx0 needs.
guest:
	scripts/install-packages build vm
	scripts/fetch-kernel $(guest_kernel)
	ONLY= HNSX_TESTING=1 scripts/build-modules $(guest_kdir)
	scripts/build-cmake provider

vm: guest
ifeq ($(GUEST_COMMAND),)
	selftests/vm/run --terminal selftests/vm/with-hnsx0 env PS1='guest:\w# ' bash --norc
else
	selftests/vm/run selftests/vm/with-hnsx0 bash -c "$$GUEST_COMMAND"
endif

demo: guest
	scripts/install-packages demo
	scripts/build-cmake tests cm-storm qp-memory stage-fault
	selftests/vm/run selftests/demo

bench: guest
	selftests/bench/run

check test test-all host-test kunit system-test:
	selftests/run $@

test-install test-upstream test-arm64 test-debug:
	selftests/long/$(@:test-%=%)/run

fuzz soak:
	selftests/long/$@/run
endif

lint:
	scripts/lint

format:
	scripts/format

help:
	echo "$$HELP"

outputs := arm64 bench deb fuzz installed kunit modules mypy provider rpm tests tidy upstream vm
clean:
	rm -rf $(addprefix $(BUILD)/,*.deb *.rpm *.tap $(outputs))

distclean: clean
	rm -rf build/kernels 2>/dev/null || sudo rm -rf --one-file-system build/kernels
