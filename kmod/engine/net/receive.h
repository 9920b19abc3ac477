/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The two ways in for frames. */
#ifndef HNSX_ENGINE_NET_RECEIVE_H
#define HNSX_ENGINE_NET_RECEIVE_H

#include "engine/net/netdev.h"

/* For the sockets of listener.h. */
int hnsx_receive_from_socket(struct sock *sk, struct sk_buff *skb);
/* For a port's loop_tasklet. */
void hnsx_receive_looped(struct tasklet_struct *tasklet);

#endif /* HNSX_ENGINE_NET_RECEIVE_H */
