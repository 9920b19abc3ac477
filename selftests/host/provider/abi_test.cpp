// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What built programs and providers rely on. A structure may grow at its end; nothing may move.
#include <gtest/gtest.h>
#include <infiniband/hnsxdv.h>

#include "uapi/hnsx-abi.h"

namespace {

#define AT(member, offset) [] { EXPECT_EQ(offsetof(Type, member), size_t{offset}) << #member; }()
#define EXPECT_LAYOUT(type, size, ...)     \
  do {                                     \
    using Type = type;                     \
    SCOPED_TRACE(#type);                   \
    EXPECT_EQ(sizeof(Type), size_t{size}); \
    (__VA_ARGS__);                         \
  } while (false)

TEST(Abi, OfTheDriver) {
  EXPECT_LAYOUT(hnsx_slot_root, 328, AT(awake, 0), AT(device_lost, 4), AT(dirty_pages, 64));
  EXPECT_LAYOUT(hnsx_slot_page, 4096, AT(dirty, 0), AT(slots, 64));
  EXPECT_LAYOUT(hnsx_ib_alloc_ucontext, 16, AT(config, 0), AT(slot_root_addr, 8));
  EXPECT_LAYOUT(hnsx_ib_alloc_ucontext_resp, 48, AT(qp_tab_size, 0), AT(cqe_size, 4),
                AT(srq_tab_size, 8), AT(config, 16), AT(max_inline_data, 20), AT(congest_type, 24),
                AT(features, 32), AT(revision, 36), AT(importer, 40));
  EXPECT_LAYOUT(hnsx_ib_query_device_resp, 16, AT(clock, 0), AT(link_speed, 8));
  EXPECT_LAYOUT(hnsx_ib_resize_srq, 16, AT(buf_addr, 0), AT(que_addr, 8));
  EXPECT_LAYOUT(hnsx_ib_alloc_pd_resp, 4, AT(pdn, 0));
  EXPECT_LAYOUT(hnsx_ib_create_cq, 24, AT(buf_addr, 0), AT(db_addr, 8), AT(cqe_size, 16));
  EXPECT_LAYOUT(hnsx_ib_create_cq_resp, 16, AT(cqn, 0), AT(cap_flags, 8));
  EXPECT_LAYOUT(hnsx_ib_resize_cq, 8, AT(buf_addr, 0));
  EXPECT_LAYOUT(hnsx_ib_create_srq, 32, AT(buf_addr, 0), AT(db_addr, 8), AT(que_addr, 16),
                AT(req_cap_flags, 24));
  EXPECT_LAYOUT(hnsx_ib_create_srq_resp, 8, AT(srqn, 0), AT(cap_flags, 4));
  EXPECT_LAYOUT(hnsx_ib_create_qp, 72, AT(buf_addr, 0), AT(db_addr, 8), AT(log_sq_bb_count, 16),
                AT(log_sq_stride, 17), AT(sq_no_prefetch, 18), AT(sdb_addr, 24), AT(comp_mask, 32),
                AT(create_flags, 40), AT(cong_type_flags, 48), AT(slot_page_addr, 56),
                AT(slot, 64));
  EXPECT_LAYOUT(hnsx_ib_create_qp_resp, 16, AT(cap_flags, 0), AT(dwqe_mmap_key, 8));
  EXPECT_LAYOUT(hnsx_ib_create_ah_resp, 8, AT(dmac, 0), AT(priority, 6), AT(tc_mode, 7));
}

TEST(Abi, OfTheDirectVerbs) {
  EXPECT_LAYOUT(hnsxdv_context_attr, 40, AT(flags, 0), AT(comp_mask, 8), AT(dca_unit_size, 16),
                AT(dca_max_size, 24), AT(dca_min_size, 32));
  EXPECT_LAYOUT(hnsxdv_qp_init_attr, 24, AT(comp_mask, 0), AT(create_flags, 8), AT(congestion, 16));
  EXPECT_LAYOUT(hnsxdv_device_attr, 40, AT(comp_mask, 0), AT(flags, 8), AT(atomic_widths, 16),
                AT(congestion_algorithms, 24), AT(default_congestion, 32));
}

}  // namespace
