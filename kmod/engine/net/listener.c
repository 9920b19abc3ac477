// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/slab.h>
#include <rdma/ib_verbs.h>

#include "engine/net/batch.h"
#include "engine/net/icmp.h"
#include "engine/net/listener.h"
#include "os/compat.h"

struct hnsx_socket {
	struct socket *socket; /* NULL unless it is open */
	struct nf_hook_ops hook;
};

struct hnsx_listener {
	struct list_head link;
	struct net *net;
	int vrf;
	struct hnsx_socket ipv4;
	struct hnsx_socket ipv6;
	struct list_head subscriptions;
	struct rcu_head rcu;
};

static LIST_HEAD(listeners);

/*
 * A socket in a VRF would clash with the one outside, so udp_sock_create() will not do. With
 * SO_REUSEPORT they can share the port, as only root's sockets then can.
 */
static int bind_socket(struct socket *socket, int vrf)
{
	/* The port lies at the same place in both families, and the rest is zero. */
	struct sockaddr_in6 any = {
		.sin6_family = socket->sk->sk_family,
		.sin6_port = htons(ROCE_V2_UDP_DPORT),
	};

	SOCK_INODE(socket)->i_uid = GLOBAL_ROOT_UID;
	socket->sk->sk_uid = GLOBAL_ROOT_UID;
	sock_set_reuseport(socket->sk);
	if (any.sin6_family == AF_INET6) {
		socket->sk->sk_ipv6only = true;
		udp_set_no_check6_rx(socket->sk, true);
	}
	return sock_bindtoindex(socket->sk, vrf, true) ?:
		       kernel_bind(socket, (void *)&any, sizeof(any));
}

static int open_socket(struct hnsx_listener *listener, int family, udp_tunnel_encap_rcv_t receive,
		       struct hnsx_socket *opened)
{
	struct udp_tunnel_sock_cfg tunnel = {
		.sk_user_data = &listener->subscriptions,
		.encap_type = 1,
		.encap_rcv = receive,
		.encap_err_lookup = hnsx_note_icmp_error,
	};
	struct socket *socket;
	int err;

	err = sock_create_kern(listener->net, family, SOCK_DGRAM, IPPROTO_UDP, &socket);
	if (err)
		return err;
	err = bind_socket(socket, listener->vrf);
	if (err) {
		sock_release(socket);
		return err;
	}
	setup_udp_tunnel_sock(listener->net, hnsx_tunnel_to_set_up(socket), &tunnel);
	/* A tunnel wants a sum of each payload for its inner packet, and we have none. */
	inet_dec_convert_csum(socket->sk);
	err = hnsx_batches_allow(socket->sk, &opened->hook);
	if (err)
		udp_tunnel_sock_release(hnsx_tunnel_to_release(socket));
	else
		opened->socket = socket;
	return err;
}

static void close_socket(struct hnsx_socket *opened)
{
	if (!opened->socket)
		return;
	hnsx_batches_forbid(opened->socket->sk, &opened->hook);
	udp_tunnel_sock_release(hnsx_tunnel_to_release(opened->socket));
}

static void close_if_unused(struct hnsx_listener *listener)
{
	if (!list_empty(&listener->subscriptions))
		return;
	list_del(&listener->link);
	close_socket(&listener->ipv4);
	close_socket(&listener->ipv6);
	kfree_rcu(listener, rcu);
}

static struct hnsx_listener *get_listener(struct net *net, int vrf, udp_tunnel_encap_rcv_t receive)
{
	struct hnsx_listener *listener;
	int err;

	list_for_each_entry(listener, &listeners, link) {
		if (net_eq(listener->net, net) && listener->vrf == vrf)
			return listener;
	}

	listener = kzalloc(sizeof(*listener), GFP_KERNEL);
	if (!listener)
		return ERR_PTR(-ENOMEM);
	listener->net = net;
	listener->vrf = vrf;
	INIT_LIST_HEAD(&listener->subscriptions);
	list_add(&listener->link, &listeners);

	err = open_socket(listener, AF_INET, receive, &listener->ipv4);
	if (!err && ipv6_mod_enabled())
		err = open_socket(listener, AF_INET6, receive, &listener->ipv6);
	if (!err)
		return listener;
	close_if_unused(listener);
	return ERR_PTR(err);
}

struct hnsx_subscription *hnsx_subscribe(struct net *net, int vrf, struct hnsx_port *port,
					 udp_tunnel_encap_rcv_t receive)
{
	struct hnsx_listener *listener = get_listener(net, vrf, receive);
	struct hnsx_subscription *subscription;

	if (IS_ERR(listener))
		return ERR_CAST(listener);
	list_for_each_entry(subscription, &listener->subscriptions, link) {
		if (subscription->port == port) {
			subscription->users++;
			return subscription;
		}
	}

	subscription = kmalloc(sizeof(*subscription), GFP_KERNEL);
	if (!subscription) {
		close_if_unused(listener);
		return ERR_PTR(-ENOMEM);
	}
	*subscription =
		(struct hnsx_subscription){ .listener = listener, .port = port, .users = 1 };
	list_add_tail_rcu(&subscription->link, &listener->subscriptions);
	return subscription;
}

void hnsx_unsubscribe(struct hnsx_subscription *subscription)
{
	if (--subscription->users)
		return;
	list_del_rcu(&subscription->link);
	close_if_unused(subscription->listener);
	kfree_rcu(subscription, rcu);
}
