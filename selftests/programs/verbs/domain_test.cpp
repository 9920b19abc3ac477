// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Parent domains, their allocators, and thread domains.
#include <sys/mman.h>

#include <thread>

#include "support/fixture.hpp"

namespace verbs {
namespace {

// Lends pages, and remembers for what.
struct Lender {
  static void* allocate(ibv_pd*, void* self, size_t size, size_t, uint64_t resource) {
    auto& [lent, empty] = *static_cast<Lender*>(self);
    if (empty) return nullptr;
    void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    lent[memory] = {size, resource};
    return memory;
  }

  static void free(ibv_pd*, void* self, void* memory, uint64_t resource) {
    const auto loan = static_cast<Lender*>(self)->lent.extract(memory);
    ASSERT_TRUE(loan);
    EXPECT_EQ(loan.mapped().second, resource);
    munmap(memory, loan.mapped().first);
  }

  std::set<uint64_t> resources() const {
    std::set<uint64_t> all;
    for (const auto& [memory, loan] : lent) all.insert(loan.second);
    return all;
  }

  std::map<void*, std::pair<size_t, uint64_t>> lent;
  bool empty = false;
};

class HnsxDomain : public TwoNodes {
 protected:
  Handle<ibv_pd> parent(ibv_pd* pd, ibv_td* thread, Lender* lender = nullptr) {
    constexpr uint32_t kLent =
        IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS | IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT;
    ibv_parent_domain_init_attr attributes{
        pd, thread, lender ? kLent : 0, Lender::allocate, Lender::free, lender};
    return own(ibv_alloc_parent_domain(local.context(), &attributes), "parent domain");
  }

  std::shared_ptr<Cq> cq_in(ibv_pd* domain) {
    ibv_cq_init_attr_ex attributes{};
    attributes.cqe = kDepth;
    attributes.comp_mask = IBV_CQ_INIT_ATTR_MASK_PD;
    attributes.parent_domain = domain;
    return std::make_shared<Cq>(local, attributes);
  }

  ibv_td_init_attr no_attributes{};
  const Handle<ibv_td> td = own(ibv_alloc_td(local.context(), &no_attributes), "thread domain");
};

TEST_F(HnsxDomain, RingsComeFromTheAllocatorAndGoBackToIt) {
  Lender lender;
  const auto domain = parent(local.pd(), nullptr, &lender);
  {
    ibv_srq_init_attr attributes{nullptr, {kDepth, 1, 0}};
    const auto srq = own(ibv_create_srq(domain.get(), &attributes), "SRQ");
    const Connection connection(Qp(local, {.cq = cq_in(domain.get()), .pd = domain.get()}),
                                Qp(remote));
    EXPECT_TRUE(works(connection));
    ASSERT_EQ(ibv_resize_cq(connection.requester.sends().get(), 10 * kDepth), 0);
    EXPECT_TRUE(works(connection));
    EXPECT_EQ(lender.resources(),
              (std::set<uint64_t>{HNSXDV_RES_TYPE_QP, HNSXDV_RES_TYPE_CQ, HNSXDV_RES_TYPE_SRQ}));

    lender.empty = true;
    EXPECT_EQ(creation_error(ibv_create_srq(domain.get(), &attributes)), ENOMEM);
  }
  EXPECT_TRUE(lender.lent.empty());
}

TEST_F(HnsxDomain, NoneGoesWhileItIsUsed) {
  const auto pd = own(ibv_alloc_pd(local.context()), "PD");
  const auto domain = parent(pd.get(), td.get());
  EXPECT_EQ(ibv_dealloc_pd(pd.get()), EBUSY);
  EXPECT_EQ(ibv_dealloc_td(td.get()), EBUSY);
  const Qp qp(local, {.pd = domain.get()});
  EXPECT_EQ(ibv_dealloc_pd(domain.get()), EBUSY);
}

// With a lock, the second start would wait for ever.
TEST_F(HnsxDomain, AThreadDomainTakesNoLocks) {
  const auto domain = parent(local.pd(), td.get());
  const Connection connection(
      Qp(local, {.cq = cq_in(domain.get()), .batches = true, .pd = domain.get()}), Qp(remote));
  ibv_qp_ex* const qp = ibv_qp_to_qp_ex(connection.requester.get());
  ibv_wr_start(qp);
  ibv_wr_start(qp);
  ibv_wr_abort(qp);
  EXPECT_TRUE(works(connection));
}

TEST_F(HnsxDomain, EveryPostIsFlushedThoughAnotherThreadMeetsTheError) {
  const auto domain = parent(local.pd(), td.get());
  for (int round = 0; round < 10; ++round) {
    const Connection connection(Qp(local, {.pd = domain.get()}), Qp(remote));
    const Qp& qp = connection.requester;
    qp.post({.opcode = IBV_WR_RDMA_READ, .local = {local.take(8)}});
    {
      const std::jthread poller(
          [&] { EXPECT_TRUE(qp.sends().yields({.status = IBV_WC_REM_ACCESS_ERR})); });
      for (uint64_t id = 0; id < kDepth; ++id) qp.receive({id});
    }
    for (uint64_t id = 0; id < kDepth; ++id)
      ASSERT_TRUE(qp.receives().yields({.id = id, .status = IBV_WC_WR_FLUSH_ERR}));
  }
}

}  // namespace
}  // namespace verbs
