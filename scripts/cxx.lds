/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Folds the section of each inline function and template into the ordinary ones. */
SECTIONS {
  .text 0 : { *(.text .text.*) }
  .rodata 0 : { *(.rodata .rodata._Z*) }
  .data 0 : { *(.data .data.*) }
  .bss 0 : { *(.bss .bss.*) }
}
