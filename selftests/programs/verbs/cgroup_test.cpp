// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The kernel's memory for a user's objects counts against that user's memory cgroup.
// selftests/guest/containers.sh mounts the cgroups.

#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

#include "support/fixture.hpp"

namespace verbs {
namespace {

constexpr char kCgroup[] = "/sys/fs/cgroup/hnsx-test/";
constexpr size_t kAllowance = 1 << 20;
// No object costs the kernel less, with the core's share.
constexpr size_t kSmallestObject = 192;

void write_file(const std::string& name, const std::string& text) {
  ASSERT_TRUE(std::ofstream(kCgroup + name) << text << std::flush) << name;
}

// While it lasts, the process can have only kAllowance bytes more.
class Confinement {
 public:
  // A page fault at the limit would call the OOM killer, so every page is brought in first.
  Confinement() {
    constexpr int kHeap = 16 << 20;
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, 2 * kHeap);
    const Bytes heap(kHeap, 1);
    EXPECT_EQ(mlockall(MCL_CURRENT), 0);

    write_file("cgroup.procs", "0");
    write_file("memory.max", std::to_string(kAllowance));
  }

  Confinement(const Confinement&) = delete;
  Confinement& operator=(const Confinement&) = delete;

  ~Confinement() {
    EXPECT_TRUE(way_out_ << 0 << std::flush);
    munlockall();
  }

 private:
  std::ofstream way_out_{"/sys/fs/cgroup/cgroup.procs"};  // opening it later would need memory
};

class Cgroup : public TwoNodes {
 protected:
  // One for each test: a cgroup that is used again shrinks, as RCU frees the old objects.
  void SetUp() override { ASSERT_EQ(mkdir(kCgroup, 0755), 0) << std::strerror(errno); }
  void TearDown() override { EXPECT_EQ(rmdir(kCgroup), 0) << std::strerror(errno); }

  // `create` gives an object or null.
  template <class Create>
  void expect_refusal_at_the_limit(Create create) {
    std::vector<Handle<std::remove_pointer_t<decltype(create())>>> objects;
    objects.reserve(kAllowance / kSmallestObject);
    int error = 0;
    {
      const Confinement confinement;
      while (error == 0 && objects.size() < objects.capacity())
        if (!objects.emplace_back(create())) error = errno;
    }
    std::cout << objects.size() << " objects in " << kAllowance << " bytes\n";
    EXPECT_EQ(error, ENOMEM);
    EXPECT_GT(objects.size(), 50U);
    EXPECT_TRUE(works(connected()));
  }
};

TEST_F(Cgroup, LimitsWindows) {
  expect_refusal_at_the_limit([&] { return ibv_alloc_mw(local.pd(), IBV_MW_TYPE_2); });
}

TEST_F(Cgroup, LimitsRegionsThatPinNothing) {
  expect_refusal_at_the_limit([&] { return ibv_reg_mr(local.pd(), nullptr, 0, 0); });
}

TEST_F(Cgroup, LimitsXrcTargets) {
  const auto xrcd = open_xrcd(local);
  expect_refusal_at_the_limit([&]() -> ibv_qp* {
    ibv_qp_init_attr_ex creation{};
    creation.qp_type = IBV_QPT_XRC_RECV;
    creation.comp_mask = IBV_QP_INIT_ATTR_XRCD;
    creation.xrcd = xrcd.get();
    Handle<ibv_qp> qp(ibv_create_qp_ex(local.context(), &creation));
    if (!qp) return nullptr;

    ibv_qp_attr init{};
    init.qp_state = IBV_QPS_INIT;
    init.port_num = kPort;
    const int error = ibv_modify_qp(
        qp.get(), &init, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
    if (error != 0) qp.reset();
    errno = error;
    return qp.release();
  });
}

TEST_F(Cgroup, LimitsAddressHandles) {
  ibv_ah_attr route = local.route_to(local);
  expect_refusal_at_the_limit([&] { return ibv_create_ah(local.pd(), &route); });
}

TEST_F(Cgroup, LimitsProtectionDomains) {
  expect_refusal_at_the_limit([&] { return ibv_alloc_pd(local.context()); });
}

TEST_F(Cgroup, LimitsXrcDomains) {
  ibv_xrcd_init_attr attributes{IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS, -1, O_CREAT};
  expect_refusal_at_the_limit([&] { return ibv_open_xrcd(local.context(), &attributes); });
}

}  // namespace
}  // namespace verbs
