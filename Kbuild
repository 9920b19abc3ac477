# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# A module is every C and C++ file in its directories. Build with "make", which runs kbuild on a
# mirror of this tree and so keeps objects out of it.

include $(src)/scripts/cxx.mk
include $(src)/scripts/probes.mk

ccflags-y += -I$(src)/include -I$(src)/kmod

hnsx-y := $(call objects_in,kmod/os kmod/bus kmod/verbs kmod/driver kmod/driver/*)
hnsx_soft-y := $(call objects_in,kmod/engine kmod/engine/*)
# HNSX_TESTING=1 adds fault injection and the imitation of cards.
ifeq ($(HNSX_TESTING),1)
$(foreach object,$(filter kmod/engine/module.o kmod/engine/testing/%,$(hnsx_soft-y)), \
	$(eval CFLAGS_$(object) := -DHNSX_TESTING))
else
hnsx_soft-y := $(filter-out kmod/engine/testing/%,$(hnsx_soft-y))
endif
hnsx_soft-y := $(call as_one_unit,kmod/engine/engine.o,$(hnsx_soft-y))
# HNSX_HNAE3 is the directory of the kernel's hnae3.h, which is in no headers package.
ifneq ($(HNSX_HNAE3),)
hnsx_pci-y := $(call objects_in,kmod/pci)
$(foreach object,$(hnsx_pci-y),$(eval CFLAGS_$(object) := -I$(HNSX_HNAE3)))
endif

$(addprefix $(obj)/,$(hnsx-y) $(hnsx_soft-y) $(hnsx_pci-y)): $(kernel_sizes) $(kernel_features)

HNSX_MODULES ?= hnsx hnsx_soft hnsx_pci
obj-m += $(foreach module,$(HNSX_MODULES),$(if $($(module)-y),$(module).o))
