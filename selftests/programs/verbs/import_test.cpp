// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Importing a device, a PD and a region into another process.
#include <fcntl.h>

#include "support/child.hpp"
#include "support/plain_region.hpp"
#include "support/wait.hpp"

namespace verbs {
namespace {

class HnsxImport : public TwoNodes {
 protected:
  const Mapping mapping{2 * page_size(), MAP_SHARED | MAP_ANONYMOUS};
  Handle<ibv_mr> mr =
      own(ibv_reg_mr(remote.pd(), mapping.data(), mapping.size(), kFullAccess), "MR");
};

TEST_F(HnsxImport, AnotherProcessServesARegionThroughItsOwnQps) {
  const Connection owners = connected();
  for (int importer = 0; importer < 2; ++importer) {
    Child child([&] {
      Node from(options().local), to(Node::Imported{remote});
      ibv_mr* const region = ibv_import_mr(to.pd(), mr->handle);
      require_created(region, "imported MR");
      EXPECT_EQ(std::tie(region->lkey, region->rkey, region->length),
                std::tie(mr->lkey, mr->rkey, mr->length));
      const Connection connection{Qp(from), Qp(to)}, reverse{Qp(to), Qp(from)};
      EXPECT_TRUE(works(connection));
      EXPECT_TRUE(works(reverse));
      EXPECT_TRUE(write_lands(connection, named(mapping, *region)));
      ibv_unimport_mr(region);
    });
    EXPECT_TRUE(child.ends_well([&] { EXPECT_TRUE(works(owners)); }));
    EXPECT_TRUE(read_gives(owners, named(mapping, *mr), mapping));
  }
}

TEST_F(HnsxImport, DatagramsCarryTheNumberOfTheImportedPd) {
  Node importer(Node::Imported{remote});
  const Qp from(importer, {.type = IBV_QPT_UD}), to(local, {.type = IBV_QPT_UD});
  from.open_for_datagrams();
  to.open_for_datagrams();
  ibv_ah_attr route = importer.route_to(local);
  const auto ah = own(ibv_create_ah(importer.pd(), &route), "AH");
  const Slice buffer = local.take(140);
  to.receive({.into = {buffer}});
  from.post(
      {.local = {named(mapping.first(100), *mr)}, .destination = {ah.get(), to.number(), kQkey}});
  EXPECT_TRUE(to.receives().yields({.length = 140}));
  buffer.accept_contents();
}

TEST_F(HnsxImport, EventsGoToWhoeverMadeTheQp) {
  Node importer(Node::Imported{remote});
  const Connection connection{Qp(local), Qp(importer)};
  ASSERT_TRUE(is_denied(connection, IBV_WR_RDMA_READ, at(8, 8, *mr)));
  EXPECT_TRUE(importer.raises(IBV_EVENT_QP_ACCESS_ERR, connection.responder.get()));
  EXPECT_TRUE(remote.raises_nothing());
}

TEST_F(HnsxImport, AnImporterOutlivesTheOwner) {
  auto owner = std::make_unique<Node>(options().remote);
  const auto context = own(ibv_import_device(dup(owner->context()->cmd_fd)), "imported device");
  owner.reset();
  EXPECT_EQ(creation_error(ibv_create_cq(context.get(), 1, nullptr, nullptr, 0)), 0);
}

TEST_F(HnsxImport, AnImporterLeavesNoPoolBehind) {
  const uint64_t before = remote.counters().at("dca_pool_bytes");
  Child child([&] {
    setenv("HNS_DCA", "1", 1);
    unsetenv("HNS_DCA_MIN_SIZE");
    Node from(options().local), to(Node::Imported{remote});
    EXPECT_TRUE(works({Qp(to), Qp(from)}));
    EXPECT_GT(to.counters().at("dca_pool_bytes"), before);
  });
  ASSERT_TRUE(child.ends_well());
  EXPECT_EQ(remote.counters().at("dca_pool_bytes"), before);
}

TEST_F(HnsxImport, WhatDoesNotExistIsRefused) {
  EXPECT_EQ(ibv_import_pd(remote.context(), mr->handle), nullptr);
  EXPECT_EQ(ibv_import_mr(remote.pd(), remote.pd()->handle), nullptr);
  const std::string path = "/proc/self/fd/" + std::to_string(remote.context()->cmd_fd);
  EXPECT_EQ(creation_error(ibv_import_device(open(path.c_str(), O_RDWR))), EINVAL);
}

}  // namespace
}  // namespace verbs
