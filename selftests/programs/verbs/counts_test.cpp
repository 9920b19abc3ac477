// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// How many objects a device takes. These need an idle one with hnsx_soft.log_objects=8.
#include "support/fixture.hpp"

namespace verbs {
namespace {

class Counts : public Seeded {
 protected:
  // The kernel's own objects, and the node's, count too.
  template <class Make>
  void fill(int reported, int in_use, Make make) {
    std::vector<Handle<std::remove_pointer_t<decltype(make())>>> objects;
    ASSERT_LE(reported, 256);
    while (std::ssize(objects) < reported - in_use) objects.push_back(own(make(), "room"));
    EXPECT_EQ(creation_error(make()), ENOMEM);
    objects.pop_back();
    EXPECT_EQ(creation_error(make()), 0);
  }

  Node node{options().local};
  const ibv_device_attr limits = node.limits();
};

TEST_F(Counts, Pds) {
  fill(limits.max_pd, 2, [&] { return ibv_alloc_pd(node.context()); });
}

TEST_F(Counts, Cqs) {
  fill(limits.max_cq, 1, [&] { return ibv_create_cq(node.context(), 1, nullptr, nullptr, 0); });
}

TEST_F(Counts, Regions) {
  const Slice byte = node.take(1);
  fill(limits.max_mr, 2, [&] { return ibv_reg_mr(node.pd(), byte.data, 1, 0); });
}

TEST_F(Counts, WindowsWhichShareTheirKeysWithRegions) {
  fill(limits.max_mw, 2, [&] { return ibv_alloc_mw(node.pd(), IBV_MW_TYPE_1); });
}

TEST_F(Counts, Srqs) {
  ibv_srq_init_attr attributes{nullptr, {1, 1, 0}};
  fill(limits.max_srq, 0, [&] { return ibv_create_srq(node.pd(), &attributes); });
}

TEST_F(Counts, Qps) {
  const Cq cq(node, 1);
  ibv_qp_init_attr attributes{nullptr, cq.get(), cq.get(), nullptr, {1, 1, 1, 1, 0}, IBV_QPT_RC, 0};
  fill(limits.max_qp, 0, [&] { return ibv_create_qp(node.pd(), &attributes); });
}

}  // namespace
}  // namespace verbs
