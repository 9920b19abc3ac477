/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What a build with HNSX_TESTING=1 adds to hnsx_soft: fault injection, and the imitation of cards.
 * Without it, nothing else in this folder is compiled.
 */
#ifndef HNSX_ENGINE_TESTING_TESTING_H
#define HNSX_ENGINE_TESTING_TESTING_H

#include "engine/link/soft.h"

#ifdef HNSX_TESTING

void hnsx_imitation_init(void);
/* The engine that the module's parameters ask for. Changes the identity in @soft->bus to match. */
struct hnsx_engine *hnsx_create_engine_for(struct hnsx_soft *soft);

void hnsx_faults_init(void);
void hnsx_faults_exit(void);
/* The device's files in debugfs, which go with it. */
void hnsx_faults_add(struct hnsx_soft *soft);

#else

static inline struct hnsx_engine *hnsx_create_engine_for(struct hnsx_soft *soft)
{
	return hnsx_engine_create(&soft->port, &soft->settings);
}

static inline void hnsx_imitation_init(void)
{
}

static inline void hnsx_faults_init(void)
{
}

static inline void hnsx_faults_exit(void)
{
}

static inline void hnsx_faults_add(struct hnsx_soft *soft)
{
}

#endif

#endif /* HNSX_ENGINE_TESTING_TESTING_H */
