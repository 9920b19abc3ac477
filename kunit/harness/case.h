/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* All that passes between the C++ suites and KUnit. */
#ifndef HNSX_KUNIT_CASE_H
#define HNSX_KUNIT_CASE_H

struct kunit;

struct hnsx_kunit_case {
	const char *suite;
	const char *name;
	void (*run)(struct kunit *test);
};

/* Fails the running case, which carries on. */
void hnsx_kunit_fail(const char *file, int line, const char *format, ...);

#endif
