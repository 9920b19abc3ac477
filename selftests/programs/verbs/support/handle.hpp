// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Ownership of verbs objects. Failing to create or to destroy one fails the test.
#pragma once

#include <gtest/gtest.h>
#include <infiniband/verbs.h>

#include <cerrno>
#include <cstring>
#include <memory>

namespace verbs {

struct Destroy {
  void operator()(ibv_ah* ah) const { EXPECT_EQ(ibv_destroy_ah(ah), 0); }
  void operator()(ibv_comp_channel* channel) const {
    EXPECT_EQ(ibv_destroy_comp_channel(channel), 0);
  }
  void operator()(ibv_context* context) const { EXPECT_EQ(ibv_close_device(context), 0); }
  void operator()(ibv_cq* cq) const { EXPECT_EQ(ibv_destroy_cq(cq), 0); }
  void operator()(ibv_device** list) const { ibv_free_device_list(list); }
  void operator()(ibv_mr* mr) const { EXPECT_EQ(ibv_dereg_mr(mr), 0); }
  void operator()(ibv_mw* mw) const { EXPECT_EQ(ibv_dealloc_mw(mw), 0); }
  void operator()(ibv_pd* pd) const { EXPECT_EQ(ibv_dealloc_pd(pd), 0); }
  void operator()(ibv_qp* qp) const { EXPECT_EQ(ibv_destroy_qp(qp), 0); }
  void operator()(ibv_srq* srq) const { EXPECT_EQ(ibv_destroy_srq(srq), 0); }
  void operator()(ibv_td* td) const { EXPECT_EQ(ibv_dealloc_td(td), 0); }
  void operator()(ibv_xrcd* xrcd) const { EXPECT_EQ(ibv_close_xrcd(xrcd), 0); }
};

template <class Object>
using Handle = std::unique_ptr<Object, Destroy>;

inline void require_created(const void* object, const char* what) {
  const int error = errno;
  ASSERT_NE(object, nullptr) << "no " << what << ": " << std::strerror(error);
}

template <class Object>
Handle<Object> own(Object* object, const char* what) {
  require_created(object, what);
  return Handle<Object>(object);
}

// The errno of the call that returned `object`, or 0 if it succeeded. Destroys the object.
template <class Object>
int creation_error(Object* object) {
  const int error = errno;
  return Handle<Object>(object) ? 0 : error;
}

}  // namespace verbs
