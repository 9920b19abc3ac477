// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The invariant CRC that ends a packet. It covers all from the IP header on, with ones in place of
// the fields that the network may rewrite.
#pragma once

#include "engine/transport/frame.hpp"

namespace hnsx::engine {

// Holds the CRC of the IP and UDP headers, which the packets of a GSO batch share but for their
// lengths and IPv4 IDs. The frames must be well formed.
class Icrc {
 public:
  Icrc() = default;
  // For a packet whose headers these are.
  explicit Icrc(std::span<const u8> outer);
  // For the first packet that segmentation will make of a batch with these headers.
  Icrc(std::span<const u8> outer, u32 inner_size);

  // Goes on to the next packet of a batch.
  void advance(u32 inner_size);

  // `as_rxe` is for an RC FLUSH alone: rxe's ICRC of one covers the transport headers twice, and it
  // takes no other. We take both.
  void write(std::span<u8> inner, bool as_rxe = false) const;
  bool matches(std::span<const u8> inner) const;

 private:
  void cover_outer();
  u32 cover(std::span<const u8> inner) const;
  u32 cover_as_rxe(std::span<const u8> inner) const;

  std::span<const u8> outer_;
  u32 inner_size_ = 0;  // 0: the lengths and the ID are those in the headers
  u16 id_ = 0;
  u32 state_ = 0;
};

inline void write_icrc(const Frame& frame) { Icrc(frame.outer).write(frame.inner); }
inline bool icrc_matches(const Frame& frame) { return Icrc(frame.outer).matches(frame.inner); }

}  // namespace hnsx::engine
