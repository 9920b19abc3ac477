// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Queues under the default `ulimit -l` of 8 MiB: how many fit, and what a refusal says.
#include <sched.h>
#include <sys/resource.h>

#include <climits>
#include <fstream>
#include <thread>

#include "support/dca.hpp"
#include "support/stranger.hpp"

namespace verbs {
namespace {

constexpr rlim_t kLimit = 8 << 20;
constexpr size_t kQps = 200;

uint64_t pinned_bytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmPin:") continue;
  uint64_t kibibytes = 0;
  EXPECT_TRUE(status >> kibibytes);
  return kibibytes << 10;
}

void set_limit(rlim_t bytes) {
  const rlimit limit{bytes, kLimit};
  ASSERT_EQ(setrlimit(RLIMIT_MEMLOCK, &limit), 0);
}

// Takes over standard error for the rest of the process.
class Complaints {
 public:
  Complaints() { EXPECT_EQ(dup2(memfd_create("stderr", 0), STDERR_FILENO), STDERR_FILENO); }

  testing::AssertionResult are_none() const { return text().empty() ? success() : failure(); }

  testing::AssertionResult are_one_line_on_the_limit() const {
    const std::string all = text();
    const bool named = all.find("ulimit -l") != std::string::npos;
    return named && all.find('\n') == all.size() - 1 ? success() : failure();
  }

 private:
  static std::string text() {
    std::string all(4096, '\0');
    all.resize(pread(STDERR_FILENO, all.data(), all.size(), 0));
    return all;
  }
  static testing::AssertionResult success() { return testing::AssertionSuccess(); }
  static testing::AssertionResult failure() {
    return testing::AssertionFailure() << "standard error has '" << text() << "'";
  }
};

// Connections whose QPs have 72 KiB of queues each, so that about 110 QPs fill the limit.
struct DeepConnections {
  DeepConnections(Node& near, Node& far, size_t qps) {
    const QpShape requester{
        .depth = 512, .inline_bytes = 64, .cq = std::make_shared<Cq>(near, 512)};
    const QpShape responder{.depth = 512, .inline_bytes = 64, .cq = std::make_shared<Cq>(far, 512)};
    while (2 * all.size() < qps) all.emplace_back(Qp(near, requester), Qp(far, responder));
  }

  // Each QP sends and receives on its own, and then all do at once.
  void carry_traffic() const {
    for (const auto& [one, other] : all) {
      for (Traffic traffic : {Traffic(one, other), Traffic(other, one)}) {
        traffic.transfer(IBV_WR_SEND, 64, IBV_SEND_SIGNALED | IBV_SEND_INLINE);
        traffic.transfer(IBV_WR_RDMA_READ, 100);
        ASSERT_TRUE(traffic.completes());
      }
    }
    for (const auto& [one, other] : all) {
      send(one, other);
      send(other, one);
    }
    for (size_t i = 0; i < 2 * all.size(); ++i) {
      ASSERT_TRUE(all[0].requester.sends().yields({}));
      ASSERT_TRUE(all[0].responder.sends().yields({}));
    }
    EXPECT_TRUE(all[0].requester.node().memory().matches_model());
    EXPECT_TRUE(all[0].responder.node().memory().matches_model());
  }

  static void send(const Qp& from, const Qp& to) {
    const Slice source = from.node().take(100);
    const Slice target = to.node().take(100);
    expect_copy({source}, {target});
    to.receive({.into = {target}});
    from.post({.local = {source}});
  }

  std::vector<Connection> all;
};

ibv_qp_init_attr_ex qp_attributes(const Node& node, const Cq& cq, uint32_t depth,
                                  ibv_qp_type type = IBV_QPT_RC) {
  ibv_qp_init_attr_ex attributes{};
  attributes.send_cq = attributes.recv_cq = cq.get();
  attributes.cap = {depth, depth, 1, 1, 64};
  attributes.qp_type = type;
  attributes.comp_mask = IBV_QP_INIT_ATTR_PD;
  attributes.pd = node.pd();
  return attributes;
}

// Makes deep QPs until one is refused, or there are kQps.
size_t deep_qps_that_fit(const Node& node, const hnsxdv_qp_init_attr* direct = nullptr) {
  const Cq cq(node, 1);
  std::vector<Handle<ibv_qp>> qps;
  while (qps.size() < kQps) {
    ibv_qp_init_attr_ex attributes = qp_attributes(node, cq, 512);
    ibv_qp* qp = hnsxdv_create_qp(node.context(), &attributes, direct);
    if (!qp) {
      EXPECT_EQ(errno, ENOMEM);
      break;
    }
    qps.emplace_back(qp);
  }
  return qps.size();
}

class HnsxMemlock : public Seeded {
 protected:
  // With none of the settings that the script may have given to the whole run.
  static testing::AssertionResult as_stranger(const std::function<void()>& act) {
    return Stranger([&] {
             forget_settings();
             act();
           })
        .ends_well();
  }

  static void forget_settings() {
    for (const char* name : {"HNS_DCA", "HNS_DCA_UNIT_SIZE", "HNS_DCA_MIN_SIZE"}) unsetenv(name);
  }
};

TEST_F(HnsxMemlock, TwoHundredDeepQpsFitAndCarryTraffic) {
  for (const bool one_context : {true, false}) {
    EXPECT_TRUE(as_stranger([&] {
      const Complaints complaints;
      Node local(options().local);
      Node remote(options().remote);
      const uint64_t before = pinned_bytes();
      {
        const DeepConnections connections(local, one_context ? local : remote, kQps);
        std::cout << kQps << " QPs pin " << (pinned_bytes() - before) / 1024 << " KiB\n";
        connections.carry_traffic();
      }
      EXPECT_EQ(pinned_bytes(), before);
      EXPECT_TRUE(complaints.are_none());
    })) << label("one context", one_context);
  }
}

// There a process has every capability, but none that lifts the limit.
TEST_F(HnsxMemlock, TheyFitInAUserNamespaceToo) {
  EXPECT_TRUE(as_stranger([] {
    ASSERT_EQ(unshare(CLONE_NEWUSER), 0) << std::strerror(errno);
    EXPECT_EQ(deep_qps_that_fit(Node(options().local)), kQps);
  }));
}

TEST_F(HnsxMemlock, AProcessThatIsExemptGetsNoPool) {
  EXPECT_TRUE(Child([] {
                forget_settings();
                set_limit(kLimit);
                Node node(options().local);
                const DeepConnections connections(node, node, kQps);
                EXPECT_GT(pinned_bytes(), kQps * (72 << 10));
              }).ends_well());
}

TEST_F(HnsxMemlock, ThePoolCanBeDeclinedButNotAskedFor) {
  EXPECT_TRUE(as_stranger([] {
    const Complaints complaints;
    const Node node(options().local);
    hnsxdv_qp_init_attr direct{HNSXDV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS, 0, 0};
    EXPECT_LT(deep_qps_that_fit(node, &direct), kQps);
    const hnsxdv_context_attr no_pool{};
    EXPECT_LT(deep_qps_that_fit(Node(options().local, &no_pool)), kQps);
    setenv("HNS_DCA", "0", 1);
    EXPECT_LT(deep_qps_that_fit(Node(options().local)), kQps);
    EXPECT_TRUE(complaints.are_one_line_on_the_limit());

    const Cq cq(node, 1);
    ibv_qp_init_attr_ex attributes = qp_attributes(node, cq, 1);
    direct.create_flags = HNSXDV_QP_CREATE_ENABLE_DCA_MODE;
    EXPECT_EQ(creation_error(hnsxdv_create_qp(node.context(), &attributes, &direct)), EOPNOTSUPP);
  }));
}

// The pinned bytes after each step in the life of QPs of mixed sizes.
std::vector<uint64_t> pinned_at_each_step() {
  Node node(options().local);
  const auto sends = std::make_shared<Cq>(node, kDepth);
  const auto receives = std::make_shared<Cq>(node, kDepth);
  const Srq srq(node, kDepth);
  std::vector<std::optional<Connection>> connections;
  std::vector<uint64_t> steps;
  for (const uint32_t depth : {8192, 4096, 64, 2048, 64, 4096, 128, 512, 64}) {
    connections.emplace_back(
        std::in_place, Qp(node, {.depth = depth, .inline_bytes = 64, .cq = sends}),
        Qp(node, {.depth = depth, .srq = depth == 64 ? &srq : nullptr, .cq = receives}));
    steps.push_back(pinned_bytes());
  }
  for (const size_t victim : {1, 5, 3, 0, 7, 2, 8, 4, 6}) {
    for (const auto& connection : connections) EXPECT_TRUE(!connection || works(*connection));
    steps.push_back(pinned_bytes());
    connections[victim].reset();
    steps.push_back(pinned_bytes());
  }
  return steps;
}

// So whatever fits the limit without the pool also fits with it.
TEST_F(HnsxMemlock, ThePoolNeverPinsMoreThanQueuesOfTheirOwnWould) {
  EXPECT_TRUE(as_stranger([] {
    const std::vector with = pinned_at_each_step();
    setenv("HNS_DCA", "0", 1);
    const std::vector without = pinned_at_each_step();
    EXPECT_NE(with, without) << "no QP used the pool";
    for (size_t i = 0; i < with.size(); ++i) EXPECT_LE(with[i], without[i]) << label("step", i);
  }));
}

TEST_F(HnsxMemlock, QpsThatFitWithoutThePoolCanAllHaveSendsInFlight) {
  EXPECT_TRUE(as_stranger([] {
    Node node(options().local);
    const DeepConnections connections(node, node, 104);
    for (const auto& [one, other] : connections.all)
      for (const Qp* qp : {&one, &other}) qp->post({.flags = 0});
    for (const auto& [one, other] : connections.all)
      for (const Qp* qp : {&one, &other}) qp->receive({});
    for (const auto& [one, other] : connections.all)
      for (const Qp* qp : {&one, &other}) ASSERT_TRUE(qp->receives().yields({}));
  }));
}

TEST_F(HnsxMemlock, ASendWaitsForMemoryAndAReceiveNeedsNone) {
  EXPECT_TRUE(as_stranger([] {
    const Complaints complaints;
    Node node(options().local);
    const DeepConnections connections(node, node, kQps);
    const std::vector<Connection>& all = connections.all;
    set_limit(pinned_bytes());

    // With no receive posted, these sends keep their pages.
    size_t stalled = 0;
    int error = 0;
    while (!(error = post_chain(all.at(stalled).requester.get(), {Request{}}).error)) ++stalled;
    EXPECT_EQ(error, ENOMEM);
    EXPECT_TRUE(complaints.are_one_line_on_the_limit());

    all[stalled].responder.receive({});
    const std::jthread receiver([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      for (size_t i = stalled; i-- > 0;) all[i].responder.receive({});
    });
    EXPECT_EQ(post_chain(all[stalled].requester.get(), {Request{}}).error, 0);
    for (size_t i = 0; i <= stalled; ++i) {
      ASSERT_TRUE(all[0].requester.sends().yields({}));
      ASSERT_TRUE(all[0].responder.receives().yields({}));
    }
  }));
}

TEST_F(HnsxMemlock, EveryKindOfRefusalNamesTheLimitOnce) {
  using Attempt = std::function<int(Node&, const Qp&)>;
  const auto qp_of = [](ibv_qp_type type) {
    return [type](Node& node, const Qp& qp) {
      ibv_qp_init_attr_ex attributes = qp_attributes(node, qp.sends(), 512, type);
      return creation_error(ibv_create_qp_ex(node.context(), &attributes));
    };
  };
  const std::map<std::string, Attempt> attempts{
      {"RC QP", qp_of(IBV_QPT_RC)},
      {"UD QP", qp_of(IBV_QPT_UD)},
      {"CQ",
       [](Node& node, const Qp&) {
         return creation_error(ibv_create_cq(node.context(), 1, nullptr, nullptr, 0));
       }},
      {"resize", [](Node&, const Qp& qp) { return ibv_resize_cq(qp.sends().get(), 4096); }},
      {"SRQ",
       [](Node& node, const Qp&) {
         ibv_srq_init_attr attributes{.srq_context = nullptr, .attr = {1, 1, 0}};
         return creation_error(ibv_create_srq(node.pd(), &attributes));
       }},
      {"DCA chunk", [](Node&, const Qp& qp) { return post_chain(qp.get(), {Receive{}}).error; }},
      {"context",
       [](Node& node, const Qp&) {
         return creation_error(ibv_open_device(node.context()->device));
       }},
  };

  for (const auto& attempt : attempts) {
    // The kernel answers a limit of 0 with another errno.
    for (const int error : {ENOMEM, EPERM}) {
      EXPECT_TRUE(as_stranger([&] {
        const Complaints complaints;
        const hnsxdv_context_attr pool = with_pool({});
        Node pooled(options().local, &pool);
        Node node(options().local);
        const bool dca = attempt.first == "DCA chunk";
        Qp qp(dca ? pooled : node, {.dca = dca});
        qp.to_init();
        set_limit(error == ENOMEM ? pinned_bytes() : 0);
        EXPECT_EQ(attempt.second(node, qp), error);
        EXPECT_EQ(attempt.second(node, qp), error);
        EXPECT_TRUE(complaints.are_one_line_on_the_limit());
      })) << label(attempt.first, std::strerror(error));
    }
  }
}

TEST_F(HnsxMemlock, OtherRefusalsDoNotNameIt) {
  EXPECT_TRUE(as_stranger([] {
    const Complaints complaints;
    const hnsxdv_context_attr one_page = with_pool({.max = kPage});
    Node node(options().local, &one_page);
    const Srq srq(node, kDepth);
    const QpShape shape{.srq = &srq, .dca = true};
    const Connection connection{Qp(node, shape), Qp(node, shape)};
    connection.requester.post({});
    set_limit(pinned_bytes());

    EXPECT_EQ(post_chain(connection.responder.get(), {Request{}}).error, ENOMEM)
        << "the pool is at its own maximum";
    EXPECT_EQ(creation_error(ibv_create_cq(node.context(), 1, nullptr, nullptr, INT_MAX)), EINVAL);
    EXPECT_TRUE(complaints.are_none());
  }));
}

}  // namespace
}  // namespace verbs
