/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The routes of frames. */
#ifndef HNSX_ENGINE_NET_ROUTE_H
#define HNSX_ENGINE_NET_ROUTE_H

#include "engine/net/netdev.h"

/* For an RCU reader. Unless the flow's route is still good, finds one for a frame of @netdev. */
bool hnsx_flow_route(struct hnsx_flow *flow, struct net *net, struct net_device *netdev,
		     struct sk_buff *skb);

/* For an RCU reader. Whether only a path MTU that ICMP has taught the route may stop the frame. */
bool hnsx_meets_learnt_mtu(const struct dst_entry *route, const struct sk_buff *skb);

#endif /* HNSX_ENGINE_NET_ROUTE_H */
