# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Teaches kbuild freestanding C++20. C++ gets the kernel's code-generation flags, but neither its
# headers nor its CONFIG_ symbols.

ccflags-y += -I$(obj) $(if $(HNSX_WERROR),-Werror)

# objects_in DIRECTORIES: an object for each source file in them.
sources_in = $(sort $(wildcard $(foreach dir,$1,$(src)/$(dir)/*.c $(src)/$(dir)/*.cpp)))
objects_in = $(call no_twins,$(patsubst $(src)/%,%.o,$(basename $(call sources_in,$1))))
no_twins = $(foreach object,$1,$(if $(word 2,$(filter $(object),$1)), \
	$(error $(object) has both a .c and a .cpp source; rename one),$(object)))

# as_one_unit MAIN,OBJECTS: OBJECTS, with all their C++ compiled into MAIN. A call between files can
# then be inlined, and only what is marked [[gnu::used]] is left for others to call.
cxx_of = $(wildcard $(patsubst %.o,$(src)/%.cpp,$1))
# Linux 6.1's objtool refuses the cold part of a function that has a long name.
one_unit_flags := -fwhole-program -fbuiltin -fno-conserve-stack -fno-reorder-blocks-and-partition
as_one_unit = $(eval CFLAGS_$1 += $(one_unit_flags) $$(addprefix -include ,$(call cxx_of,$(filter-out $1,$2)))) \
	$1 $(foreach object,$2,$(if $(call cxx_of,$(object)),,$(object)))

cxx_c_only := -std=% -Wstrict-prototypes -Wmissing-prototypes -Wno-pointer-sign \
	-Wdeclaration-after-statement -Wno-override-init -Werror=strict-prototypes \
	-Werror=implicit-% -Werror=designated-init -Werror=incompatible-pointer-types \
	-Wno-unterminated-string-initialization

# -g1 keeps line numbers and leaves out the C++ types that pahole cannot turn into BTF.
# KASAN pads every temporary, and doubles the kernel's stacks to match.
cxx_flags = -Wp,-MMD,$(depfile) $(filter-out $(cxx_c_only),$(_c_flags) $(modkern_cflags)) \
	-std=gnu++20 -ffreestanding -fno-exceptions -fno-rtti -fno-threadsafe-statics \
	-fno-use-cxa-atexit -fno-gnu-unique -fcheck-new -g1 $(if $(CONFIG_LOCKDEP),-DHNSX_CHECK_LOCKS) \
	$(if $(CONFIG_ARM64),-mno-outline-atomics) $(if $(CONFIG_KASAN),-Wframe-larger-than=4096) \
	$(cxx_size_checks)

# Limits on the sizes of objects are checked for the stock kernels that we test. Another kernel's
# locks and timers may be larger.
cxx_size_checks := $(if $(HNSX_WERROR),$(if $(CONFIG_LOCKDEP),,-DHNSX_CHECK_SIZES))

# Each object that includes kmod/os must depend on this.
kernel_sizes := $(obj)/generated/kernel_sizes.h
targets += scripts/cxx_sizes.s
$(kernel_sizes): $(obj)/scripts/cxx_sizes.s FORCE
	$(call filechk,offsets,HNSX_KERNEL_SIZES_H)

cxx_library := $(obj)/scripts/cxx_library.hpp
targets += scripts/cxx_library.hpp.gch
quiet_cmd_cxx_library = PCH     $@
      cmd_cxx_library = $(CC) -x c++-header $(cxx_flags) -o $@ $<
$(cxx_library).gch: part-of-module := y
$(cxx_library).gch: $(cxx_library) FORCE
	$(call if_changed_dep,cxx_library)

# A stock kernel never runs a module's static constructors, so having one is an error.
# "ld -r" dissolves COMDAT groups, which the module link would discard from under objtool's tables.
quiet_cmd_cxx = CXX $(quiet_modtag) $@
      cmd_cxx = $(CC) -x c++ -include $(cxx_library) $(cxx_flags) -c -o $@.tmp $<; \
	if $(NM) $@.tmp | grep -q _GLOBAL__sub_I_; then \
		echo "$<: error: static constructor; use constinit" >&2; exit 1; \
	fi; \
	$(LD) $(KBUILD_LDFLAGS) -r --force-group-allocation -T $(src)/scripts/cxx.lds -o $@ $@.tmp; \
	rm $@.tmp $(cmd_objtool)

define rule_cxx
	$(call cmd_and_fixdep,cxx)
	$(call cmd,gen_objtooldep)
endef

$(obj)/%.o: $(src)/%.cpp $(cxx_library).gch FORCE
	$(call if_changed_rule,cxx)
