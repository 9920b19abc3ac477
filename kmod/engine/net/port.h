/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The Ethernet port of an engine, as its C++ sees it. Callers have bottom halves off. */
#ifndef HNSX_ENGINE_NET_PORT_H
#define HNSX_ENGINE_NET_PORT_H

#include "os/types.h"

HNSX_C_BEGIN

struct dst_entry;
struct hnsx_port;
struct sk_buff;

#define HNSX_NO_VLAN 0xfff

/* Where frames go. Release it before changing the fields above the route. */
struct hnsx_flow {
	u8 source[16];
	u8 destination[16];
	u8 mac[6];
	u16 vlan;
	u16 source_port;
	u8 traffic_class;
	bool ipv4;

	struct dst_entry *route;
	u32 route_cookie;
};

void hnsx_flow_release(struct hnsx_flow *flow);

/* Room for an IP packet of @length bytes; NULL if memory is short. */
struct sk_buff *hnsx_frame_alloc(u32 length, u8 **bytes);
void hnsx_frame_free(struct sk_buff *frame);

/* Both take the frame, and return false if they know that it was dropped. */
bool hnsx_port_transmit(struct hnsx_port *port, struct hnsx_flow *flow, struct sk_buff *frame);
/* To the port's own address: it comes back later, without touching the netdev. */
bool hnsx_port_loop(struct hnsx_port *port, struct sk_buff *frame, u16 vlan);

HNSX_C_END

#endif /* HNSX_ENGINE_NET_PORT_H */
