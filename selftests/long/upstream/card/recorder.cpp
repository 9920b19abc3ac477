// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "card/recorder.h"

#include "engine/memory/paged_buffer.hpp"
#include "hw/change.hpp"
#include "hw/cqc.hpp"
#include "hw/mailbox.hpp"
#include "hw/qpc.hpp"
#include "hw/registers.hpp"
#include "hw/srqc.hpp"
#include "hw/wqe.hpp"

namespace {

using namespace hnsx::hw;
using hnsx::engine::translate;

enum class Owner : u8 { Qp, Cq, Srq };

// Memory that a driver writes without telling the device: a record, or the first page of a ring.
struct Watch {
  const char* kind;
  Owner owner;
  u32 number;
  const u8* memory;
  u32 size;
  u32 entry_size;
};

constexpr u32 kMaxWatches = 128;

class Recorder {
 public:
  void write32(u32 offset, u32 value) {
    if (offset == kRegCmdqProducer) return record_commands(value);
    card_trace_line("register", offset, 0, &value, sizeof(value));
    if (offset == kRegCmdqBaseLow) base_low_ = value;
    if (offset == kRegCmdqBaseHigh) base_high_ = value;
    if (offset == kRegCmdqDepth) depth_ = value * kCmdqDepthUnit;
    if (offset == kRegCmdqConsumer) next_ = value;
  }

  void look_at_rings() {
    for (u32 i = 0; i < watched_; i++) look_at(i);
  }

 private:
  void record_commands(u32 producer) {
    const auto* ring = translate<const CommandDescriptor>(u64{base_high_} << 32 | base_low_);
    for (u32 part = 0; next_ != producer; next_ = (next_ + 1) % depth_) {
      const CommandDescriptor& descriptor = ring[next_];
      card_trace_line("command", 0, part++, &descriptor, sizeof(descriptor));
      const Command command = hr_reg_read(descriptor.header, CMD_OPCODE);
      if (command == Command::PostMailbox || command == Command::SyncMailbox)
        record_mailbox(std::bit_cast<MailboxPost>(descriptor.body));
      if (command == Command::FunctionClear) watched_ = 0;
    }
  }

  void record_mailbox(const MailboxPost& post) {
    const u32 tag = hr_reg_read(post, MB_TAG);
    const u64 in = hr_reg_read(post, MB_IN_PARAM);
    if (in != 0) card_trace_line("mailbox", tag, 0, translate<u8>(in), sizeof(Change<Qpc>));
    switch (hr_reg_read(post, MB_CMD)) {
      case MailboxOp::ModifyQpc:
        return follow_qp(tag, *translate<const Qpc>(in));
      case MailboxOp::CreateCqc:
        return watch({"CqRecord", Owner::Cq, tag},
                     hr_reg_read(*translate<const Cqc>(in), CQC_CQE_DB_RECORD_ADDR), sizeof(u32));
      case MailboxOp::DestroyCqc:
        return forget(Owner::Cq, tag);
      case MailboxOp::CreateSrqc:
        return follow_srq(tag, *translate<const Srqc>(in));
      case MailboxOp::DestroySrqc:
        return forget(Owner::Srq, tag);
      default:
        return;
    }
  }

  // Both drivers leave zeroes in the fields that a change does not select.
  void follow_qp(u32 qpn, const Qpc& qpc) {
    if (hr_reg_read(qpc, QPC_QP_ST) == QpState::Reset) return forget(Owner::Qp, qpn);
    watch({"RqRecord", Owner::Qp, qpn}, hr_reg_read(qpc, QPC_RQ_DB_RECORD_ADDR), sizeof(u32));
    watch({"Rq", Owner::Qp, qpn}, hr_reg_read(qpc, QPC_RQ_CUR_BLK_ADDR), sizeof(Sge), kPageSize);
    watch({"Sq", Owner::Qp, qpn}, hr_reg_read(qpc, QPC_SQ_CUR_BLK_ADDR), sizeof(SendWqe),
          kPageSize);
    watch({"ExtendedSge", Owner::Qp, qpn}, hr_reg_read(qpc, QPC_SQ_CUR_SGE_BLK_ADDR), sizeof(Sge),
          kPageSize);
  }

  void follow_srq(u32 srqn, const Srqc& srqc) {
    const hnsx::engine::PagedBuffer wqes(
        hr_reg_read(srqc, SRQC_WQE_BT_BA), hr_reg_read(srqc, SRQC_WQE_HOP_NUM),
        hr_reg_read(srqc, SRQC_WQE_BA_PG_SZ), hr_reg_read(srqc, SRQC_WQE_BUF_PG_SZ));
    watch({"Srq", Owner::Srq, srqn}, &wqes.at<u8>(0) - translate<u8>(0), sizeof(Sge), kPageSize);
    watch({"SrqIndex", Owner::Srq, srqn}, hr_reg_read(srqc, SRQC_IDX_CUR_BLK_ADDR), sizeof(u32),
          kPageSize);
    watch({"SrqRecord", Owner::Srq, srqn}, hr_reg_read(srqc, SRQC_DB_RECORD_ADDR), sizeof(u32));
  }

  void watch(Watch watch, u64 address, u32 entry_size, u32 size = sizeof(u32)) {
    if (address == 0) return;
    if (watched_ == kMaxWatches) return card_trace_line("overflow", 0, 0, nullptr, 0);
    watch.memory = translate<const u8>(address);
    watch.size = size;
    watch.entry_size = entry_size;
    seen_[watched_].fill(0);
    watches_[watched_++] = watch;
  }

  // The others keep their order, which is thus the same for both drivers.
  void forget(Owner owner, u32 number) {
    u32 kept = 0;
    for (u32 i = 0; i < watched_; i++) {
      if (watches_[i].owner == owner && watches_[i].number == number) {
        look_at(i);
      } else if (kept++ != i) {
        watches_[kept - 1] = watches_[i];
        seen_[kept - 1] = seen_[i];
      }
    }
    watched_ = kept;
  }

  void look_at(u32 i) {
    const Watch& watch = watches_[i];
    for (u32 offset = 0; offset < watch.size; offset += watch.entry_size) {
      u8* const seen = &seen_[i][offset];
      if (__builtin_memcmp(seen, watch.memory + offset, watch.entry_size) == 0) continue;
      __builtin_memcpy(seen, watch.memory + offset, watch.entry_size);
      card_trace_line(watch.kind, watch.number, offset / watch.entry_size, seen, watch.entry_size);
    }
  }

  u32 base_low_ = 0;
  u32 base_high_ = 0;
  u32 depth_ = 0;
  u32 next_ = 0;
  u32 watched_ = 0;
  std::array<Watch, kMaxWatches> watches_{};
  std::array<std::array<u8, kPageSize>, kMaxWatches> seen_{};
};

constinit Recorder recorder;

}  // namespace

void card_recorder_start(u64 offset) { hnsx::engine::dma_offset = offset; }
void card_record_write32(u32 offset, u32 value) { recorder.write32(offset, value); }
void card_record_rings() { recorder.look_at_rings(); }
