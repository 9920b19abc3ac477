// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Work requests that own their SGE lists.
#pragma once

#include <array>

#include "support/memory.hpp"

namespace verbs {

inline constexpr std::array kSends{IBV_WR_SEND, IBV_WR_SEND_WITH_IMM};
inline constexpr std::array kPushes{IBV_WR_SEND, IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE,
                                    IBV_WR_RDMA_WRITE_WITH_IMM};
inline constexpr std::array kTransfers{IBV_WR_SEND, IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE,
                                       IBV_WR_RDMA_WRITE_WITH_IMM, IBV_WR_RDMA_READ};
inline constexpr std::array kAtomics{IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_WR_ATOMIC_CMP_AND_SWP};
inline constexpr std::array kOneSided{IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ,
                                      IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_WR_ATOMIC_CMP_AND_SWP};

struct OpcodeTraits {
  const char* name;
  ibv_wc_opcode completes_as;
  bool consumes_receive = false;
  bool has_immediate = false;
  // What the target's MR and QP must allow; nothing for a SEND.
  unsigned remote_access = 0;
};

OpcodeTraits traits_of(ibv_wr_opcode opcode);

struct Destination {
  ibv_ah* ah = nullptr;
  uint32_t qpn = 0;
  uint32_t qkey = 0;
};

struct Request {
  uint64_t id = 0;
  ibv_wr_opcode opcode = IBV_WR_SEND;
  Slices local{};
  // For an invalidation, only its rkey counts.
  Slice remote{};
  unsigned flags = IBV_SEND_SIGNALED;
  uint32_t immediate = 0;
  uint64_t compare_add = 0;
  uint64_t swap = 0;
  Destination destination{};
  // By default, that of the XRC target that the QP was connected to.
  std::optional<uint32_t> srqn{};
};

struct Receive {
  uint64_t id = 0;
  Slices into{};
};

struct PostResult {
  int error = 0;
  // How many requests came before the one that was refused.
  size_t accepted = 0;

  bool operator==(const PostResult&) const = default;
};

std::ostream& operator<<(std::ostream& stream, const PostResult& result);

// Each posts one chain, in one call.
PostResult post_chain(ibv_qp* qp, const std::vector<Request>& requests);
PostResult post_chain(ibv_qp* qp, const std::vector<Receive>& receives);
PostResult post_chain(ibv_srq* srq, const std::vector<Receive>& receives);

}  // namespace verbs
