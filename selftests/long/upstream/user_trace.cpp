// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "user_trace.hpp"

#include <gtest/gtest.h>

#include <fstream>

namespace verbs {
namespace {

ibv_context_ops provider;

void tell_card(const char* file, std::string_view bytes) {
  std::ofstream control(std::string("/sys/kernel/debug/hnsx_soft/0000:7d:00.0/") + file);
  EXPECT_TRUE(control << bytes << std::flush) << "cannot write to the card's " << file;
}

int with_stores_of(uint32_t qpn, int result) {
  tell_card("stores", std::to_string(qpn));
  return result;
}

// libhns leaves alone the fields that mean nothing.
int poll_cq(ibv_cq* cq, int capacity, ibv_wc* completions) {
  std::fill_n(completions, capacity, ibv_wc{});
  const int count = provider.poll_cq(cq, capacity, completions);
  for (int i = 0; i < count; ++i)
    tell_card("completion", {reinterpret_cast<const char*>(&completions[i]), sizeof(ibv_wc)});
  return count > 0 ? with_stores_of(0, count) : count;
}

}  // namespace

void trace_data_path(ibv_context* context) {
  ibv_context_ops& ops = context->ops;
  provider = ops;
  ops.poll_cq = poll_cq;
  ops.post_send = [](ibv_qp* qp, ibv_send_wr* first, ibv_send_wr** refused) {
    return with_stores_of(qp->qp_num, provider.post_send(qp, first, refused));
  };
  ops.post_recv = [](ibv_qp* qp, ibv_recv_wr* first, ibv_recv_wr** refused) {
    return with_stores_of(qp->qp_num, provider.post_recv(qp, first, refused));
  };
  ops.req_notify_cq = [](ibv_cq* cq, int solicited_only) {
    return with_stores_of(0, provider.req_notify_cq(cq, solicited_only));
  };
}

}  // namespace verbs
