// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Which MADs the window lets go, and when.
#include "driver/mad/window.hpp"

#include "harness/test.hpp"
#include "os/memory.hpp"

namespace hnsx::driver {
namespace {

using enum CmMessage;

constexpr u64 kSecond = MadWindow::kSecond;
constexpr u64 kCmTimeout = 46 * kSecond / 10;
constexpr u32 kNothing = 0;

// IDs are below 2^16, and a peer is the last byte of its address.
class Host {
 public:
  explicit Host(u32 size) { window.resize(size); }

  bool post(CmMessage message, u32 id, u8 peer = 1) {
    compose(message, id, 0);
    mad_.path.dgid[15] = mad_.path.sgid_index = peer;
    return window.keep(mad_, now);
  }

  void post_requests(u32 first, u32 last, u8 peer = 1) {
    for (u32 id = first; id <= last; id++) EXPECT_TRUE(post(Req, id, peer));
  }

  void receive(CmMessage message, u32 id, u8 peer = 1) {
    compose(message, message == SidrRep ? id : 0xffff, id);
    Gid source{};
    source.back() = peer;
    window.on_receive(mad_.bytes, source, now);
  }

  u32 next() {
    const Mad* mad = window.release(now);
    return mad ? mad->bytes[26] << 8 | mad->bytes[27] : kNothing;
  }

  u32 release_all() {
    u32 count = 0;
    while (next() != kNothing) count++;
    return count;
  }

  void wait(u64 duration) { window.expire(now += duration); }

  DriverCounters counters;
  MadWindow window{counters};
  u64 now = 100 * kSecond;

 private:
  void compose(CmMessage message, u32 sender, u32 receiver) {
    mad_.bytes[1] = 0x07;
    mad_.bytes[17] = static_cast<u8>(message);
    mad_.bytes[26] = sender >> 8;
    mad_.bytes[27] = sender;
    mad_.bytes[30] = receiver >> 8;
    mad_.bytes[31] = receiver;
  }

  Mad mad_{};
};

#define MAKE_HOST(size)                   \
  const auto host = os::make<Host>(size); \
  ASSERT_TRUE(host)

TEST(mad_window, requests_beyond_it_wait_in_order) {
  MAKE_HOST(2);
  host->post_requests(1, 5);
  EXPECT_EQ(host->release_all(), 2);
  EXPECT_EQ(host->counters.read(Counter::MadOutstanding), 2);
  EXPECT_EQ(host->counters.read(Counter::MadBacklog), 3);
  for (u32 id = 1; id <= 3; id++) {
    host->receive(Rep, id);
    EXPECT_EQ(host->next(), id + 2);
    EXPECT_EQ(host->next(), kNothing);
  }
  EXPECT_EQ(host->counters.read(Counter::MadBacklog), 0);
  EXPECT_EQ(host->counters.read(Counter::MadBacklogPeak), 3);
}

TEST(mad_window, answers_never_wait) {
  MAKE_HOST(1);
  host->post_requests(1, 3);
  EXPECT_EQ(host->release_all(), 1);
  for (const CmMessage answer : {Rep, Rtu, Mra, Rej, Drep, SidrRep})
    EXPECT_FALSE(host->post(answer, 100));
}

TEST(mad_window, only_its_own_answer_returns_a_credit) {
  constexpr struct {
    CmMessage request, answer, other;
  } kCases[] = {{Req, Rep, Drep},  {Req, Rej, Rtu},  {Req, Mra, Dreq},       {Dreq, Drep, Rep},
                {Dreq, Dreq, Mra}, {Dreq, Rej, Req}, {SidrReq, SidrRep, Rej}};
  for (const auto& [request, answer, other] : kCases) {
    MAKE_HOST(1);
    EXPECT_TRUE(host->post(request, 1) && host->post(request, 2));
    EXPECT_EQ(host->release_all(), 1);
    host->receive(other, 1);
    host->receive(answer, 3);
    host->receive(answer, 1, 2);
    EXPECT_EQ(host->next(), kNothing);
    host->receive(answer, 1);
    EXPECT_EQ(host->next(), 2);
  }
}

TEST(mad_window, a_timed_out_request_joins_the_tail) {
  MAKE_HOST(1);
  host->post_requests(1, 3);
  EXPECT_EQ(host->next(), 1);
  host->wait(kCmTimeout);
  host->post_requests(1, 3);
  EXPECT_EQ(host->counters.read(Counter::MadRequeued), 1);
  for (const u32 id : {2, 3, 1}) {
    EXPECT_EQ(host->next(), id);
    host->receive(Rep, id);
  }
  EXPECT_EQ(host->next(), kNothing);
}

TEST(mad_window, a_retry_is_no_duplicate_if_the_request_has_just_left_or_been_answered) {
  MAKE_HOST(1);
  host->post_requests(1, 2);
  EXPECT_EQ(host->next(), 1);
  host->wait(kCmTimeout - kSecond);
  host->receive(Rep, 1);
  EXPECT_EQ(host->next(), 2);
  host->wait(kSecond);
  host->post_requests(1, 2);
  EXPECT_EQ(host->next(), kNothing);

  // Neither went well after all.
  host->wait(kCmTimeout);
  host->post_requests(1, 2);
  EXPECT_EQ(host->next(), 1);
  EXPECT_EQ(host->counters.read(Counter::MadBacklog), 1);
}

TEST(mad_window, a_rej_goes_only_to_a_peer_that_may_have_seen_the_req) {
  MAKE_HOST(1);
  host->post_requests(1, 3);
  EXPECT_EQ(host->next(), 1);
  EXPECT_TRUE(host->post(Rej, 2));
  EXPECT_FALSE(host->post(Rej, 1));
  EXPECT_EQ(host->next(), 3);
  EXPECT_FALSE(host->post(Rej, 3));
  EXPECT_TRUE(host->window.is_empty());
}

TEST(mad_window, silence_ends_all_but_a_waiting_dreq) {
  MAKE_HOST(1);
  host->post_requests(1, 2);
  EXPECT_TRUE(host->post(SidrReq, 3) && host->post(Dreq, 4));
  EXPECT_EQ(host->next(), 1);
  host->wait(MadWindow::kLease - 1);
  EXPECT_EQ(host->counters.read(Counter::MadOutstanding), 1);
  host->wait(MadWindow::kPatience);
  EXPECT_EQ(host->counters.read(Counter::MadExpired), 3);
  EXPECT_EQ(host->next(), 4);
}

TEST(mad_window, a_request_that_is_still_wanted_waits_on) {
  MAKE_HOST(1);
  for (int retry = 0; retry < 5; retry++) {
    host->post_requests(1, 1);
    host->wait(kCmTimeout);
  }
  EXPECT_EQ(host->counters.read(Counter::MadExpired), 0);
  EXPECT_EQ(host->release_all(), 1);
}

TEST(mad_window, a_dreq_follows_its_own_req) {
  MAKE_HOST(1);
  host->post_requests(1, 1);
  EXPECT_EQ(host->next(), 1);
  host->receive(Rep, 1);
  EXPECT_TRUE(host->post(Dreq, 1));
  EXPECT_EQ(host->next(), 1);
}

TEST(mad_window, a_dead_peer_leaves_others_their_share) {
  MAKE_HOST(16);
  host->post_requests(1, 100);
  EXPECT_EQ(host->release_all(), 16);
  host->post_requests(101, 110, 2);
  EXPECT_EQ(host->release_all(), 2);
  host->receive(Rep, 101, 2);
  EXPECT_EQ(host->next(), 103);

  for (u8 peer = 3; peer < 100; peer++) host->post_requests(200 + peer, 200 + peer, peer);
  EXPECT_EQ(host->release_all(), 2 * 16 - 18);
}

TEST(mad_window, peers_take_turns) {
  MAKE_HOST(8);
  host->post_requests(1, 2, 1);
  host->post_requests(3, 4, 2);
  for (const u32 id : {1, 3, 2, 4}) EXPECT_EQ(host->next(), id);
}

TEST(mad_window, a_full_backlog_lets_requests_pass) {
  MAKE_HOST(1);
  host->post_requests(1, MadWindow::kMaxBacklog);
  EXPECT_FALSE(host->post(Req, MadWindow::kMaxBacklog + 1));
  host->window.clear();
  EXPECT_TRUE(host->window.is_empty());
  EXPECT_EQ(host->counters.read(Counter::MadBacklog), 0);
}

TEST(mad_window, turning_it_off_empties_the_backlog) {
  MAKE_HOST(1);
  host->post_requests(1, 5);
  host->window.resize(0);
  EXPECT_FALSE(host->post(Req, 6));
  EXPECT_EQ(host->release_all(), 5);
}

TEST(mad_window, a_source_address_takes_its_requests_with_it) {
  MAKE_HOST(8);
  host->post_requests(1, 3, 1);
  host->post_requests(4, 4, 2);
  host->window.cancel_from(1);
  EXPECT_EQ(host->next(), 4);
  EXPECT_EQ(host->next(), kNothing);
}

}  // namespace
}  // namespace hnsx::driver
