/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* GSO batches that come from this host, as over a veth, are received without being segmented. */
#ifndef HNSX_ENGINE_NET_BATCH_H
#define HNSX_ENGINE_NET_BATCH_H

#include <linux/netfilter.h>

#include "engine/net/netdev.h"

#define ARRIVAL(skb) hnsx_unwrap(struct hnsx_arrival, &(skb)->cb)

static inline struct sk_buff *hnsx_skb_of(const struct hnsx_arrival *arrival)
{
	return container_of((void *)arrival, struct sk_buff, cb);
}

/* Between these, batches for that socket reach it whole. @hook must last as long. */
int hnsx_batches_allow(struct sock *sk, struct nf_hook_ops *hook);
void hnsx_batches_forbid(struct sock *sk, struct nf_hook_ops *hook);

/* @skb starts at its UDP header. Whether each packet is in one piece, and all are for one QP. */
bool hnsx_batch_is_usable(struct sk_buff *skb);
/* Points the arrival of such an skb to the first packet. */
void hnsx_batch_start(struct sk_buff *skb);

#endif /* HNSX_ENGINE_NET_BATCH_H */
