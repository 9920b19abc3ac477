// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/fw/scratch.hpp"

#include "driver/common/try.hpp"
#include "hw/gmv.hpp"
#include "os/umem.h"

namespace hnsx::driver {
namespace {

constexpr u32 kMaxLinkPages = hw::LINK_ENTRY_NEXT.max + 1;
constexpr u32 kLinkBytesPerQp = 8;
constexpr u32 kLinkPagesPerLevel = 4;
constexpr u32 kSpareLinkPages = 2;

}  // namespace

Errno Scratch::lend(const Caps& caps) {
  // The link table queues the doorbells of every function on the port.
  const u64 link_bytes = u64{kLinkBytesPerQp} * caps.qps.count * caps.functions;
  const u32 link_shift =
      log2_ceil(std::max<u64>(hnsx_system_page_size(), link_bytes / kMaxLinkPages));
  const u32 link_pages =
      std::max<u32>(div_round_up(link_bytes, u64{1} << link_shift),
                    kLinkPagesPerLevel * caps.service_levels * caps.functions + kSpareLinkPages);
  RETURN_IF_FAILED(
      blocks_.reserve(caps.gmv_pages + caps.qp_timer_pages + caps.cq_timer_pages + link_pages + 1));

  RETURN_IF_FAILED(commands_.write(hw::Command::ClearExtendedDoorbells, hw::CommandBody{}));
  RETURN_IF_FAILED(lend_gmv_pages(caps.gmv_pages));
  if (caps.virtual_function) return Errno::Ok;
  RETURN_IF_FAILED(lend_timer_pages(hw::MailboxOp::WriteQpcTimerBt0, caps.qp_timer_pages));
  RETURN_IF_FAILED(lend_timer_pages(hw::MailboxOp::WriteCqcTimerBt0, caps.cq_timer_pages));
  return lend_link_table(link_pages, link_shift);
}

Result<DmaSpan> Scratch::add_block(size_t size) {
  auto block = bus_.allocate(size);
  if (!block) return block.error();
  return *blocks_.emplace_back(block.take());
}

Errno Scratch::lend_gmv_pages(u32 pages) {
  DmaSpan block{};
  for (u32 index = 0; index < pages; index++) {
    const u32 offset = index * hw::kPageSize % hnsx_system_page_size();
    if (offset == 0) ASSIGN_OR_RETURN(block, add_block(hnsx_system_page_size()));
    hw::GmvPage body{};
    hr_reg_write(body, hw::CFG_GMV_BT_BA, block.dma + offset);
    hr_reg_write(body, hw::CFG_GMV_BT_IDX, index);
    RETURN_IF_FAILED(commands_.write(hw::Command::ConfigureGmvPage, body));
  }
  return Errno::Ok;
}

// Nothing tells the device their size. Whole system pages are what it is known to work with.
Errno Scratch::lend_timer_pages(hw::MailboxOp op, u32 pages) {
  for (u32 index = 0; index < pages; index++) {
    const auto page = add_block(hnsx_system_page_size());
    if (!page) return page.error();
    RETURN_IF_FAILED(mailbox_.announce({op, index}, page->dma));
  }
  return Errno::Ok;
}

Errno Scratch::lend_link_table(u32 pages, u32 page_shift) {
  const auto table = add_block(pages * sizeof(hw::LinkEntry));
  if (!table) return table.error();
  auto* const entries = table->as<hw::LinkEntry>();
  for (u32 index = 0; index < pages; index++) {
    const auto page = add_block(size_t{1} << page_shift);
    if (!page) return page.error();
    hr_reg_write(entries[index], hw::LINK_ENTRY_BA, page->dma);
    hr_reg_write(entries[index], hw::LINK_ENTRY_NEXT, (index + 1) % pages);
  }

  hw::LinkTableA head{};
  hr_reg_write(head, hw::CFG_LLM_A_BA, table->dma);
  hr_reg_write(head, hw::CFG_LLM_A_DEPTH, pages);
  hr_reg_write(head, hw::CFG_LLM_A_PGSZ, page_shift - hw::kPageShift);
  hr_reg_enable(head, hw::CFG_LLM_A_INIT_EN);
  hr_reg_write(head, hw::CFG_LLM_A_HEAD_BA, hr_reg_read(entries[0], hw::LINK_ENTRY_BA));
  hr_reg_write(head, hw::CFG_LLM_A_HEAD_NXTPTR, 1);
  hw::LinkTableB tail{};
  hr_reg_write(tail, hw::CFG_LLM_B_TAIL_BA, hr_reg_read(entries[pages - 1], hw::LINK_ENTRY_BA));
  hr_reg_write(tail, hw::CFG_LLM_B_TAIL_PTR, pages - 1);
  return commands_.write(hw::Command::ConfigureLinkTable, head, tail);
}

}  // namespace hnsx::driver
