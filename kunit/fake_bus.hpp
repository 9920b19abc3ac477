// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A back end for the driver's suites: it counts DMA memory, runs out of it on request, and records
// the mailbox operations that it is sent.
#pragma once

#include "driver/fw/mailbox.hpp"
#include "os/memory.hpp"

namespace hnsx::driver {

class FakeBus : hnsx_bus {
 public:
  struct Posted {
    hw::MailboxOp op;
    u32 tag;
    u64 in;
  };

  FakeBus() : hnsx_bus{.ops = &kOps} {}

  // After this the mailbox works, and `blocks` counts from zero.
  bool start_mailbox() {
    const bool started = !failed(commands.start()) && !failed(mailbox.start());
    blocks = 0;
    return started;
  }

  int blocks = 0;
  bool was_reset = false;
  u32 allocations_left = ~0U;
  std::optional<hw::MailboxOp> refused_op;
  std::array<Posted, 16> posted{};
  u32 posted_count = 0;

 private:
  u64 ring_ = 0;
  u32 depth_ = 0;
  u32 consumer_ = 0;
  u32 mailbox_status_ = 0;

 public:
  Bus bus{*this};
  DriverCounters counters;
  CommandQueue commands{bus, counters};
  Mailbox mailbox{bus, commands, counters};

 private:
  static FakeBus& of(hnsx_bus* bus) { return *static_cast<FakeBus*>(bus); }

  void answer(hw::CommandDescriptor& descriptor) {
    if (hr_reg_read(descriptor.header, hw::CMD_OPCODE) == hw::Command::PostMailbox) {
      const auto post = std::bit_cast<hw::MailboxPost>(descriptor.body);
      const hw::MailboxOp op = hr_reg_read(post, hw::MB_CMD);
      posted[posted_count++ % posted.size()] = {op, hr_reg_read(post, hw::MB_TAG),
                                                hr_reg_read(post, hw::MB_IN_PARAM)};
      mailbox_status_ = op == refused_op ? 0 : hw::kMailboxSuccess;
    } else {
      hw::MailboxStatus status{};
      hr_reg_write(status, hw::MB_ST_COMPLETE, mailbox_status_);
      descriptor.body = std::bit_cast<hw::CommandBody>(status);
    }
  }

  void store(u32 offset, u32 value) {
    if (offset == hw::kRegCmdqBaseLow) ring_ = value;
    if (offset == hw::kRegCmdqBaseHigh) ring_ |= u64{value} << 32;
    if (offset == hw::kRegCmdqDepth) depth_ = value * hw::kCmdqDepthUnit;
    if (offset != hw::kRegCmdqProducer) return;
    for (; consumer_ != value; consumer_ = (consumer_ + 1) % depth_)
      answer(pointer_at<hw::CommandDescriptor>(ring_)[consumer_]);
  }

  // The heap aligns blocks whose size is a power of two.
  void* allocate(size_t size, u64* dma) {
    if (allocations_left == 0) return nullptr;
    allocations_left--;
    blocks++;
    void* const memory = hnsx_alloc(std::bit_ceil(size));
    *dma = reinterpret_cast<u64>(memory);
    return memory;
  }

  void free(void* memory) {
    blocks--;
    hnsx_free(memory);
  }

  static const hnsx_bus_ops kOps;
};

inline constinit const hnsx_bus_ops FakeBus::kOps{
    .read32 = [](hnsx_bus* bus, u32) { return of(bus).consumer_; },
    .write32 = [](hnsx_bus* bus, u32 offset, u32 value) { of(bus).store(offset, value); },
    .dma_alloc = [](hnsx_bus* bus, size_t size, u64* dma) { return of(bus).allocate(size, dma); },
    .dma_free = [](hnsx_bus* bus, size_t, void* memory, u64) { of(bus).free(memory); },
    .state =
        [](hnsx_bus* bus) { return of(bus).was_reset ? HNSX_BUS_WAS_RESET : HNSX_BUS_RUNNING; },
    .request_reset = [](hnsx_bus* bus) { of(bus).was_reset = true; },
};

}  // namespace hnsx::driver
