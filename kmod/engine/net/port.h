/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The Ethernet port of an engine, as its C++ sees it. Callers have bottom halves off. */
#ifndef HNSX_ENGINE_NET_PORT_H
#define HNSX_ENGINE_NET_PORT_H

#include "os/types.h"

HNSX_C_BEGIN

struct dst_entry;
struct hnsx_interface;
struct hnsx_port;
struct sk_buff;

#define HNSX_UNTAGGED 0xfff
#define HNSX_OTHER_LINK 0x1000
#define HNSX_TX_SOCKETS 64
#define HNSX_NO_SOCKET 0xff

/* A netdev's place in this host. */
struct hnsx_location {
	u64 netns; /* the namespace's cookie, which is never used again */
	u32 vrf; /* the ifindex of its VRF, or 0 */
	u32 ifindex;
};

/*
 * The tie of one address to its netdev. While it is open, the port gets the RoCEv2 packets of that
 * namespace and VRF. Opening and closing may sleep, and need bottom halves on. -ENODEV says that
 * the netdev has gone, or is no longer above the port's.
 *
 * A closed interface keeps its last location. Free it once no RCU reader can have it.
 */
int hnsx_interface_open(struct hnsx_port *port, u64 netns, u32 ifindex,
			struct hnsx_interface **interface);
void hnsx_interface_close(struct hnsx_interface *interface);
void hnsx_interface_free(struct hnsx_interface *interface);
/* Good until the interface is freed. Its VRF may change at any time. */
const struct hnsx_location *hnsx_interface_location(const struct hnsx_interface *interface);

/* A cached route. Release it before the frames' headers, their interface or their VLAN change. */
struct hnsx_flow {
	struct dst_entry *route;
	u32 route_cookie;
	u16 mtu; /* of the last route */
	u8 priority;
};

void hnsx_flow_release(struct hnsx_flow *flow);

/*
 * Room for IP and UDP headers of @outer bytes, then @inner more; NULL if memory is short. @payload
 * of those come just before the ICRC, and are placed where they are quickest to copy.
 */
struct sk_buff *hnsx_frame_alloc(u32 outer, u32 inner, u32 payload, u8 **bytes);
void hnsx_frame_free(struct sk_buff *frame);

/*
 * UDP segmentation offload (GSO). A frame may carry a batch of further UDP payloads, each as long
 * as its own but for the last, which may be shorter. The stack or the NIC makes packets of them: it
 * copies the headers, counts the IPv4 ID up, and sets the lengths and the checksums.
 *
 * The limit counts the frame itself. The room is NULL if there is none, and is good until the
 * next call on this CPU.
 */
u32 hnsx_gso_limit(struct hnsx_port *port);
u8 *hnsx_gso_room(struct sk_buff *frame, u32 length, u32 payload);
void hnsx_gso_append(struct sk_buff *frame, u32 length);

enum hnsx_tx_result {
	HNSX_TX_SENT, /* or queued */
	HNSX_TX_NO_ROOM, /* a queue dropped it */
	HNSX_TX_NO_INTERFACE,
	HNSX_TX_NO_ROUTE,
	HNSX_TX_TOO_LONG,
	HNSX_TX_FILTERED, /* a firewall, or another policy, refused it */
};

struct hnsx_sender {
	u32 cpu; /* frames of one CPU take one transmit queue, and so stay in order */
	u8 socket; /* is charged for the frame until it has left this host; or HNSX_NO_SOCKET */
};

/* Any context. The memory of the frames that are charged to a socket. */
u32 hnsx_port_queued(struct hnsx_port *port, u32 socket);
/* The memory that a frame would be charged with. */
u32 hnsx_frame_memory(const struct sk_buff *frame);
/* The bytes that wait in the interface's qdiscs, whoever sent them. Too slow for every turn. */
u32 hnsx_port_backlog(struct hnsx_port *port);

/* Without an interface a frame leaves as from a card: by the port's netdev, on that VLAN. */
struct hnsx_source {
	const struct hnsx_interface *interface;
	u16 vlan;
};

/* Where a packet has come in. */
struct hnsx_ingress {
	struct hnsx_location location;
	u16 vlan; /* on the port's netdev, or HNSX_OTHER_LINK if a card would not have seen it */
	bool in_port_netns;
};

/* Both take the frame. */
enum hnsx_tx_result hnsx_port_transmit(struct hnsx_port *port, struct hnsx_source source,
				       struct hnsx_flow *flow, struct sk_buff *frame,
				       struct hnsx_sender sender);
/* To the port's own address: it comes back later, without touching the netdev. */
enum hnsx_tx_result hnsx_port_loop(struct hnsx_port *port, struct sk_buff *frame,
				   const struct hnsx_ingress *ingress);

enum hnsx_icmp_kind {
	HNSX_ICMP_UNREACHABLE,
	HNSX_ICMP_PORT_CLOSED,
	HNSX_ICMP_PROHIBITED,
	HNSX_ICMP_TOO_BIG,
	HNSX_ICMP_HOP_LIMIT,
};

/* About a packet to the RoCEv2 port. Anybody can forge one. */
struct hnsx_icmp_error {
	enum hnsx_icmp_kind kind;
	u32 mtu; /* with HNSX_ICMP_TOO_BIG */
	u64 netns;
	u8 destination[16]; /* of that packet, as a GID */
	u8 bth[12]; /* all zero if it was not quoted */
};

/* Why an arrival was of no use, as near as the kernel's drop reasons can say. */
enum hnsx_drop {
	HNSX_NOT_DROPPED,
	HNSX_DROP_MALFORMED,
	HNSX_DROP_CHECKSUM,
	HNSX_DROP_NO_ADDRESS,
	HNSX_DROP_NO_QP,
	HNSX_DROP_REFUSED,
	HNSX_DROP_NO_BUFFER,
	HNSX_DROP_TOO_LONG,
};

/*
 * A packet to the RoCEv2 port, or a GSO batch of them for one QP, which shows one at a time. Whoever
 * is given one frees it.
 */
struct hnsx_arrival {
	struct hnsx_arrival *next;
	u8 *outer; /* the IP and UDP headers */
	u8 *inner;
	u32 inner_length;
	u16 outer_length;
	u8 following; /* packets of the batch that come after this one */
	u8 fragments; /* that the port has reached */

	/* For the holder's use, as next is. */
	u16 vlan;
	u8 gid_index;
	bool in_batch : 1; /* the port's: the outer part is then the batch's */
	bool overloaded : 1;
	bool to_group : 1; /* and so to no GID */
	u8 drop : 3; /* enum hnsx_drop, for hnsx_arrival_free */
	union {
		u32 cpu;
		u32 psn;
	};
	u64 deadline;
};

/* False if this was the last packet. */
bool hnsx_arrival_advance(struct hnsx_arrival *arrival);
/* Another hold on the present packet alone, or NULL if memory is short. */
struct hnsx_arrival *hnsx_arrival_clone(const struct hnsx_arrival *arrival);
void hnsx_arrival_free(struct hnsx_arrival *arrival);

HNSX_C_END

#endif /* HNSX_ENGINE_NET_PORT_H */
