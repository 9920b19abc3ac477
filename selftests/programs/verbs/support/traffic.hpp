// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Posts connected work that should succeed, and works out every completion and byte that must
// result.
#pragma once

#include <set>

#include "support/qp.hpp"

namespace verbs {

class Traffic {
 public:
  Traffic(const Qp& requester, const Qp& responder);
  explicit Traffic(const Connection& connection)
      : Traffic(connection.requester, connection.responder) {}

  // `remote` is the receive's scatter list for a SEND, and otherwise the one target. An inline
  // source is given no valid key, and is overwritten as soon as it has been posted.
  void transfer(ibv_wr_opcode opcode, Slices local, const Slices& remote,
                unsigned flags = IBV_SEND_SIGNALED);
  // Between fresh slices.
  void transfer(ibv_wr_opcode opcode, uint32_t length, unsigned flags = IBV_SEND_SIGNALED);
  void transfer_by_each_opcode(uint32_t length);
  void atomic(ibv_wr_opcode opcode, const Slice& word, uint64_t compare_add, uint64_t swap = 0);

  // The completions come, in order, and no others. The last request must be signalled.
  testing::AssertionResult completes();
  // Also, all memory is as it should be.
  testing::AssertionResult succeeds();

 private:
  void provide_receive(const Request& request, const Slices& remote);
  void post(const Request& request);

  const Qp& requester_;
  const Qp& responder_;
  // Not small, so that an ID cut to 32 bits shows.
  uint64_t next_id_ = uint64_t{1} << 40;
  std::vector<Completion> sends_;
  std::vector<Completion> receives_;
  std::set<const Memory*> memories_;
};

// SENDs, WRITEs and a READ of a few packets each succeed.
testing::AssertionResult works(const Connection& connection);

// A READ or a WRITE of `remote`, which breaks the connection.
testing::AssertionResult is_denied(const Connection& connection, ibv_wr_opcode opcode,
                                   const Slice& remote);

}  // namespace verbs
