// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Each reason in words. docs/troubleshooting.md lists them too.
#pragma once

#include "hw/reason.hpp"

namespace hnsx::hw {

struct ReasonText {
  Reason reason;
  const char* name;
  const char* meaning;
  const char* advice;
};

inline constexpr ReasonText kReasonTexts[] = {
    {Reason::MovedToError, "moved_to_error",
     "the QP's owner moved it to the error state, as a disconnect does",
     "Nothing, if the connection was meant to end. Otherwise see why the peer disconnected."},
    {Reason::DeviceLost, "device_lost", "the device was reset or removed",
     "See the kernel log, and open the device again."},
    {Reason::CqOverrun, "cq_overrun", "a completion queue of the QP overflowed",
     "Make the CQ as deep as the work that can be outstanding on it."},
    {Reason::Memlock, "memlock", "pinning the memory would have exceeded the memlock limit",
     "Raise it: ulimit -l, LimitMEMLOCK= in a systemd unit, or --ulimit memlock= for a container."},
    {Reason::LkeyUnknown, "lkey_unknown", "the local key is unknown, or no longer valid",
     "Use the lkey of a region that is still registered."},
    {Reason::LkeyWrongPd, "lkey_wrong_pd", "the local key belongs to another protection domain",
     "Register the memory in the PD of the QP, or of its SRQ."},
    {Reason::LkeyRightMissing, "lkey_right_missing",
     "the local region lacks the right for this access",
     "Register it with IBV_ACCESS_LOCAL_WRITE. A window has no local access."},
    {Reason::LkeyOutOfRange, "lkey_out_of_range", "the local buffer lies outside its region",
     "Check the address and the length of each SGE."},
    {Reason::LkeyUnmapped, "lkey_unmapped",
     "a page of the local on-demand region is not mapped for this access",
     "Keep the memory mapped until the work has completed."},
    {Reason::BadRequest, "bad_request",
     "the work request is malformed, or not one that this QP takes",
     "Check its opcode and flags, and that nothing has overwritten the send queue."},
    {Reason::BadLength, "bad_length",
     "the work request has a length that its operation does not allow",
     "Keep a message within 2 GiB and a datagram within 4,096 bytes, and give an atomic its "
     "width."},
    {Reason::KeyChangeRefused, "key_change_refused",
     "a bind, invalidation or fast registration was refused",
     "Check the key, its state and PD, and the range and rights that the region allows."},
    {Reason::ReceiveTooShort, "receive_too_short",
     "the message is longer than the receive that was posted for it",
     "Post longer receives. A datagram needs 40 bytes more than its payload."},
    {Reason::NoAddress, "no_address", "the QP's source address is gone from its interface",
     "Put the address back, or connect with a GID that is listed."},
    {Reason::NoRoute, "no_route", "there is no route to the peer",
     "Add one. ip route get PEER from SOURCE shows what the kernel finds."},
    {Reason::RouteTooNarrow, "route_too_narrow",
     "the path MTU is too large for the route to the peer",
     "Connect with a smaller path MTU, or raise the MTU of the route and its interface."},
    {Reason::LocalFirewall, "local_firewall", "this host's firewall drops the packets",
     "Allow UDP port 4791 on the way out."},
    {Reason::HostQueueFull, "host_queue_full", "this host's queue drops the packets",
     "See the drops in tc -s qdisc, and any egress filter."},
    {Reason::PeerSilent, "peer_silent",
     "the peer does not answer: a firewall drops UDP port 4791, or the peer is down, or its QP is "
     "gone",
     "Run hnsx-doctor with the peer's address, and on the peer."},
    {Reason::PeerQpSilent, "peer_qp_silent",
     "the peer's host answers other QPs, but not this one: its QP is gone or in error, or has "
     "another number",
     "See whether the peer's program has ended, and run hnsx-doctor there."},
    {Reason::PeerUnreachable, "peer_unreachable",
     "ICMP says that the peer's address cannot be reached",
     "Check the peer's address, and the routes on the way."},
    {Reason::PeerNotListening, "peer_not_listening",
     "ICMP says that UDP port 4791 is closed at the peer's address",
     "Check the address, that the peer has an RDMA link on it, and that its firewall does not "
     "reject the port."},
    {Reason::RemoteFirewall, "remote_firewall",
     "ICMP says that a firewall on the way rejects the packets",
     "Allow UDP port 4791 on the peer and the routers."},
    {Reason::HopTooNarrow, "hop_too_narrow",
     "ICMP says that the path MTU is too large for a hop on the way",
     "Connect with a smaller path MTU, or raise that hop's MTU."},
    {Reason::LargePacketsLost, "large_packets_lost",
     "the peer answers small packets but not large ones: the path MTU seems too large for a hop on "
     "the way",
     "Connect with a smaller path MTU, or raise the MTU of every switch port and interface "
     "between."},
    {Reason::HopLimitExceeded, "hop_limit_exceeded",
     "ICMP says that the hop limit ran out on the way",
     "Give the path a hop_limit of 64, or mend a routing loop."},
    {Reason::PsnsDiffer, "psns_differ", "the peer expects other packet sequence numbers",
     "Make each end's sq_psn the other's rq_psn."},
    {Reason::PeerHasNoReceive, "peer_has_no_receive", "the peer has no receive posted",
     "Have the peer post its receives first, or raise rnr_retry."},
    {Reason::PeerDeniedAccess, "peer_denied_access",
     "the peer refused the remote key, or the range or right under it",
     "Check the rkey, address and length. On the peer, hnsx-doctor says which was wrong."},
    {Reason::PeerFoundInvalid, "peer_found_invalid", "the peer refused the request as invalid",
     "Run hnsx-doctor on the peer. Often the path MTUs differ, its QP lacks a right, or its "
     "receive is too short."},
    {Reason::PeerFailed, "peer_failed", "the peer failed to carry out the request",
     "Check the peer's receive buffers. There, hnsx-doctor has the cause."},
    {Reason::BadResponse, "bad_response", "the peer's response does not fit the request",
     "Check that each end is connected to the other, and that no other QP is."},
    {Reason::RkeyUnknown, "rkey_unknown",
     "the peer used a remote key that is unknown, or no longer valid",
     "Give the peer the rkey of a region that is still registered."},
    {Reason::RkeyWrongPd, "rkey_wrong_pd",
     "the peer used a remote key of another protection domain",
     "Register the memory in the PD of the QP."},
    {Reason::RkeyRightMissing, "rkey_right_missing",
     "the peer used a remote key that lacks the right for this access",
     "Register the region, or bind the window, with that IBV_ACCESS_REMOTE right."},
    {Reason::RkeyOutOfRange, "rkey_out_of_range",
     "the peer named memory outside the region of its remote key",
     "Check the remote address and the length that the peer uses."},
    {Reason::RkeyUnmapped, "rkey_unmapped",
     "the peer named a page of an on-demand region that is not mapped for this access",
     "Keep the memory mapped while the peer uses it."},
    {Reason::WindowOfOtherQp, "window_of_other_qp",
     "the peer used a window that is bound to another QP",
     "Bind a type 2 window on the QP that the peer uses."},
    {Reason::QpRightMissing, "qp_right_missing", "the QP does not allow the peer this operation",
     "Add the right to qp_access_flags. READs and atomics need max_dest_rd_atomic too."},
    {Reason::PathMtusDiffer, "path_mtus_differ", "the two ends have different path MTUs",
     "Connect both with the same path_mtu."},
    {Reason::TooManyReads, "too_many_reads", "the peer has too many READs and atomics outstanding",
     "Keep its max_rd_atomic within this end's max_dest_rd_atomic."},
    {Reason::Misaligned, "misaligned",
     "the address of the peer's atomic is not aligned to its width", "Align the remote address."},
    {Reason::MalformedRequest, "malformed_request",
     "the peer's request is malformed, or of a kind that is not supported",
     "Capture the packets, and check the peer's implementation."},
    {Reason::InvalidationDenied, "invalidation_denied",
     "the peer asked to invalidate a key that it may not",
     "Only a valid fast registration or type 2 window of the QP's PD can be invalidated."},
    {Reason::SrqUnknown, "srq_unknown",
     "the peer named an XRC SRQ that does not exist, or is in another domain",
     "Check the SRQ number that the peer was given."},
    {Reason::NoReceivePosted, "no_receive_posted", "a message came, and no receive was posted",
     "Post receives before the peer sends, and keep enough of them posted."},
    {Reason::NoSuchQp, "no_such_qp",
     "packets came for a QP that does not exist, or is of another type",
     "See whether its program has ended, or the sender has a wrong address or QP number."},
    {Reason::QpNotReady, "qp_not_ready", "packets came for a QP that is not in RTR or RTS",
     "Connect both ends before either sends, or see why this one failed."},
    {Reason::WrongPeer, "wrong_peer",
     "packets came from, or to, another address than the QP is connected with",
     "Make each end's dgid the GID at the other's sgid_index."},
    {Reason::WrongQkey, "wrong_qkey", "datagrams came with another Q_Key than the QP's",
     "Give the sender the QP's qkey."},
    {Reason::WrongNamespace, "wrong_namespace",
     "packets came to another namespace or VRF than the QP's",
     "Give the sender an address of the QP's own namespace."},
    {Reason::UnknownAddress, "unknown_address",
     "packets came to an address that is no GID of this device",
     "Give the sender a GID that is listed, or add a link on that address's interface."},
    {Reason::BadIcrc, "bad_icrc", "packets came with a wrong ICRC",
     "Look for NAT, for something else that rewrites headers, or for a faulty link."},
};

// Null for a number that is no reason's.
constexpr const ReasonText* text_of_vendor_error(u32 vendor_error) {
  for (const ReasonText& text : kReasonTexts)
    if (vendor_error_of(text.reason) == vendor_error) return &text;
  return nullptr;
}

// A table of their own keeps the longer texts out of the kernel.
inline constexpr auto kReasonNames = [] {
  std::array<const char*, 256> names{};
  names.fill("none");
  for (const ReasonText& text : kReasonTexts) names[static_cast<u8>(text.reason)] = text.name;
  return names;
}();

constexpr const char* name_of(Reason reason) { return kReasonNames[static_cast<u8>(reason)]; }

}  // namespace hnsx::hw
