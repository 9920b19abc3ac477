# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The front door. "make help" lists the targets; docs/testing.md has the settings.

define HELP
make [KDIR=DIR] [KSRC=DIR]       build the modules and the provider (default: the running kernel)
make install [KDIR=] [DESTDIR=]  install them under /usr; "make uninstall" undoes it
make deb                         build the Debian packages into build/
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

SUPPORTED_KERNELS := $(shell bash -c '. scripts/common.sh; echo $${SUPPORTED_KERNELS[*]}')
ifneq ($(KERNEL),$(filter $(SUPPORTED_KERNELS),$(firstword $(KERNEL))))
$(error KERNEL='$(KERNEL)' is not supported; choose one of: $(SUPPORTED_KERNELS))
endif
guest_kernel := $(or $(KERNEL),$(lastword $(SUPPORTED_KERNELS)))
guest_kdir := build/kernels/$(guest_kernel)/headers
KDIR ?= $(if $(KERNEL),$(guest_kdir),/lib/modules/$(shell uname -r)/build)

# Each step uses every core by itself.
.NOTPARALLEL:
.SILENT:
.PHONY: all modules provider install uninstall deb guest vm demo bench
.PHONY: test-install test-upstream test-arm64 test-debug fuzz soak
.PHONY: check test test-all host-test kunit system-test lint format help clean distclean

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

deb:
	scripts/build-debs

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
	scripts/build-cmake tests cm-storm qp-memory
	selftests/vm/run selftests/demo

bench: guest
	selftests/bench/run

check test test-all host-test kunit system-test:
	selftests/run $@

test-install test-upstream test-arm64 test-debug:
	selftests/long/$(@:test-%=%)/run

fuzz soak:
	selftests/long/$@/run

lint:
	scripts/lint

format:
	scripts/format

help:
	echo "$$HELP"

outputs := arm64 bench deb fuzz installed kunit modules mypy newer-verbs provider tests tidy upstream vm
clean:
	rm -rf $(addprefix $(BUILD)/,*.deb *.tap $(outputs))

distclean: clean
	rm -rf build/kernels
