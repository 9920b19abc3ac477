// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fake_kernel.hpp"

#include <gtest/gtest.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include <atomic>
#include <utility>

namespace hnsx::test {
namespace {

FakeKernel* current_kernel;

void query_device(const Call& call) {
  call.write(UVERBS_ATTR_CORE_OUT,
             ib_uverbs_ex_query_device_resp{.base = {.fw_ver = 0x0001'0002'0003,
                                                     .max_qp_wr = 1 << 15,
                                                     .max_sge = 32,
                                                     .max_cqe = 1 << 20,
                                                     .max_srq_wr = 1 << 15,
                                                     .max_srq_sge = 32}});
}

// The provider creates queues by their methods, which count as the commands of the same name.
u64 command_of(const Call& call) {
  switch (call.object()) {
    case UVERBS_OBJECT_CQ:
      return IB_USER_VERBS_CMD_CREATE_CQ;
    case UVERBS_OBJECT_SRQ:
      return IB_USER_VERBS_CMD_CREATE_XSRQ;
    case UVERBS_OBJECT_QP:
      return IB_USER_VERBS_CMD_CREATE_QP;
    default:
      return call.read<u64>(UVERBS_ATTR_WRITE_CMD);
  }
}

}  // namespace

Call::Call(void* message) {
  auto& header = *static_cast<ib_uverbs_ioctl_hdr*>(message);
  EXPECT_EQ(header.driver_id, 0x4801U);
  EXPECT_EQ(header.length, sizeof(header) + header.num_attrs * sizeof(ib_uverbs_attr));
  object_ = header.object_id;
  method_ = header.method_id;
  for (u16 i = 0; i < header.num_attrs; i++)
    attributes_[header.attrs[i].attr_id] = {header.attrs[i].len, header.attrs[i].data};
  first_data_ = &header.attrs[0].data;
}

const void* Call::find(u16 attribute, size_t size) const {
  const Attribute& found = attributes_.at(attribute);
  EXPECT_EQ(found.size, size);
  return size <= sizeof(found.data) ? &found.data : pointer_at<const void>(found.data);
}

void* Call::find_output(u16 attribute, size_t size) const {
  const Attribute& found = attributes_.at(attribute);
  EXPECT_EQ(found.size, size);
  return pointer_at<void>(found.data);
}

FakeKernel::FakeKernel() { current_kernel = this; }
FakeKernel::~FakeKernel() { current_kernel = nullptr; }

int FakeKernel::handle(const Call& call) {
  if (call.object() == HNSX_IB_OBJECT_DCA_MEM) return dca.handle(call);
  if (call.object() == UVERBS_OBJECT_DEVICE && call.method() == UVERBS_METHOD_GET_CONTEXT) {
    get_context(call);
    return 0;
  }
  const u64 command = call.object() == HNSX_IB_OBJECT_SLOTS ? kWake : command_of(call);
  commands.push_back(command);
  if (errors.contains(command)) return errors[command];

  switch (command) {
    case IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_QUERY_DEVICE:
      query_device(call);
      break;
    case IB_USER_VERBS_CMD_ALLOC_PD:
      call.write(UVERBS_ATTR_UHW_OUT, hnsx_ib_alloc_pd_resp{kPdn});
      break;
    case IB_USER_VERBS_CMD_CREATE_AH:
      call.write(UVERBS_ATTR_UHW_OUT,
                 hnsx_ib_create_ah_resp{
                     .dmac = {2, 3, 4, 5, 6, 7},
                     .priority = call.read<ib_uverbs_create_ah>(UVERBS_ATTR_CORE_IN).attr.sl});
      break;
    case IB_USER_VERBS_CMD_CREATE_CQ:
      create_cq(call);
      break;
    case IB_USER_VERBS_CMD_CREATE_XSRQ:
      create_srq(call);
      break;
    case IB_USER_VERBS_CMD_CREATE_QP:
      create_qp(call);
      break;
    case IB_USER_VERBS_CMD_MODIFY_QP:
      modify_qp(call);
      break;
    case IB_USER_VERBS_CMD_QUERY_QP:
      query_qp(call);
      break;
    default:
      break;
  }
  return 0;
}

void FakeKernel::get_context(const Call& call) {
  const auto request = call.read<hnsx_ib_alloc_ucontext>(UVERBS_ATTR_UHW_IN);
  EXPECT_EQ(request.config & ~HNSX_CONFIG_DCA, 0x10007U);
  const u32 supported = HNSX_CONFIG_EXSGE | (slots ? HNSX_CONFIG_DOORBELL_SLOTS : 0) |
                        (has_dca ? HNSX_CONFIG_DCA : 0);
  root = pointer_at<hnsx_slot_root>(request.slot_root_addr);
  call.write(UVERBS_ATTR_UHW_OUT,
             hnsx_ib_alloc_ucontext_resp{.qp_tab_size = 1 << 20,
                                         .cqe_size = revision == hw::kRevisionHip08 ? 32U : 64U,
                                         .config = request.config & supported,
                                         .max_inline_data = 1024,
                                         .features = features,
                                         .revision = revision});
}

void FakeKernel::create_cq(const Call& call) {
  const u32 index = cqs.size();
  cqs.push_back({call.read<u32>(UVERBS_ATTR_CREATE_CQ_CQE),
                 call.read<hnsx_ib_create_cq>(UVERBS_ATTR_UHW_IN)});
  call.set_new_handle(index);
  call.write(UVERBS_ATTR_UHW_OUT, hnsx_ib_create_cq_resp{kFirstCqn + index, records});
}

void FakeKernel::create_srq(const Call& call) {
  const u32 index = srqs.size();
  srqs.push_back(call.read<hnsx_ib_create_srq>(UVERBS_ATTR_UHW_IN));
  call.set_new_handle(index);
  call.write(UVERBS_ATTR_UHW_OUT, hnsx_ib_create_srq_resp{kFirstSrqn + index, records});
}

void FakeKernel::create_qp(const Call& call) {
  const u32 index = qps.size();
  const auto request = call.read<ib_uverbs_qp_cap>(UVERBS_ATTR_CREATE_QP_CAP);
  qps.push_back({request.max_recv_wr, request.max_recv_sge, request.max_send_sge,
                 request.max_inline_data, call.read<hnsx_ib_create_qp>(UVERBS_ATTR_UHW_IN)});
  call.set_new_handle(index);
  call.write(UVERBS_ATTR_CREATE_QP_RESP_QP_NUM, kFirstQpn + index);
  const u64 detaches = request.max_recv_wr == 0 ? HNSX_QP_CAP_DYNAMIC_CTX_DETACH : 0;
  call.write(UVERBS_ATTR_UHW_OUT, hnsx_ib_create_qp_resp{.cap_flags = records | detaches});
}

void FakeKernel::modify_qp(const Call& call) {
  const auto request = call.read<ib_uverbs_modify_qp>(UVERBS_ATTR_CORE_IN);
  Qp& qp = qps.at(request.qp_handle);
  if (request.attr_mask & IBV_QP_STATE) qp.state = request.qp_state;
  if (qp.state == IBV_QPS_ERR) {
    qp.sends_flushed = std::atomic_ref(*pointer_at<u32>(qp.driver.sdb_addr));
    qp.receives_flushed = std::atomic_ref(*pointer_at<u32>(qp.driver.db_addr));
  }
  if (after_modify) std::exchange(after_modify, nullptr)();
}

void FakeKernel::query_qp(const Call& call) {
  const Qp& qp = qps.at(call.read<ib_uverbs_query_qp>(UVERBS_ATTR_CORE_IN).qp_handle);
  call.write(UVERBS_ATTR_CORE_OUT, ib_uverbs_query_qp_resp{.qp_state = qp.state});
}

// The linker sends the provider's ioctl() here.
extern "C" int __wrap_ioctl(int, unsigned long request, void* message) {
  EXPECT_EQ(request, RDMA_VERBS_IOCTL);
  const std::lock_guard guard(current_kernel->mutex);
  const int error = current_kernel->handle(Call(message));
  if (error == 0) return 0;
  errno = error;
  return -1;
}

}  // namespace hnsx::test
