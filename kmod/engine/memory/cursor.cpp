// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/memory/cursor.hpp"

namespace hnsx::engine {

namespace {

template <class Word>
bool copy_ending_with(u8* to, const u8* from, size_t size) {
  if (size < sizeof(Word) || reinterpret_cast<uintptr_t>(to + size) % sizeof(Word) != 0)
    return false;
  const size_t body = size - sizeof(Word);
  Word tail;
  __builtin_memcpy(&tail, from + body, sizeof(Word));
  __builtin_memmove(to, from, body);
  __atomic_store_n(reinterpret_cast<Word*>(to + body), tail, __ATOMIC_RELEASE);
  return true;
}

// Applications poll the end of a buffer, so the end arrives last, and untorn if it is a word.
void copy_final_run(u8* to, const u8* from, size_t size) {
  if (!copy_ending_with<u64>(to, from, size) && !copy_ending_with<u32>(to, from, size))
    copy_ending_with<u8>(to, from, size);
}

}  // namespace

[[gnu::flatten, gnu::noinline]] std::span<u8> Cursor::find_run(u32 limit) {
  faulted_ = !pin_current_segment();
  if (faulted_) return {};
  const u32 rest = usable_length() - offset_;
  if (integrity_) [[unlikely]] {
    const std::span<u8> run =
        integrity_->run(address(), std::min(limit, rest), direction(), tuple_);
    faulted_ = run.empty();
    return run;
  }
  run_ = pinned_->run(address(), rest, writes());
  faulted_ = run_.empty();
  if (faulted_) [[unlikely]]
    note_absent_page();
  return run_.first(std::min<size_t>(limit, run_.size()));
}

[[gnu::cold, gnu::noinline]] hw::Reason Cursor::reason() const {
  Refusal refusal = absent_ ? Refusal::Unmapped : Refusal::OutOfRange;
  if (!absent_ && domain_ && !segments_.empty())
    refusal = domain_->explain({segments_.front().address, usable_length(), segments_.front().key},
                               access_);
  const bool local = access_ == Access::LocalRead || access_ == Access::LocalWrite;
  return reason_for(refusal, local ? Side::Local : Side::Remote);
}

// Nobody knows how long a SEND will be, so a receive asks for as much again as it has had.
[[gnu::noinline]] void Cursor::note_absent_page() {
  const u32 wanted = std::max(usable_length() - offset_, offset_);
  hw::PageFault& fault = absent_.emplace();
  hr_reg_write(fault, hw::FAULT_ADDRESS, address());
  hr_reg_write(fault, hw::FAULT_LENGTH, std::min(wanted, segments_.front().length - offset_));
  hr_reg_write(fault, hw::FAULT_KEY, pinned_->key());
}

bool Cursor::pin_current_segment() {
  while (!segments_.empty() && offset_ >= segments_.front().length) {
    offset_ -= segments_.front().length;
    end_ -= segments_.front().length;
    segments_ = segments_.subspan(1);
    release();
  }
  if (pinned_) return true;
  if (segments_.empty()) return false;
  const Segment usable{segments_.front().address, usable_length(), segments_.front().key};
  Region* region = domain_->find(usable.key);
  if (region) pin_ = region->pin(usable, access_, *domain_);
  if (!pin_) return false;
  shift_ = region->shift();
  if (region->is_window()) [[unlikely]]
    region = pin_behind(*region);
  if (region == nullptr) return false;
  pinned_ = region;
  integrity_ = region->integrity();
  return true;
}

[[gnu::noinline]] Region* Cursor::pin_behind(const Region& window) {
  std::swap(window_pin_, pin_);
  Region* const region = window.pin_target(*domain_, pin_);
  if (region)
    shift_ += region->shift();
  else
    unpin();
  return region;
}

void Cursor::unpin() {
  run_ = {};
  integrity_ = nullptr;
  pinned_ = nullptr;
  pin_.drop();
  window_pin_.drop();
}

bool Cursor::read(std::span<u8> to) {
  while (!to.empty()) {
    const std::span<const u8> run = peek(to.size());
    if (run.empty()) return false;
    __builtin_memmove(to.data(), run.data(), run.size());
    advance(run.size());
    to = to.subspan(run.size());
  }
  return true;
}

void Cursor::skip(u32 bytes) {
  release();
  run_ = run_.subspan(std::min<size_t>(bytes, run_.size()));
  offset_ += bytes;
}

bool transfer(Cursor& to, Cursor& from, u32 length) {
  while (length > 0) {
    const std::span<const u8> source = from.peek(length);
    if (source.empty()) break;
    const std::span<u8> target = to.peek(source.size());
    if (target.empty()) break;
    length -= target.size();
    if (length > 0)
      __builtin_memmove(target.data(), source.data(), target.size());
    else
      copy_final_run(target.data(), source.data(), target.size());
    from.advance(target.size());
    to.advance(target.size());
  }
  from.release();
  to.release();
  return length == 0;
}

}  // namespace hnsx::engine
