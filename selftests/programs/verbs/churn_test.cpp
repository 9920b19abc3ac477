// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Connections that rdma_cm makes and ends over and over, for clients that may be killed. Only
// strangers use librdmacm, whose devices would not survive a fork.

#include <rdma/rdma_verbs.h>

#include <atomic>
#include <bit>
#include <deque>

#include "support/fixture.hpp"
#include "support/stranger.hpp"
#include "support/wait.hpp"

namespace verbs {
namespace {

struct Board {
  std::atomic<uint32_t> rkey;  // 0 until the server listens
  std::atomic<uint32_t> open_connections;
  std::atomic<uint32_t> cycles;
  std::array<std::atomic<uint64_t>, 64> mailboxes;  // one for each client to write to
};

ibv_qp_init_attr small_qp() {
  ibv_qp_init_attr attributes{};
  attributes.cap = {1, 1, 1, 1, sizeof(uint64_t)};
  attributes.qp_type = IBV_QPT_RC;
  return attributes;
}

void handle(rdma_cm_event_type type, rdma_cm_id* id, Board& board) {
  if (type == RDMA_CM_EVENT_ESTABLISHED) return;
  if (type == RDMA_CM_EVENT_CONNECT_REQUEST) {
    ++board.open_connections;
    ibv_qp_init_attr attributes = small_qp();
    // It fails if the client has died already.
    if (rdma_create_qp(id, nullptr, &attributes) == 0 && rdma_accept(id, nullptr) == 0) return;
  }
  rdma_destroy_ep(id);
  --board.open_connections;
}

class FaultsOfChurn : public TwoNodes {
 protected:
  void SetUp() override {
    ASSERT_TRUE(eventually([this] { return board->rkey != 0; }));
  }

  void TearDown() override {
    EXPECT_TRUE(eventually([this] { return board->open_connections == 0; }, 6 * kDeadline));
    EXPECT_FALSE(server_.has_ended());
  }

  void be_client(uint32_t number, uint32_t cycles) {
    for (uint32_t cycle = 0; cycle < cycles; ++cycle, ++board->cycles) {
      rdma_cm_id* id = nullptr;
      ibv_qp_init_attr attributes = small_qp();
      ASSERT_EQ(rdma_create_id(nullptr, &id, nullptr, RDMA_PS_TCP), 0);
      ASSERT_EQ(rdma_resolve_addr(id, nullptr, address(), kDeadline.count()), 0);
      ASSERT_EQ(rdma_resolve_route(id, kDeadline.count()), 0);
      ASSERT_EQ(rdma_create_qp(id, nullptr, &attributes), 0);
      ASSERT_EQ(rdma_connect(id, nullptr), 0) << std::strerror(errno);
      write(id, board->mailboxes.at(number));
      ASSERT_EQ(rdma_disconnect(id), 0);
      rdma_destroy_ep(id);
    }
  }

  const std::shared_ptr<Board> board = shared_with_strangers<Board>();

 private:
  sockaddr* address() { return reinterpret_cast<sockaddr*>(&address_); }

  void write(rdma_cm_id* id, const std::atomic<uint64_t>& mailbox) {
    uint64_t word = random_word();
    ASSERT_EQ(rdma_post_write(id, nullptr, &word, sizeof(word), nullptr,
                              IBV_SEND_INLINE | IBV_SEND_SIGNALED,
                              std::bit_cast<uint64_t>(&mailbox), board->rkey),
              0);
    ibv_wc wc{};
    ASSERT_EQ(rdma_get_send_comp(id, &wc), 1);
    ASSERT_EQ(wc.status, IBV_WC_SUCCESS);
    ASSERT_EQ(mailbox, word);
  }

  void serve() {
    rdma_event_channel* channel = rdma_create_event_channel();
    rdma_cm_id* listener = nullptr;
    ASSERT_EQ(rdma_create_id(channel, &listener, nullptr, RDMA_PS_TCP), 0);
    ASSERT_EQ(rdma_bind_addr(listener, address()), 0);
    ASSERT_EQ(rdma_listen(listener, 0), 0);
    const auto mr =
        own(rdma_reg_write(listener, &board->mailboxes, sizeof(board->mailboxes)), "MR");
    board->rkey = mr->rkey;
    for (rdma_cm_event* event = nullptr; rdma_get_cm_event(channel, &event) == 0;) {
      const rdma_cm_event copy = *event;
      rdma_ack_cm_event(event);
      handle(copy.event, copy.id, *board);
    }
  }

  sockaddr_in address_{
      AF_INET, htobe16(7471), {std::bit_cast<std::array<uint32_t, 4>>(remote.gid())[3]}, {}};
  Stranger server_{[this] { serve(); }};
};

TEST_F(FaultsOfChurn, OneClientThenManyOfWhichSomeAreKilled) {
  constexpr uint32_t kSerial = 600, kClients = 32, kEach = 20;
  ASSERT_TRUE(Stranger([this] { be_client(0, kSerial); }).ends_well());

  std::deque<Stranger> clients;
  for (uint32_t i = 0; i < kClients; ++i) clients.emplace_back([=, this] { be_client(i, kEach); });
  for (uint32_t killed = 0; killed < kClients / 4; ++killed) {
    const uint32_t moment = board->cycles + random_between(1, kClients);
    ASSERT_TRUE(eventually([&] { return board->cycles >= moment; }, 6 * kDeadline));
    clients.pop_front();
  }
  for (Stranger& client : clients) ASSERT_TRUE(client.ends_well());
}

}  // namespace
}  // namespace verbs
