// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// An unprivileged process writes nonsense into all that it shares with the device: rings, records,
// doorbell slots and DCA pages. The test's own process is the neighbour who must not notice.

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <fstream>
#include <thread>

#include "abi/uverbs.hpp"
#include "support/dca.hpp"
#include "support/recorder.hpp"
#include "support/stranger.hpp"
#include "uapi/hnsx-abi.h"

namespace verbs {
namespace {

using hnsx::provider::Method;
using hnsx::provider::Uverbs;

constexpr uint8_t kSecret = 0x5e;

// What the stranger knows of its neighbour: addresses, keys and QP numbers.
using Bait = std::vector<uint64_t>;

struct Tally {
  uint32_t broken_qps;
  uint32_t spared_qps;
};

// A region between bytes that are not registered, and must be neither read nor written.
class Fenced {
 public:
  explicit Fenced(const Node& node) {
    std::ranges::fill(inside_, 0);
    mr_ = own(ibv_reg_mr(node.pd(), inside_.data(), kSize, kFullAccess), "MR");
  }

  Slice near_an_edge(uint32_t length) const {
    const uint32_t gap = 8 * random_between(0, 1);
    uint8_t* data = &inside_[random_between(0, 1) == 0 ? gap : kSize - length - gap];
    return {nullptr, data, data, length, mr_->lkey, mr_->rkey};
  }

  void expect_no_leak() const {
    const std::span all(bytes_);
    EXPECT_EQ(std::ranges::count(all.first(kFence), kSecret), kFence);
    EXPECT_EQ(std::ranges::count(all.last(kFence), kSecret), kFence);
    EXPECT_TRUE(std::search_n(inside_.begin(), inside_.end(), 4, kSecret) == inside_.end());
  }

 private:
  static constexpr uint32_t kFence = 1000, kSize = 10'000;

  Bytes bytes_ = Bytes(kFence + kSize + kFence, kSecret);
  const std::span<uint8_t> inside_{&bytes_[kFence], kSize};
  Handle<ibv_mr> mr_;
};

// What the provider shares with the device is wiped in a child, which marks it in smaps.
std::vector<uint32_t*> shared_words_in_use() {
  const size_t page_size = sysconf(_SC_PAGESIZE);
  std::vector<uint32_t*> words;
  std::ifstream maps("/proc/self/smaps");
  uintptr_t start = 0, end = 0;
  for (std::string line; std::getline(maps, line);) {
    if (std::isupper(line[0]) == 0) std::sscanf(line.c_str(), "%lx-%lx", &start, &end);
    if (!line.starts_with("VmFlags:") || line.find(" wf") == std::string::npos) continue;
    Bytes resident((end - start) / page_size);
    EXPECT_EQ(mincore(std::bit_cast<void*>(start), end - start, resident.data()), 0);
    for (size_t page = 0; page < resident.size(); ++page) {
      const std::span all(std::bit_cast<uint32_t*>(start + page * page_size), page_size / 4);
      for (uint32_t& word : all.first(resident[page] & 1 ? all.size() : 0))
        if (word != 0) words.push_back(&word);
    }
  }
  return words;
}

class Scribbler {
 public:
  Scribbler(const Bait& bait, bool dca) : bait_(bait), dca_(dca) {}

  // Never polls: the provider need not survive what is done to its CQs.
  void run(Tally& tally) {
    recorder_.reset();
    send_a_lap_of_datagrams();
    // The provider now thinks that the engine is watching, so all the work waits to be spoiled.
    root_.awake = 1;
    for (int i = 0; i < 6; ++i) queue_work(i % 2 == 0 ? &srq_ : nullptr);
    const std::vector<uint32_t*> words = shared_words_in_use();
    ASSERT_GT(words.size(), 1000U);
    for (uint32_t left = 1 << random_between(3, 8); left > 0; --left) spoil(random_of(words));

    std::jthread racer([this](const std::stop_token& stop) {
      while (!stop.stop_requested()) wake_engine();
    });
    for (int i = 0; i < 200; ++i) {
      spoil(random_of(words));
      if (i % 8 == 7) ring_at_random();
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
    racer = {};

    for (const Connection& connection : connections_)
      ++(connection.requester.query().qp_state == IBV_QPS_ERR ? tally.broken_qps
                                                              : tally.spared_qps);
    here_.expect_no_leak();
    there_.expect_no_leak();
    Stranger::leave();
  }

 private:
  static constexpr uint32_t kRequests = 16, kSges = 4, kInlineBytes = 128, kLongest = 600;

  Request any_request() const {
    Request request{.opcode = random_of(kTransfers)};
    for (uint32_t sges = random_between(1, kSges); sges > 0; --sges)
      request.local.push_back(here_.near_an_edge(random_between(1, kLongest)));
    if (random_between(0, 3) == 0) {
      request = {.opcode = random_of(kAtomics), .local = {here_.near_an_edge(8)}};
    } else if (random_between(0, 3) == 0) {
      request = {.opcode = random_of(kPushes),
                 .local = {here_.near_an_edge(random_between(1, kInlineBytes))},
                 .flags = IBV_SEND_INLINE};
    }
    request.remote = there_.near_an_edge(total_length(request.local));
    return request;
  }

  void queue_work(const Srq* srq) {
    const Connection& connection = connections_.emplace_back(
        Qp(near_, {.sges = kSges, .inline_bytes = kInlineBytes, .dca = dca_}),
        Qp(far_, {.srq = srq, .dca = dca_}), Path{.rnr_retries = 1});
    for (uint32_t i = 0; i < kRequests; ++i) {
      connection.responder.receive({.into = {whole_receive_}});
      connection.requester.post(any_request());
    }
  }

  // A doorbell that runs ahead then finds WQEs to repeat.
  void send_a_lap_of_datagrams() {
    ibv_ah_attr route = near_.route_to(far_);
    ah_ = own(ibv_create_ah(near_.pd(), &route), "AH");
    sender_.open_for_datagrams();
    receiver_.open_for_datagrams();
    const Request request{.local = {here_.near_an_edge(kLongest)},
                          .destination = {ah_.get(), receiver_.number(), kQkey}};
    ASSERT_EQ(post_chain(sender_.get(), std::vector(kDepth / 2, request)).error, 0);
    ASSERT_EQ(post_chain(receiver_.get(), std::vector(kDepth, Receive{0, {whole_receive_}})).error,
              0);
    ASSERT_EQ(post_chain(sender_.get(), std::vector(kDepth / 2, request)).error, 0);
  }

  void spoil(uint32_t* word) const {
    switch (random_between(0, 4)) {
      case 0:
        *word ^= 1U << random_between(0, 31);
        break;
      case 1:
        *word += random_between(0, 64) - 32;
        break;
      case 2:
        *word = random_word();
        break;
      case 3:
        *word = random_of(bait_);
        break;
      default:
        *std::bit_cast<uint64_t*>(std::bit_cast<uintptr_t>(word) & ~7UL) = random_of(bait_);
    }
  }

  // Half of a doorbell word names the QP, and the other half holds the producer index.
  void ring_at_random() const {
    auto& slot = slots_.slots[random_between(0, 9)];
    const uint64_t index = (slot >> 32) + (random_between(0, 3) == 0 ? random_word() : 3);
    slot = index << 32 | (random_of(bait_) & UINT32_MAX);
    std::ranges::fill(slots_.dirty, ~0ULL);
    std::ranges::fill(root_.dirty_pages, ~0ULL);
    root_.awake = random_between(0, 1);
  }

  void wake_engine() const {
    Method wake(HNSX_IB_OBJECT_SLOTS, HNSX_IB_METHOD_SLOTS_WAKE);
    EXPECT_EQ(Uverbs(near_.context()->cmd_fd).invoke(wake), 0);
  }

  const Bait& bait_;
  const bool dca_;
  const hnsxdv_context_attr settings_ =
      dca_ ? with_pool({.unit = 8 * kPage}) : hnsxdv_context_attr{};
  Node far_{options().remote, &settings_};
  const Srq srq_{far_, kDepth};
  const Qp receiver_{far_, {.type = IBV_QPT_UD}};
  const Fenced there_{far_};
  const Slice whole_receive_ = there_.near_an_edge(kSges * kLongest);

  std::optional<Recorder> recorder_{std::in_place};
  Node near_{options().local, &settings_};
  hnsx_slot_root& root_ = *std::bit_cast<hnsx_slot_root*>(
      recorder_->last_request<hnsx_ib_alloc_ucontext>().slot_root_addr);
  const Qp sender_{near_, {.type = IBV_QPT_UD}};
  hnsx_slot_page& slots_ =
      *std::bit_cast<hnsx_slot_page*>(recorder_->last_request<hnsx_ib_create_qp>().slot_page_addr);
  const Fenced here_{near_};
  Handle<ibv_ah> ah_;
  std::vector<Connection> connections_;
};

class FaultsOfAScribbler : public TwoNodes {
 protected:
  void withstand(bool dca) {
    const Connection connection = connected();
    Bait bait{connection.requester.number(), connection.responder.number(), 0, 1 << 8, ~0ULL};
    Bytes secret(kPage, kSecret);
    std::vector<Handle<ibv_mr>> mrs;
    for (const Node* node : {&local, &remote}) {
      mrs.push_back(own(ibv_reg_mr(node->pd(), secret.data(), kPage, kFullAccess), "MR"));
      // An SGE has its length and its key in one word.
      bait.insert(bait.end(), {std::bit_cast<uint64_t>(secret.data()), mrs.back()->rkey,
                               uint64_t{mrs.back()->lkey} << 32 | 64});
    }
    const auto keep_working = [&] { ASSERT_TRUE(works(connection)); };
    const auto tally = shared_with_strangers<Tally>();
    for (int round = 0; round < 6; ++round) {
      Stranger stranger([&] { Scribbler(bait, dca).run(*tally); });
      ASSERT_TRUE(stranger.ends_well(keep_working)) << round;
    }
    EXPECT_EQ(secret, Bytes(kPage, kSecret));
    std::cout << tally->broken_qps << " QPs failed, " << tally->spared_qps << " did not\n";
    EXPECT_GT(tally->broken_qps, 0U);
    EXPECT_GT(tally->spared_qps, 0U);
  }
};

TEST_F(FaultsOfAScribbler, RingsAndDoorbells) { withstand(false); }
TEST_F(FaultsOfAScribbler, DcaPagesAndDoorbells) { withstand(true); }

}  // namespace
}  // namespace verbs
