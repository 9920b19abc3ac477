// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The kernel's __printf(), for C++.
#pragma once

#define HNSX_PRINTF(string, first) [[gnu::format(printf, string, first)]]
