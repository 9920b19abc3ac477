/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What hnae3 calls when a function comes, goes or is reset. */
#ifndef HNSX_PCI_CLIENT_H
#define HNSX_PCI_CLIENT_H

#include <hnae3.h>

extern const struct hnae3_client_ops hnsx_client_ops;

#endif /* HNSX_PCI_CLIENT_H */
