// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The provider, under the installed libibverbs and over a FakeKernel.
#pragma once

#include <gmock/gmock.h>

#include <span>

#include "abi/libibverbs.hpp"
#include "fake_kernel.hpp"
#include "hw/cqe.hpp"

namespace hnsx::test {

using testing::ElementsAre;
using testing::IsEmpty;

// Whatever a test makes through these is destroyed after it.
class ProviderTest : public testing::Test {
 protected:
  static constexpr ibv_qp_cap kSmall{64, 64, 2, 2, 0};

  void SetUp() override { open(); }
  void TearDown() override;

  // Opens the device that `kernel` describes, with a PD and a CQ of 64 entries.
  void open();

  ibv_cq* make_cq(int entries);
  ibv_srq* make_srq(u32 max_wr, u32 max_sge);
  ibv_qp* make_qp(ibv_qp_init_attr attributes);
  ibv_qp* ready_qp(ibv_qp_cap cap = kSmall, ibv_qp_type type = IBV_QPT_RC, ibv_srq* srq = nullptr);
  void destroy(ibv_qp* qp);

  static void move_to(ibv_qp* qp, ibv_qp_state state);
  static int post(ibv_qp* qp, ibv_send_wr request, std::vector<ibv_sge> segments = {});
  static int post_send(ibv_qp* qp, u64 wr_id = 0);
  static int post_receive(ibv_qp* qp, u64 wr_id = 0, std::vector<ibv_sge> segments = {});
  static int post_receive(ibv_srq* srq, u64 wr_id = 0, std::vector<ibv_sge> segments = {});

  // The device's side.
  FakeKernel::Qp& in_kernel(const ibv_qp* qp) { return kernel.qps.at(qp->handle); }
  std::span<u32> words(const ibv_qp* qp, size_t byte_offset, size_t count);
  std::span<u32> send_wqe(const ibv_qp* qp, u32 slot) { return words(qp, slot * 64, 16); }
  u32 consumer_record() { return *pointer_at<u32>(kernel.cqs.at(cq->handle).driver.db_addr); }
  u64 doorbell_register() const;
  void produce(ibv_cq* target, const hw::Cqe& cqe);
  void complete_send(const ibv_qp* qp, u32 slot, hw::CqeStatus status = hw::CqeStatus::Success);
  void complete_receive(const ibv_qp* qp, u32 slot = 0);

  // Empties a CQ, by default `cq`, and returns the wr_ids.
  std::vector<u64> drain(ibv_cq* source = nullptr);

  FakeKernel kernel;
  ibv_context* context = nullptr;
  ibv_pd* pd = nullptr;
  ibv_cq* cq = nullptr;

 private:
  libibverbs::VerbsDevice device_{};
  std::vector<ibv_cq*> cqs_;
  std::vector<ibv_srq*> srqs_;
  std::vector<ibv_qp*> qps_;
};

// For a test that describes the device, and then calls open().
class UnopenedTest : public ProviderTest {
  void SetUp() override {}
};

}  // namespace hnsx::test
