// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "support/traffic.hpp"

#include <utility>

#include "support/random.hpp"

namespace verbs {
namespace {

testing::AssertionResult yields_only(const Cq& cq, const std::vector<Completion>& completions) {
  for (const Completion& completion : completions) {
    if (auto result = cq.yields(completion); !result) return result;
  }
  return cq.is_empty();
}

}  // namespace

Traffic::Traffic(const Qp& requester, const Qp& responder)
    : requester_(requester),
      responder_(responder),
      memories_{&requester.node().memory(), &responder.node().memory()} {}

void Traffic::transfer(ibv_wr_opcode opcode, Slices local, const Slices& remote, unsigned flags) {
  for (const Slice& slice : local) memories_.insert(slice.memory);
  for (const Slice& slice : remote) memories_.insert(slice.memory);
  memories_.erase(nullptr);

  if (opcode == IBV_WR_RDMA_READ) {
    expect_copy(remote, local);
  } else {
    expect_copy(local, remote);
  }
  const bool is_inline = flags & IBV_SEND_INLINE;
  if (is_inline) {
    for (Slice& slice : local) slice.lkey = 0;
  }

  const Request request{.id = next_id_++,
                        .opcode = opcode,
                        .local = local,
                        .remote = remote.empty() ? Slice{} : remote.front(),
                        .flags = flags,
                        .immediate = static_cast<uint32_t>(random_word())};
  if (traits_of(opcode).consumes_receive) provide_receive(request, remote);
  post(request);
  if (is_inline) {
    for (const Slice& slice : local) slice.scramble();
  }
}

void Traffic::transfer(ibv_wr_opcode opcode, uint32_t length, unsigned flags) {
  const Slice local = requester_.node().take(length);
  transfer(opcode, {local}, {responder_.node().take(length)}, flags);
}

void Traffic::transfer_by_each_opcode(uint32_t length) {
  for (const ibv_wr_opcode opcode : kTransfers) transfer(opcode, length);
}

void Traffic::atomic(ibv_wr_opcode opcode, const Slice& word, uint64_t compare_add, uint64_t swap) {
  const Slice result = requester_.node().memory().take_word();
  const uint64_t old = word.expected_word();
  result.expect_word(old);
  if (opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
    word.expect_word(old + compare_add);
  } else if (old == compare_add) {
    word.expect_word(swap);
  }
  post({.id = next_id_++,
        .opcode = opcode,
        .local = {result},
        .remote = word,
        .compare_add = compare_add,
        .swap = swap});
}

void Traffic::provide_receive(const Request& request, const Slices& remote) {
  const OpcodeTraits traits = traits_of(request.opcode);
  const bool is_write = traits.remote_access != 0;
  const uint64_t id = next_id_++;
  // A WRITE must leave the buffer of the receive that it consumes alone.
  responder_.receive({id, is_write ? Slices{responder_.node().take(8)} : remote});
  receives_.push_back(
      {.id = id,
       .opcode = is_write ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV,
       .length = total_length(request.local),
       .immediate = traits.has_immediate ? std::optional(request.immediate) : std::nullopt,
       .qpn = responder_.number()});
}

void Traffic::post(const Request& request) {
  requester_.post(request);
  if (!(request.flags & IBV_SEND_SIGNALED)) return;

  const OpcodeTraits traits = traits_of(request.opcode);
  const bool fetches = traits.remote_access & (IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC);
  sends_.push_back({.id = request.id,
                    .opcode = traits.completes_as,
                    .length = fetches ? std::optional(total_length(request.local)) : std::nullopt,
                    .qpn = requester_.number()});
}

testing::AssertionResult Traffic::completes() {
  if (auto result = yields_only(requester_.sends(), std::exchange(sends_, {})); !result) {
    return result << " at the requester";
  }
  return yields_only(responder_.receives(), std::exchange(receives_, {})) << " at the responder";
}

testing::AssertionResult Traffic::succeeds() {
  if (auto result = completes(); !result) return result;
  for (const Memory* memory : memories_) {
    if (auto result = memory->matches_model(); !result) return result;
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult works(const Connection& connection) {
  Traffic traffic(connection);
  traffic.transfer_by_each_opcode(2500);
  return traffic.succeeds();
}

testing::AssertionResult is_denied(const Connection& connection, ibv_wr_opcode opcode,
                                   const Slice& remote) {
  const Qp& qp = connection.requester;
  qp.post({.opcode = opcode, .local = {qp.node().take(remote.length)}, .remote = remote});
  return qp.sends().yields({.status = IBV_WC_REM_ACCESS_ERR});
}

}  // namespace verbs
