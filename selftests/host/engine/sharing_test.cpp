// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the QPs of one device have in common on the data path.
#include <deque>
#include <set>

#include "engine/common/object_table.hpp"
#include "fixture.hpp"

namespace hnsx::test {
namespace {

class Sharing : public EngineTest {
 protected:
  using Locks = std::set<const void*>;

  static void use(Link& link) {
    for (Qp* qp : {&link.client, &link.server}) {
      const Mr& own = qp == &link.client ? link.local : link.remote;
      const Mr& other = qp == &link.client ? link.remote : link.local;
      for (const WqeOpcode opcode : {WqeOpcode::Write, WqeOpcode::Read})
        EXPECT_EQ(perform(*qp, request(opcode, other.all()), {own.all()}), CqeStatus::Success);
    }
    settle();
  }

  // The run queues are left out, since each CPU has its own.
  static Locks locks_taken_by(Link& link) {
    Locks locks;
    sim::at_each_lock([&locks](const void* lock, std::string_view name) {
      if (name != "hnsx_soft run queue") locks.insert(lock);
    });
    use(link);
    sim::at_each_lock({});
    return locks;
  }

  Device near{network, ipv4(1)};
  Device far{network, ipv4(2)};
  Device further{network, ipv4(3)};
};

TEST_F(Sharing, QpsWithTheirOwnPeersTakeNoCommonLock) {
  Link first(near, far), second(near, further);
  use(first);
  use(second);
  const Locks of_first = locks_taken_by(first);
  EXPECT_FALSE(of_first.empty());
  for (const void* lock : locks_taken_by(second)) EXPECT_FALSE(of_first.contains(lock));
}

TEST_F(Sharing, IdleQpsGiveUpTheirSockets) {
  std::deque<Link> links;
  while (links.size() < HNSX_TX_SOCKETS + 5) use(links.emplace_back(near, far));
  use(links.front());
}

// Otherwise the CPU that received the request would send the reply too, while the poster's idles.
TEST_F(Sharing, AReplyThatIsPostedWhileTheAckIsBuiltHasATurnOfItsOwn) {
  Link link(near, far);
  u32 turns = 0;
  sim::at_each_lock([&](const void*, std::string_view name) { turns += name == "hnsx_soft qp"; });
  std::vector<u32> turn_of_frame;
  network.loses = [&](const Bytes&) {
    turn_of_frame.push_back(turns);
    return false;
  };
  sim::fail_allocations([&, posted = false]() mutable {
    if (!link.server.receive_cq.empty() && !std::exchange(posted, true))
      link.server.post(request(WqeOpcode::Write), {});
    return false;
  });
  link.send();
  EXPECT_EQ(next_send(link.server).status(), CqeStatus::Success);
  sim::at_each_lock({});
  sim::fail_allocations({});
  network.loses = {};

  ASSERT_EQ(turn_of_frame.size(), 4U);
  EXPECT_EQ(turn_of_frame[2], turn_of_frame[1] + 1);
}

TEST_F(EngineTest, ATableFindsObjectsWhoseCacheEntryIsTheSame) {
  struct Object {
    u32 number() const { return index; }
    u32 index;
  };
  Object first{7}, second{7 + (1 << 16)};
  engine::ObjectTable<Object> table;
  for (Object* object : {&first, &second})
    ASSERT_EQ(table.insert(object->index, object), Errno::Ok);
  EXPECT_EQ(table.load(first.index), &first);
  EXPECT_EQ(table.load(second.index), &second);
  EXPECT_EQ(table.load(7 + (1 << 17)), nullptr);

  table.erase(second.index);
  EXPECT_EQ(table.load(second.index), nullptr);
  EXPECT_EQ(table.load(first.index), &first);
}

}  // namespace
}  // namespace hnsx::test
