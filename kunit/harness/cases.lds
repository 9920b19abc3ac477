/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Gathers what each TEST() declares into one array. */
SECTIONS {
  .rodata.hnsx_kunit_cases 0 : {
    hnsx_kunit_cases = .;
    *(.hnsx_kunit_case)
    hnsx_kunit_cases_end = .;
  }
}
