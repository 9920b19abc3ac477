// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// usage: stage-fault FAULT GO_FILE --local=DEV --remote=DEV
//
// Keeps 100 healthy connections busy, and makes one more with a fault. Prints "victim REQUESTER
// RESPONDER", and once GO_FILE exists, uses it for 8 KiB at path MTU 4096. Then prints "completed
// STATUS VENDOR_ERR TEXT", and goes on until it is killed, or ends if a healthy connection fails.
//
//   none       any fault is the network's      mtus    the responder's path MTU is 1024
//   rkey       a WRITE with a wrong key        gone    the responder is destroyed first
//   rnr        a SEND that finds no receive    to=GID  the requester has that address for its peer
//   rnr-ever   likewise, with endless retries  read    as none, with a READ
#include <arpa/inet.h>

#include <filesystem>
#include <thread>

#include "support/qp.hpp"

namespace verbs {
namespace {

constexpr uint32_t kHealthy = 100;

class Crowd {
 public:
  Crowd(Node& local, Node& remote)
      : cq_(std::make_shared<Cq>(local, kHealthy)),
        request_{
            .opcode = IBV_WR_RDMA_WRITE, .local = {local.take(64)}, .remote = remote.take(64)} {
    const auto unused = std::make_shared<Cq>(remote, 1);
    while (connections_.size() < kHealthy)
      connections_.emplace_back(Qp(local, {.cq = cq_}), Qp(remote, {.cq = unused}));
  }

  // One request at a time, so that the CPUs are left to the test.
  void keep_busy() {
    connections_[turn_++ % kHealthy].requester.post(request_);
    ASSERT_EQ(cq_->next().status, IBV_WC_SUCCESS);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }

 private:
  std::shared_ptr<Cq> cq_;
  Request request_;
  std::vector<Connection> connections_;
  uint32_t turn_ = 0;
};

[[noreturn]] void stage(const std::string& fault, const std::filesystem::path& go) {
  Node local(options().local), remote(options().remote);
  Crowd crowd(local, remote);

  Path near{.mtu = IBV_MTU_4096, .ack_timeout = 14}, far = near;
  if (fault == "mtus") far.mtu = IBV_MTU_1024;
  if (fault == "rnr") near.rnr_retries = 3;
  if (fault.starts_with("to="))
    inet_pton(AF_INET6, fault.substr(3).c_str(), &near.peer_gid.emplace());
  Qp requester(local);
  std::optional<Qp> responder(std::in_place, remote);
  requester.to_init(near);
  responder->to_init(far);
  requester.to_rtr(*responder, near);
  responder->to_rtr(requester, far);
  requester.to_rts(near);
  std::printf("victim %u %u\n", requester.number(), responder->number());

  while (!std::filesystem::exists(go)) crowd.keep_busy();
  Request request{
      .opcode = IBV_WR_RDMA_WRITE, .local = {local.take(8192)}, .remote = remote.take(8192)};
  if (fault == "rkey") request.remote.rkey++;
  if (fault == "read") request.opcode = IBV_WR_RDMA_READ;
  if (fault.starts_with("rnr")) request.opcode = IBV_WR_SEND;
  if (fault == "gone") responder.reset();
  requester.post(request);

  for (;; crowd.keep_busy())
    if (const std::optional<ibv_wc> wc = requester.sends().poll())
      std::printf("completed %d %#x %s\n", wc->status, wc->vendor_err,
                  hnsxdv_strerror(wc->vendor_err));
}

}  // namespace
}  // namespace verbs

int main(int argc, char** argv) {
  GTEST_FLAG_SET(throw_on_failure, true);
  if (argc < 3 || !verbs::parse_options({argv + 3, argv + argc})) {
    std::fprintf(stderr, "usage: %s FAULT GO_FILE --local=DEV --remote=DEV\n", argv[0]);
    return 2;
  }
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  verbs::stage(argv[1], argv[2]);
}
