// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/ipv6.h>
#include <net/sch_generic.h>
#include <net/sock.h>

#include "engine/engine.h"
#include "engine/net/sockets.h"

/* What a UDP socket is born with. It is put back for frames that outlive this module. */
static void (*default_write_space)(struct sock *sk);

/* While a frame's destructor runs, one byte of its charge is left. */
static u32 queued_in(const struct sock *sk)
{
	u32 bytes = sk_wmem_alloc_get(sk);

	return bytes < SKB_TRUESIZE(0) ? 0 : bytes;
}

u32 hnsx_port_queued(struct hnsx_port *port, u32 socket)
{
	u32 bytes = 0;

	rcu_read_lock();
	if (rcu_dereference(port->netdev))
		bytes = queued_in(port->sockets[socket].socket->sk);
	rcu_read_unlock();
	return bytes;
}

u32 hnsx_frame_memory(const struct sk_buff *frame)
{
	return frame->truesize;
}

u32 hnsx_port_backlog(struct hnsx_port *port)
{
	struct Qdisc *last = NULL;
	struct net_device *netdev;
	u32 i, total = 0;

	rcu_read_lock();
	netdev = rcu_dereference(port->netdev);
	for (i = 0; netdev && i < netdev->real_num_tx_queues; i++) {
		struct Qdisc *qdisc = rcu_dereference(netdev_get_tx_queue(netdev, i)->qdisc);
		u32 frames, bytes;

		/* One qdisc may serve all of the queues. */
		if (qdisc == last)
			continue;
		qdisc_qstats_qlen_backlog(qdisc, &frames, &bytes);
		total += bytes;
		last = qdisc;
	}
	rcu_read_unlock();
	return total;
}

static void frame_left(struct sock *sk)
{
	struct hnsx_tx_socket *owner;

	rcu_read_lock();
	owner = rcu_dereference_sk_user_data(sk);
	if (owner)
		hnsx_engine_frame_left(owner->port->engine, owner - owner->port->sockets,
				       queued_in(sk));
	rcu_read_unlock();
}

static void release_sockets(struct hnsx_port *port, unsigned int count)
{
	while (count--)
		sock_release(port->sockets[count].socket);
	sock_release(port->without_path_mtu);
}

/* An IPv6 socket has the settings of both families. */
static int open_without_path_mtu(struct net *net, struct socket **socket)
{
	int family = ipv6_mod_enabled() ? AF_INET6 : AF_INET;
	int err = sock_create_kern(net, family, SOCK_DGRAM, IPPROTO_UDP, socket);

	if (err)
		return err;
	inet_sk((*socket)->sk)->pmtudisc = IP_PMTUDISC_PROBE;
	if (family == AF_INET6)
		inet6_sk((*socket)->sk)->pmtudisc = IPV6_PMTUDISC_PROBE;
	return 0;
}

int hnsx_sockets_open(struct hnsx_port *port, struct net *net)
{
	int err = open_without_path_mtu(net, &port->without_path_mtu);
	unsigned int i;

	if (err)
		return err;
	for (i = 0; i < HNSX_TX_SOCKETS; i++) {
		struct hnsx_tx_socket *each = &port->sockets[i];

		err = sock_create_kern(net, AF_INET, SOCK_DGRAM, IPPROTO_UDP, &each->socket);
		if (err) {
			release_sockets(port, i);
			return err;
		}
		each->port = port;
		default_write_space = each->socket->sk->sk_write_space;
		each->socket->sk->sk_write_space = frame_left;
		rcu_assign_sk_user_data(each->socket->sk, each);
	}
	return 0;
}

void hnsx_sockets_close(struct hnsx_port *port)
{
	unsigned int i;

	for (i = 0; i < HNSX_TX_SOCKETS; i++) {
		struct sock *sk = port->sockets[i].socket->sk;

		rcu_assign_sk_user_data(sk, NULL);
		WRITE_ONCE(sk->sk_write_space, default_write_space);
	}
	/* After this, no frame is being charged and no callback is running. */
	synchronize_net();
	release_sockets(port, HNSX_TX_SOCKETS);

	/* QPs that wait for their frames would otherwise wait for ever. */
	local_bh_disable();
	for (i = 0; i < HNSX_TX_SOCKETS; i++)
		hnsx_engine_frame_left(port->engine, i, 0);
	local_bh_enable();
}
