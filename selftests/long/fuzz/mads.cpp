// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The MAD window, between a connection manager and peers that do anything in any order.
#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "driver/mad/notice.hpp"
#include "driver/mad/window.hpp"
#include "os/log.h"
#include "sim/kernel.hpp"
#include "targets.hpp"

void hnsx_warn(const char* format, ...) { hnsx::sim::require(false, format); }

namespace hnsx::fuzz {
namespace {

using namespace driver;
using sim::require;

class Host {
 public:
  explicit Host(Input& input) : input_(input) { resize(); }

  void step() {
    switch (input_.below(14)) {
      case 0 ... 3:
        return post();
      case 4 ... 5:
        return receive();
      case 6 ... 8:
        release();
        return;
      case 9:
        return wait(input_.any<u8>() * MadWindow::kSecond / 16);
      case 10:
        return resize();
      case 11:
        return retry_all();
      case 12:
        return deliver_notice();
      default:
        return withdraw_an_address();
    }
  }

  // With nobody answering, time alone must empty the window.
  void drain() {
    for (size_t rounds = kept_.size() + MadWindow::kMostSends + 2; !window_.is_empty(); rounds--) {
      require(rounds > 0, "the window empties");
      while (release() || !notices_.empty()) deliver_notice();
      wait(MadWindow::kLease);
      if (!window_.has_backlog()) wait(MadWindow::kPatience);
    }
    require(owed_disconnects_.empty(), "a DREQ that was held back is sent in the end");
    require(outstanding() == 0 && counters_.read(Counter::MadBacklog) == 0, "counts return to 0");
  }

 private:
  static constexpr size_t kClassAt = 1, kAttributeAt = 17, kSenderAt = 24, kReceiverAt = 28;

  // Few IDs, so that they meet. The highest is there for the sake of loops over them.
  MadBytes any_mad() {
    MadBytes bytes{};
    bytes[kClassAt] = input_.around<u8>(0x07);
    bytes[kAttributeAt] = static_cast<u8>(CmMessage::Req) + input_.below(10);
    for (const size_t at : {kSenderAt, kReceiverAt}) {
      const u32 id = __builtin_bswap32(input_.below(24) - 1);
      __builtin_memcpy(&bytes[at], &id, sizeof(id));
    }
    return bytes;
  }

  // Some of these share a key in the window's table of peers.
  Gid any_peer() {
    const u8 number = input_.below(16);
    Gid gid{};
    gid[3] = number / 4;
    gid[15] = number % 4;
    return gid;
  }

  void post() {
    Mad mad{};
    mad.bytes = any_mad();
    std::ranges::copy(any_peer(), mad.path.dgid);
    mad.path.sgid_index = input_.below(2);
    post(mad);
  }

  // As the CM does when its timers run out.
  void retry_all() {
    for (const auto& [id, mad] : std::map(latest_)) post(mad);
  }

  void deliver_notice() {
    if (notices_.empty()) return;
    if (input_.empty() || !input_.rarely()) window_.on_receive(notices_.front(), Gid{}, now_);
    notices_.pop_front();
  }

  void post(Mad mad) {
    mad.lkey = posts_++;
    const u64 backlog = counters_.read(Counter::MadBacklog);

    sim::fail_allocations([this] { return input_.rarely(); });
    const bool kept = window_.keep(mad, now_);
    sim::fail_allocations({});
    if (!kept) return;

    const std::optional header = cm_header_of(mad.bytes);
    require(header && (header->is_request() || header->message == CmMessage::Rej),
            "an answer never waits");
    kept_[mad.lkey] = latest_[header->sender_id] = mad;
    if (header->message == CmMessage::Dreq && counters_.read(Counter::MadBacklog) > backlog)
      owed_disconnects_.insert(header->sender_id);
  }

  void receive() {
    const MadBytes bytes = any_mad();
    const u64 backlog = counters_.read(Counter::MadBacklog);
    window_.on_receive(bytes, any_peer(), now_);
    if (counters_.read(Counter::MadBacklog) < backlog)
      owed_disconnects_.erase(cm_header_of(bytes)->receiver_id);
  }

  bool release() {
    const bool has_room = size_ == 0 || outstanding() < size_;
    const Mad* mad = window_.release(now_);
    if (mad == nullptr) {
      require(!has_room || !window_.has_backlog(), "nothing waits while there is room");
      return false;
    }
    const Mad& posted = kept_.at(mad->lkey);
    if (is_notice(mad->bytes)) {
      const CmHeader notice = *cm_header_of(mad->bytes), request = *cm_header_of(posted.bytes);
      require(request.message == CmMessage::Req && notice.receiver_id == request.sender_id,
              "a notice is about a REQ that was posted");
      require(notice.message != CmMessage::Rej || counters_.read(Counter::MadDeferred) > 0,
              "nothing is rejected unless it was deferred");
      notices_.push_back(mad->bytes);
      return true;
    }
    require(mad->bytes == posted.bytes && std::ranges::equal(mad->path.dgid, posted.path.dgid),
            "what leaves is what was posted");
    require(size_ == 0 || outstanding() <= 2 * size_, "at most twice the window is outstanding");
    owed_disconnects_.erase(cm_header_of(mad->bytes)->sender_id);
    return true;
  }

  void wait(u64 duration) { window_.expire(now_ += duration); }
  void resize() { window_.resize(size_ = input_.among({2U, 1U, 3U, 8U, 16U, 0U, ~0U / 2})); }

  void withdraw_an_address() {
    const u32 index = input_.below(2);
    window_.cancel_from(index);
    for (const auto& [serial, mad] : kept_)
      if (mad.path.sgid_index == index) owed_disconnects_.erase(cm_header_of(mad.bytes)->sender_id);
  }

  u64 outstanding() { return counters_.read(Counter::MadOutstanding); }

  Input& input_;
  DriverCounters counters_;
  MadWindow window_{counters_};
  u32 size_ = 0;
  u64 now_ = MadWindow::kSecond;
  u32 posts_ = 0;
  std::map<u32, Mad> kept_;       // by the number of its post, which it carries as its lkey
  std::map<u32, Mad> latest_;     // by its sender's ID
  std::deque<MadBytes> notices_;  // on their way
  std::set<u32> owed_disconnects_;
};

}  // namespace

void fuzz_mads(Input& input) {
  Host host(input);
  const bool ends_abruptly = input.rarely();
  while (!input.empty()) host.step();
  if (!ends_abruptly) host.drain();
}

}  // namespace hnsx::fuzz
