/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef HNSX_ENGINE_NET_ICMP_H
#define HNSX_ENGINE_NET_ICMP_H

struct sk_buff;
struct sock;

/* The encap_err_lookup of a listener's sockets. */
int hnsx_note_icmp_error(struct sock *sk, struct sk_buff *skb);

#endif /* HNSX_ENGINE_NET_ICMP_H */
