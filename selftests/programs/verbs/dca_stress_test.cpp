// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Hundreds of QPs and several threads share a pool of a few buffers.

#include <atomic>
#include <future>
#include <random>

#include "support/dca.hpp"
#include "support/wait.hpp"

namespace verbs {
namespace {

constexpr uint32_t kThreads = 4;
constexpr uint32_t kConnections = 200;
// These go round their rings more than once; the others send one burst.
constexpr uint32_t kLongConnections = 8;
constexpr uint32_t kLongestBurst = 8;
constexpr uint32_t kSges = 3;  // one more than fits in a WQE
constexpr uint32_t kSendPages = 2;
constexpr uint32_t kBuffers = 3;
constexpr uint32_t kReceives = 256;

// One connection's sender. A message is its connection and its number, in three pieces.
struct Stream {
  Connection connection;
  uint32_t length;
  std::mutex mutex{};  // guards `posted`
  uint32_t posted = 0;
  std::atomic<uint32_t> completed = 0;
  uint32_t received = 0;  // under the receiver's lock
};

using Message = std::array<uint32_t, kSges>;

class HnsxDcaStress : public WithPool {
 protected:
  void SetUp() override {
    open({.unit = kPage, .min = 0, .max = kBuffers * kSendPages * kPage});
    sends_ = std::make_shared<Cq>(*local, 1024);
    receives_ = std::make_shared<Cq>(*remote, kReceives);
    srq_.emplace(*remote, kReceives);
    for (uint32_t id = 0; id < kReceives; ++id) {
      buffers_.push_back(remote->take(sizeof(Message)));
      srq_->receive({id, {buffers_.back()}});
    }
    for (uint32_t index = 0; index < kConnections; ++index) add_stream(index);
  }

  void TearDown() override {
    for (const Slice& buffer : buffers_) buffer.accept_contents();
    streams_.clear();
    WithPool::TearDown();
  }

  void work(uint64_t seed) {
    std::mt19937_64 random(seed);
    const auto step = [&] {
      const bool favoured = random() % 2 == 0;
      for (uint32_t index = random() % (favoured ? kLongConnections : kConnections), tries = 0;
           tries < kConnections && !send_burst(index, random); ++tries)
        index = (index + 1) % kConnections;
      reap();
      return completed_ == total_ && received_ == total_;
    };
    ASSERT_TRUE(eventually(step, std::chrono::seconds(120)))
        << completed_ << " completed and " << received_ << " received, of " << total_;
  }

  std::atomic<uint32_t> refusals_ = 0;

 private:
  void add_stream(uint32_t index) {
    const uint32_t length = index < kLongConnections ? 5 * kDepth / 2 : random_between(1, 6);
    streams_.emplace_back(new Stream{
        {Qp(*local,
            {.sges = kSges, .srq = local_srq ? &*local_srq : nullptr, .cq = sends_, .dca = true}),
         Qp(*remote, {.srq = &*srq_, .cq = receives_})},
        length});
    total_ += length;
    sources_.push_back(local->memory().take(length * sizeof(Message), alignof(Message)));
    for (uint32_t number = 0; number < length; ++number) {
      const Message message = message_for(index, number);
      std::memcpy(sources_.back().data + number * sizeof(message), &message, sizeof(message));
    }
    sources_.back().accept_contents();
  }

  static Message message_for(uint32_t index, uint32_t number) {
    return {index, number, ~index * 2654435761U + number};
  }

  // False if the stream has nothing more to send.
  bool send_burst(uint32_t index, std::mt19937_64& random) {
    Stream& stream = *streams_[index];
    const std::lock_guard guard(stream.mutex);
    const uint32_t end = std::min<uint32_t>(
        {stream.length, stream.posted + 1 + static_cast<uint32_t>(random() % kLongestBurst),
         stream.completed + kDepth});
    for (; stream.posted < end; ++stream.posted) {
      const uint32_t number = stream.posted;
      const bool signalled = number + 1 == stream.length || number % 16 == 15 || random() % 4 == 0;
      const Slice source = sources_[index].part(number * sizeof(Message), sizeof(Message));
      const Request request{.id = uint64_t{index} << 32 | number,
                            .local = {source.part(0, 4), source.part(4, 4), source.part(8, 4)},
                            .flags = signalled ? unsigned{IBV_SEND_SIGNALED} : 0};
      const int error = post_chain(stream.connection.requester.get(), {request}).error;
      if (error == 0) continue;
      EXPECT_EQ(error, ENOMEM);
      ++refusals_;
      return true;
    }
    return stream.posted < stream.length;
  }

  // Each CQ is read by one thread at a time, so that the order of its entries shows.
  void reap() {
    if (const std::unique_lock guard{send_mutex_, std::try_to_lock})
      while (const std::optional wc = sends_->poll()) note_completion(*wc);
    if (const std::unique_lock guard{receive_mutex_, std::try_to_lock})
      while (const std::optional wc = receives_->poll()) note_arrival(*wc);
  }

  void note_completion(const ibv_wc& wc) {
    Stream& stream = *streams_.at(wc.wr_id >> 32);
    ASSERT_TRUE(matches(wc, {.id = wc.wr_id, .qpn = stream.connection.requester.number()}));
    const uint32_t end = static_cast<uint32_t>(wc.wr_id) + 1;
    ASSERT_GT(end, stream.completed);
    completed_ += end - stream.completed.exchange(end);
  }

  void note_arrival(const ibv_wc& wc) {
    const Slice& buffer = buffers_.at(wc.wr_id);
    Message message;
    std::memcpy(&message, buffer.data, sizeof(message));
    Stream& stream = *streams_.at(message[0]);
    ASSERT_TRUE(matches(
        wc,
        {.id = wc.wr_id, .length = buffer.length, .qpn = stream.connection.responder.number()}));
    ASSERT_EQ(message, message_for(message[0], stream.received++));
    srq_->receive({wc.wr_id, {buffer}});
    ++received_;
  }

  std::shared_ptr<Cq> sends_;
  std::shared_ptr<Cq> receives_;
  std::mutex send_mutex_;
  std::mutex receive_mutex_;
  std::optional<Srq> srq_;
  Slices buffers_;
  Slices sources_;
  std::vector<std::unique_ptr<Stream>> streams_;
  uint32_t total_ = 0;
  std::atomic<uint32_t> completed_ = 0;
  std::atomic<uint32_t> received_ = 0;
};

TEST_F(HnsxDcaStress, NoMessageIsLostRepeatedOrMisdelivered) {
  std::vector<std::future<void>> threads;
  while (threads.size() < kThreads)
    threads.push_back(std::async(std::launch::async, [this, seed = random_word()] { work(seed); }));
  for (std::future<void>& thread : threads) thread.get();
  EXPECT_GT(counted("dca_attaches"), kConnections);
  EXPECT_EQ(counted("dca_attach_failures"), refusals_);
}

}  // namespace
}  // namespace verbs
