// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Which MADs the window lets go, and when.
#include "driver/mad/window.hpp"

#include "driver/mad/notice.hpp"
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

  // Sends all that may go, and gives the number of notices of that kind among them.
  u32 release_notices(CmMessage kind) {
    u32 count = 0;
    while (const Mad* mad = window.release(now)) {
      if (!is_notice(mad->bytes)) {
        sent++;
        continue;
      }
      count += cm_header_of(mad->bytes)->message == kind;
      if (!loses_notices) window.on_receive(mad->bytes, Gid{}, now);
    }
    return count;
  }

  // With a window of 1: REQs 1 and 2 are answered, and 3 to `last` are due to be deferred.
  void retry_twice_at_a_slow_peer(u32 last) {
    post_requests(1, last);
    for (u32 id = 1; id <= 2; id++) {
      EXPECT_EQ(next(), id);
      wait(kCmTimeout);
      receive(Rep, id);
      post_requests(id + 1, last);
    }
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
  bool loses_notices = false;
  u32 sent = 0;  // the requests that release_notices has let go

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

TEST(mad_window, a_notice_names_its_req) {
  MadBytes req;
  req.fill(0xee);
  std::ranges::copy(std::array<u8, 4>{1, 7, 2, 3}, req.begin());
  std::ranges::copy(std::array<u8, 4>{0xa, 0xb, 0xc, 0xd}, req.begin() + 24);
  EXPECT_FALSE(is_notice(req));

  MadBytes expected{1,    7, 2, 3, 0, 0, 0, 0, 'h', 'n', 's', 'x', 'n', 'o', 't', 'e', 0,
                    0x11, 0, 0, 0, 0, 0, 0, 0, 0,   0,   0,   0xa, 0xb, 0xc, 0xd, 0,   0xd0};
  EXPECT_TRUE(notice_about(req, Mra) == expected);
  expected[17] = 0x12, expected[33] = 0, expected[35] = 3;
  EXPECT_TRUE(notice_about(req, Rej) == expected);
}

TEST(mad_window, deferred_requests_wait_as_long_as_the_peer_answers) {
  constexpr u32 kLast = 200;
  MAKE_HOST(1);
  host->retry_twice_at_a_slow_peer(kLast);
  EXPECT_EQ(host->release_notices(Mra), kLast - 2);
  EXPECT_EQ(host->counters.read(Counter::MadDeferred), kLast - 2);
  for (u32 id = 3; id <= kLast; id++) {
    host->wait(5 * kSecond);
    host->receive(Rep, id);
    EXPECT_EQ(host->next(), id < kLast ? id + 1 : kNothing);
  }
  EXPECT_EQ(host->counters.read(Counter::MadExpired), 0);
}

TEST(mad_window, a_req_is_deferred_even_if_the_cm_is_too_slow_to_retry) {
  MAKE_HOST(1);
  host->post_requests(1, 10);
  for (u32 id = 1; id <= 3; id++) {
    EXPECT_EQ(host->next(), id);
    host->wait(5 * kSecond);
    host->receive(Rep, id);
  }
  EXPECT_EQ(host->release_notices(Mra), 7);
  EXPECT_EQ(host->counters.read(Counter::MadExpired), 0);
}

TEST(mad_window, only_reqs_to_a_peer_that_answers_are_deferred) {
  MAKE_HOST(1);
  for (u32 retry = 0; retry < 16; retry++) {
    EXPECT_TRUE(host->post(Req, 100 + retry, 2));
    EXPECT_TRUE(host->post(Dreq, 11, 2) && host->post(SidrReq, 12, 2));
    host->receive(Rep, 100 + retry, 2);
    host->post_requests(1, 10);
    // Nothing is released meanwhile, so every retry finds its request in the backlog.
    host->wait(kCmTimeout);
  }
  EXPECT_EQ(host->release_notices(Mra), 0);
}

TEST(mad_window, a_silent_peer_fails_its_deferred_requests_in_the_usual_time) {
  MAKE_HOST(1);
  host->retry_twice_at_a_slow_peer(100);
  EXPECT_EQ(host->release_notices(Mra), 98);
  u32 rejected = 0;
  for (u32 second = 1; second <= 88; second++) {
    host->wait(kSecond);
    rejected += host->release_notices(Rej);
    if (second == 73) EXPECT_EQ(rejected, 0);
  }
  EXPECT_EQ(rejected, 98);
  EXPECT_EQ(host->counters.read(Counter::MadExpired), 98);
  EXPECT_TRUE(host->window.is_empty());
}

TEST(mad_window, a_deferred_request_is_sent_sixteen_times) {
  MAKE_HOST(1);
  host->retry_twice_at_a_slow_peer(3);
  EXPECT_EQ(host->release_notices(Mra), 1);
  for (u32 round = 1; round <= 16; round++) {
    EXPECT_EQ(host->sent, round);
    host->wait(MadWindow::kLease);
    // The peer answers others all the while.
    EXPECT_TRUE(host->post(Req, 100 + round));
    host->receive(Rep, 100 + round);
    EXPECT_EQ(host->release_notices(Rej), round == 16 ? 1 : 0);
  }
  EXPECT_EQ(host->sent, 16);
}

TEST(mad_window, notices_are_paced_and_repeated_until_they_arrive) {
  MAKE_HOST(1);
  host->retry_twice_at_a_slow_peer(100);
  host->loses_notices = true;
  EXPECT_EQ(host->release_notices(Mra), MadWindow::kMostNoticesInFlight);
  EXPECT_EQ(host->counters.read(Counter::MadDeferred), 0);
  host->loses_notices = false;
  host->wait(kCmTimeout);
  host->post_requests(3, 100);
  EXPECT_EQ(host->release_notices(Mra), 0);
  host->wait(MadWindow::kLease - kCmTimeout);
  EXPECT_EQ(host->release_notices(Mra), 98);

  host->wait(MadWindow::kLongestSilence);
  host->loses_notices = true;
  EXPECT_EQ(host->release_notices(Rej), MadWindow::kMostNoticesInFlight);
  host->loses_notices = false;
  host->wait(MadWindow::kLease);
  EXPECT_EQ(host->release_notices(Rej), 98);
  EXPECT_TRUE(host->window.is_empty());
}

TEST(mad_window, an_answer_or_a_cancel_withdraws_a_notice) {
  MAKE_HOST(1);
  host->retry_twice_at_a_slow_peer(6);
  EXPECT_TRUE(host->post(Rej, 6));
  EXPECT_EQ(host->release_notices(Mra), 3);
  EXPECT_TRUE(host->post(Rej, 5));
  host->wait(MadWindow::kLongestSilence);
  host->receive(Rep, 3);
  EXPECT_EQ(host->release_notices(Rej), 1);
}

TEST(mad_window, a_silent_peer_gets_the_same_request_again) {
  MAKE_HOST(1);
  for (const u32 id : {1, 2, 2, 2}) {
    host->post_requests(1, 9);
    EXPECT_EQ(host->next(), id);
    host->wait(kCmTimeout);
  }
  host->receive(Mra, 2);
  host->post_requests(3, 9);
  EXPECT_EQ(host->release_notices(Mra), 7);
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
