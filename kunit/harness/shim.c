// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "shim.h"

struct kunit_shim kunit_shim;
EXPORT_SYMBOL_GPL(kunit_shim);
