/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The files in debugfs that inject faults. */
#ifndef HNSX_ENGINE_LINK_FAULTS_H
#define HNSX_ENGINE_LINK_FAULTS_H

#include "engine/link/soft.h"

void hnsx_faults_init(void);
void hnsx_faults_exit(void);

/* The files go with the device. */
void hnsx_faults_prepare(struct hnsx_soft *soft);

#endif /* HNSX_ENGINE_LINK_FAULTS_H */
