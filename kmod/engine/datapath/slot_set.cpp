// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "engine/datapath/slot_set.hpp"

#include "engine/datapath/qp.hpp"
#include "hw/doorbell.hpp"

namespace hnsx::engine {

namespace {

// Clears a bitmap that users are setting, and visits each bit that was set. An idle word is only
// read, so that it stays in the poster's cache.
template <class Visit>
void drain(std::span<__u64> bitmap, Visit visit) {
  for (u32 word = 0; word < bitmap.size(); word++) {
    if (__atomic_load_n(&bitmap[word], __ATOMIC_SEQ_CST) == 0) continue;
    u64 bits = __atomic_exchange_n(&bitmap[word], 0, __ATOMIC_SEQ_CST);
    for (; bits != 0; bits &= bits - 1) visit(word * 64 + std::countr_zero(bits));
  }
}

static_assert(HNSX_SLOT_PAGES * HNSX_SLOTS_PER_PAGE >= 1U << kLogQps, "one user may have every QP");

constexpr u64 bit_of(u32 index) { return u64{1} << index % 64; }

}  // namespace

SlotSet::SlotSet(DeviceState& device, Poller& poller, u64 root_dma)
    : device_(device), poller_(poller), root_(*translate<hnsx_slot_root>(root_dma)) {}

SlotSet::~SlotSet() { poller_.forget(*this); }

Errno SlotSet::bind(u32 slot, u64 page_dma, u32 qpn) {
  if (slot >= HNSX_SLOT_PAGES * HNSX_SLOTS_PER_PAGE) return Errno::Invalid;
  const u32 index = slot % HNSX_SLOTS_PER_PAGE;
  auto* memory = translate<hnsx_slot_page>(page_dma);
  os::Box<Page> spare = os::make<Page>();
  os::Box<Group> spare_group = os::make<Group>();
  if (!spare || !spare_group) return Errno::NoMemory;
  spare->memory = memory;

  const os::BhGuard bh;
  const os::SpinGuard guard(lock_);
  const u32 group = slot / HNSX_SLOTS_PER_PAGE / kBitsPerWord;
  if (!groups_[group]) groups_[group] = std::move(spare_group);
  groups_in_use_ = std::max(groups_in_use_, group + 1);
  os::Box<Page>& page = page_locked(slot / HNSX_SLOTS_PER_PAGE);
  if (!page) page = std::move(spare);
  if (page->memory != memory) return Errno::Invalid;
  if ((page->bound[index / kBitsPerWord] & bit_of(index)) != 0) return Errno::Busy;
  page->bound[index / kBitsPerWord] |= bit_of(index);
  page->qpns[index] = qpn;
  return Errno::Ok;
}

void SlotSet::unbind(u32 slot) {
  const u32 index = slot % HNSX_SLOTS_PER_PAGE;
  const os::BhGuard bh;
  const os::SpinGuard guard(lock_);
  os::Box<Page>& page = page_locked(slot / HNSX_SLOTS_PER_PAGE);
  page->bound[index / kBitsPerWord] &= ~bit_of(index);
  if (page->bound == decltype(page->bound){}) page.reset();
}

void SlotSet::wake() { poller_.serve_call(*this); }

void SlotSet::set_awake(bool awake) { __atomic_store_n(&root_.awake, awake, __ATOMIC_SEQ_CST); }

[[gnu::flatten, gnu::noinline]] bool SlotSet::poll() {
  const os::SpinGuard guard(lock_);
  bool found = false;
  drain({root_.dirty_pages, groups_in_use_}, [&](u32 number) {
    if (groups_[number / kBitsPerWord] && page_locked(number))
      found |= scan_locked(*page_locked(number));
  });
  return found;
}

bool SlotSet::scan_locked(const Page& page) {
  lock_.assert_held();
  bool found = false;
  drain(page.memory->dirty, [&](u32 index) {
    if ((page.bound[index / kBitsPerWord] & bit_of(index)) == 0) return;
    // The QP is found before the word is read: a word from before a reset then reaches only the
    // QP that the reset retired. The word's own tag is the user's, and is ignored.
    QueuePair* qp = device_.qps.load(page.qpns[index]);
    if (qp == nullptr) return;
    const u64 word = __atomic_load_n(&page.memory->slots[index], __ATOMIC_SEQ_CST);
    qp->ring_send(hr_reg_read(std::bit_cast<hw::Doorbell>(word), hw::DB_PI));
    found = true;
  });
  return found;
}

}  // namespace hnsx::engine
