// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Queue pairs, shared receive queues and connections.
#pragma once

#include "support/cq.hpp"
#include "support/request.hpp"

namespace verbs {

inline constexpr uint32_t kDepth = 64;
inline constexpr uint32_t kPsnSpace = 1 << 24;
inline constexpr uint32_t kQkey = 0x1234abcd;
inline constexpr uint8_t kRetryForEver = 7;

class Srq {
 public:
  Srq(const Node& node, uint32_t depth, uint32_t sges = 1);
  // For XRC.
  Srq(ibv_pd* pd, ibv_xrcd* xrcd, const Cq& cq);

  ibv_srq* get() const { return srq_.get(); }
  uint32_t number() const;
  ibv_srq_attr query() const;
  void receive(const Receive& receive) const;

 private:
  Handle<ibv_srq> srq_;
};

// A domain of its own, or that of the file.
Handle<ibv_xrcd> open_xrcd(const Node& node, int fd = -1);

// What is fixed when a QP is created.
struct QpShape {
  ibv_qp_type type = IBV_QPT_RC;
  uint32_t depth = kDepth;
  uint32_t sges = 1;
  uint32_t inline_bytes = 0;
  bool signal_all = false;
  const Srq* srq = nullptr;
  // For both queues. By default each gets a CQ of its own.
  std::shared_ptr<Cq> cq{};
  // Made by hnsxdv_create_qp, with DCA.
  bool dca = false;
  // It takes the ibv_wr_* calls.
  bool batches = false;
  uint64_t more_operations = 0;
  // In place of the node's.
  ibv_pd* pd = nullptr;
  // Of an XRC target. Its `srq` and `cq` are then only where the test expects its messages.
  ibv_xrcd* xrcd = nullptr;
  // One of enum hnsxdv_congestion, and what takes the place of hnsxdv_create_qp.
  uint64_t congestion = 0;
  decltype(&hnsxdv_create_qp) create = nullptr;
};

// What is set on the way to RTS.
struct Path {
  ibv_mtu mtu = IBV_MTU_1024;
  std::optional<uint32_t> first_psn{};
  unsigned access = kRemoteAccess;
  uint8_t reads = 16;
  uint8_t ack_timeout = options().ack_timeout;
  uint8_t retries = 7;
  uint8_t rnr_retries = kRetryForEver;
  // 0.64 ms
  uint8_t rnr_timer = 12;
  // In place of the peer's own.
  std::optional<ibv_gid> peer_gid{};
};

class Qp {
 public:
  explicit Qp(Node& node, const QpShape& shape = {});

  ibv_qp* get() const { return qp_.get(); }
  uint32_t number() const { return qp_->qp_num; }
  Node& node() const { return *node_; }
  const ibv_qp_cap& granted() const { return granted_; }
  const Cq& sends() const { return *sends_; }
  const Cq& receives() const { return *receives_; }
  uint32_t first_psn() const { return first_psn_; }

  // The steps of a connected QP.
  void to_init(const Path& path = {});
  void to_rtr(const Qp& peer, const Path& path = {});
  void to_rts(const Path& path = {}) const;
  // All the steps of a UD QP.
  void open_for_datagrams() const;
  // For RESET and ERR, which take no attributes.
  void move_to(ibv_qp_state state) const;

  ibv_qp_attr query(ibv_qp_init_attr* creation = nullptr) const;
  testing::AssertionResult reaches(ibv_qp_state state) const;

  void post(const Request& request) const;
  // To the SRQ, if there is one.
  void receive(const Receive& receive) const;

 private:
  void modify(ibv_qp_state state, ibv_qp_attr attributes, int mask) const;

  Node* node_;
  std::shared_ptr<Cq> sends_;
  std::shared_ptr<Cq> receives_;
  Handle<ibv_qp> qp_;
  ibv_qp_cap granted_{};
  uint32_t first_psn_ = 0;
  const Srq* srq_;
  std::optional<uint32_t> peer_srqn_;
};

// Takes two QPs from RESET to RTS.
void connect(Qp& a, Qp& b, const Path& path = {});

struct Connection {
  Connection(Qp requesting, Qp responding, const Path& path = {});

  Qp requester;
  Qp responder;
};

}  // namespace verbs
