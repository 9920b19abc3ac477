# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
add_library(fake-gpu MODULE fake_gpu.cpp)
