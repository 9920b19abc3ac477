// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Adds a context's doorbells, direct WQEs and work completions to the card's trace.
#pragma once

#include <infiniband/verbs.h>

namespace verbs {

// For one context at a time, whichever provider it has.
void trace_data_path(ibv_context* context);

}  // namespace verbs
