// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A creation that fails part of the way leaves nothing behind. One that gets by gives a sound
// object.
#include "support/dca.hpp"
#include "support/plain_region.hpp"
#include "sweep.hpp"

namespace verbs {
namespace {

class Creation : public Sweep {
 protected:
  // `create` returns the owner of a new object, which `use` then tries out.
  template <class Create, class Use>
  void sweep_creation(Create create, Use use) {
    sweep([&](const Attempt& attempt) {
      std::optional<decltype(create())> object;
      if (attempt([&] { object.emplace(create()); })) use(*object);
    });
  }

  template <class Create>
  void sweep_creation(Create create) {
    sweep_creation(create, [](auto&) {});
  }

  void sweep_context(const hnsxdv_context_attr& attributes) {
    sweep_creation(
        [&] { return own(hnsxdv_open_device(local.context()->device, &attributes), "context"); },
        [](auto& context) { own(ibv_alloc_pd(context.get()), "PD"); });
  }

  // The QP is the responder. Its own CQ comes with it, since a QP alone may take no command.
  void sweep_qp(Node& node, const QpShape& shape) {
    const auto create = [&] {
      QpShape with_cq = shape;
      with_cq.cq = std::make_shared<Cq>(node, kDepth);
      return Qp(node, with_cq);
    };
    sweep_creation(create, [&](Qp& qp) { expect_delivery(shape.type, std::move(qp)); });
  }

  void expect_delivery(ibv_qp_type sender_type, Qp receiver) {
    const Connection connection(Qp(remote, {.type = sender_type}), std::move(receiver),
                                {.access = IBV_ACCESS_REMOTE_WRITE});
    Traffic traffic(connection);
    traffic.transfer(IBV_WR_SEND, 100);
    EXPECT_TRUE(traffic.succeeds());
  }
};
SWEEP_WITH(Creation, Fault::AllocationOrCopy, Fault::Command);

using CreationWithoutCommands = Creation;
SWEEP_WITH(CreationWithoutCommands, Fault::AllocationOrCopy);

TEST_P(CreationWithoutCommands, Context) { sweep_context({}); }

TEST_P(CreationWithoutCommands, DcaContext) { sweep_context(with_pool({})); }

TEST_P(CreationWithoutCommands, Pd) {
  const Slice bytes = local.take(8);
  sweep_creation([&] { return own(ibv_alloc_pd(local.context()), "PD"); },
                 [&](auto& pd) { bytes.register_in(pd.get(), kFullAccess); });
}

TEST_P(CreationWithoutCommands, Ah) {
  ibv_ah_attr route = local.route_to(remote);
  sweep_creation([&] { return own(ibv_create_ah(local.pd(), &route), "AH"); });
}

TEST_P(CreationWithoutCommands, Xrcd) {
  sweep_creation([&] { return open_xrcd(local); });
}

TEST_P(Creation, Mr) {
  const Connection connection = connected();
  const Slice bytes = local.take(5 * kPage);
  const auto read_into = [&](auto& mr) {
    Traffic traffic(connection);
    traffic.transfer(IBV_WR_RDMA_READ, {bytes.through(*mr)}, {remote.take(bytes.length)});
    EXPECT_TRUE(traffic.succeeds());
  };
  sweep_creation([&] { return bytes.register_in(local.pd(), kFullAccess); }, read_into);
}

TEST_P(Creation, OnDemandMr) {
  const Connection connection = connected();
  const Mapping mapping(kPage);
  const auto write_to = [&](auto& mr) {
    EXPECT_TRUE(write_lands(connection, named(mapping, *mr)));
  };
  sweep_creation([&] { return named(mapping, {}).register_in(remote.pd(), kOnDemand); }, write_to);
  sweep_creation([&] { return register_address_space(remote.pd(), kFullAccess); }, write_to);
}

TEST_P(Creation, DmabufMr) {
  const Connection connection = connected();
  const Descriptor file = memory_file(kPage), buffer = dmabuf_of(file, kPage);
  const Mapping mapping(kPage, file);
  sweep_creation(
      [&] {
        return own(ibv_reg_dmabuf_mr(remote.pd(), 0, kPage, 0, buffer.get(), kFullAccess), "MR");
      },
      [&](auto& mr) { EXPECT_TRUE(write_lands(connection, at(0, kPage, *mr), mapping)); });
}

TEST_P(CreationWithoutCommands, Importer) {
  sweep_creation(
      [&] { return own(ibv_import_device(dup(local.context()->cmd_fd)), "importer"); },
      [](auto& context) { own(ibv_create_cq(context.get(), 1, nullptr, nullptr, 0), "CQ"); });
}

// Its page list has two levels.
TEST_P(Creation, LargeMr) {
  Bytes bytes(600 * kPage);
  sweep_creation(
      [&] { return own(ibv_reg_mr(local.pd(), bytes.data(), bytes.size(), kFullAccess), "MR"); });
}

TEST_P(Creation, Window) {
  sweep_creation([&] { return own(ibv_alloc_mw(local.pd(), IBV_MW_TYPE_2), "MW"); });
}

TEST_P(Creation, Cq) {
  sweep_creation([&] { return std::make_shared<Cq>(local, 4 * kDepth); },
                 [&](auto& cq) { expect_delivery(IBV_QPT_RC, Qp(local, {.cq = cq})); });
}

TEST_P(Creation, Srq) {
  sweep_creation([&] { return Srq(local, kDepth); },
                 [&](Srq& srq) { expect_delivery(IBV_QPT_RC, Qp(local, {.srq = &srq})); });
}

TEST_P(Creation, RcQp) { sweep_qp(local, {}); }

TEST_P(Creation, UcQp) { sweep_qp(local, {.type = IBV_QPT_UC}); }

TEST_P(Creation, DcaQp) {
  const hnsxdv_context_attr pool = with_pool({.unit = kPage, .min = 0});
  Node pooled(options().local, &pool);
  sweep_qp(pooled, kDcaShape);
}

TEST_P(Creation, UdQp) {
  const auto cq = std::make_shared<Cq>(local, kDepth);
  sweep_creation([&] {
    Qp qp(local, {.type = IBV_QPT_UD, .cq = cq});
    qp.open_for_datagrams();
    return qp;
  });
}

TEST_P(Creation, XrcSrq) {
  const auto xrcd = open_xrcd(local);
  const auto cq = std::make_shared<Cq>(local, kDepth);
  const auto receive_in = [&](Srq& srq) {
    expect_delivery(
        IBV_QPT_XRC_SEND,
        Qp(local, {.type = IBV_QPT_XRC_RECV, .srq = &srq, .cq = cq, .xrcd = xrcd.get()}));
  };
  sweep_creation([&] { return Srq(local.pd(), xrcd.get(), *cq); }, receive_in);
}

TEST_P(Creation, XrcQps) {
  const auto xrcd = open_xrcd(local);
  const auto cq = std::make_shared<Cq>(local, kDepth);
  const Srq srq(local.pd(), xrcd.get(), *cq);
  sweep_creation([&] {
    Qp initiator(local, {.type = IBV_QPT_XRC_SEND, .cq = cq});
    Qp target(local, {.type = IBV_QPT_XRC_RECV, .srq = &srq, .cq = cq, .xrcd = xrcd.get()});
    return Connection(std::move(initiator), std::move(target));
  });
}

}  // namespace
}  // namespace verbs
