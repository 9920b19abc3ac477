// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// One host's part in a storm of rdma_cm connections. It may be client and server at once.
//
// It prepares, prints "ready", and waits until GO_FILE exists. Then it asks for all its connections
// together, prints how long they took, and ends them all together. As a server it accepts at
// most ACCEPT_RATE connections a second, if that is given and is not 0.

#include <netdb.h>
#include <rdma/rdma_cma.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <thread>
#include <vector>

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr char kPort[] = "7471";
constexpr int kResolveMs = 10'000;

void require(bool holds, const char* what) {
  if (holds) return;
  std::printf("%s failed: %s\n", what, std::strerror(errno));
  std::_Exit(1);
}

sockaddr* address_of(const char* host, const char* port) {
  addrinfo* found = nullptr;
  errno = EINVAL;
  require(getaddrinfo(host, port, nullptr, &found) == 0, host);
  return found->ai_addr;
}

class Side {
 public:
  Side() { require(channel_ != nullptr, "rdma_create_event_channel"); }

 protected:
  rdma_cm_id* new_id() {
    rdma_cm_id* id = nullptr;
    require(rdma_create_id(channel_, &id, nullptr, RDMA_PS_TCP) == 0, "rdma_create_id");
    return id;
  }

  void give_qp(rdma_cm_id* id) {
    if (!cq_) cq_ = ibv_create_cq(id->verbs, 1, nullptr, nullptr, 0);
    ibv_qp_init_attr attributes{};
    attributes.send_cq = attributes.recv_cq = cq_;
    attributes.qp_type = IBV_QPT_RC;
    attributes.cap = {1, 1, 1, 1, 0};
    require(cq_ && rdma_create_qp(id, nullptr, &attributes) == 0, "rdma_create_qp");
  }

  rdma_cm_event next_event() {
    rdma_cm_event* event = nullptr;
    require(rdma_get_cm_event(channel_, &event) == 0, "rdma_get_cm_event");
    const rdma_cm_event copy = *event;
    rdma_ack_cm_event(event);
    return copy.event == RDMA_CM_EVENT_TIMEWAIT_EXIT ? next_event() : copy;
  }

  static void require_success(const rdma_cm_event& event, bool expected) {
    errno = event.status < 0 ? -event.status : EPROTO;
    require(expected && event.status == 0, rdma_event_str(event.event));
  }

  void await(rdma_cm_event_type type) {
    const rdma_cm_event event = next_event();
    require_success(event, event.event == type);
  }

 private:
  rdma_event_channel* const channel_ = rdma_create_event_channel();
  ibv_cq* cq_ = nullptr;
};

class Server : Side {
 public:
  Server(const char* local, int count, int rate) : count_(count), rate_(rate) {
    if (count == 0) return;
    rdma_cm_id* listener = new_id();
    require(rdma_bind_addr(listener, address_of(local, kPort)) == 0, "rdma_bind_addr");
    require(rdma_listen(listener, count) == 0, "rdma_listen");
  }

  void run() {
    for (int ended = 0; ended < count_;) {
      const rdma_cm_event event = next_event();
      if (event.event == RDMA_CM_EVENT_CONNECT_REQUEST) {
        await_turn();
        give_qp(event.id);
        require(rdma_accept(event.id, nullptr) == 0, "rdma_accept");
      } else if (event.event == RDMA_CM_EVENT_DISCONNECTED) {
        require(rdma_disconnect(event.id) == 0, "rdma_disconnect");
        ended++;
      } else {
        require_success(event, event.event == RDMA_CM_EVENT_ESTABLISHED);
      }
    }
  }

 private:
  void await_turn() {
    if (rate_ == 0) return;
    std::this_thread::sleep_until(next_turn_);
    // Making up for a little lateness keeps the rate although each sleep overruns.
    next_turn_ = std::max(next_turn_, Clock::now() - 100ms) + Clock::duration(1s) / rate_;
  }

  const int count_;
  const int rate_;
  Clock::time_point next_turn_;
};

class Client : Side {
 public:
  Client(const char* local, const char* peer, int count) {
    sockaddr* const from = address_of(local, nullptr);
    sockaddr* const to = address_of(peer, kPort);
    while (std::ssize(ids_) < count) {
      rdma_cm_id* id = ids_.emplace_back(new_id());
      require(rdma_resolve_addr(id, from, to, kResolveMs) == 0, "rdma_resolve_addr");
      await(RDMA_CM_EVENT_ADDR_RESOLVED);
      require(rdma_resolve_route(id, kResolveMs) == 0, "rdma_resolve_route");
      await(RDMA_CM_EVENT_ROUTE_RESOLVED);
      give_qp(id);
    }
  }

  void run() {
    for_all("connected", RDMA_CM_EVENT_ESTABLISHED,
            [](rdma_cm_id* id) { return rdma_connect(id, nullptr); });
    for_all("disconnected", RDMA_CM_EVENT_DISCONNECTED, rdma_disconnect);
  }

 private:
  void for_all(const char* name, rdma_cm_event_type outcome, int (*ask)(rdma_cm_id*)) {
    const Clock::time_point start = Clock::now();
    for (rdma_cm_id* id : ids_) require(ask(id) == 0, name);
    std::puts("asked");
    std::map<std::pair<rdma_cm_event_type, int>, size_t> failures;
    for (size_t i = 0; i < ids_.size(); i++) {
      const rdma_cm_event event = next_event();
      if (event.event != outcome || event.status != 0) failures[{event.event, event.status}]++;
    }
    const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
    for (const auto& [how, count] : failures)
      std::printf("failed %zu with %s, status %d\n", count, rdma_event_str(how.first), how.second);
    if (!failures.empty()) std::_Exit(1);
    std::printf("%s %zu in %.2f s\n", name, ids_.size(), seconds);
  }

  std::vector<rdma_cm_id*> ids_;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 6 && argc != 7) {
    std::fputs(
        "usage: cm-storm LOCAL_ADDRESS ACCEPTS PEER_ADDRESS CONNECTS GO_FILE [ACCEPT_RATE]\n",
        stderr);
    return 2;
  }
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  Server server(argv[1], std::atoi(argv[2]), argc == 7 ? std::atoi(argv[6]) : 0);
  Client client(argv[1], argv[3], std::atoi(argv[4]));
  std::puts("ready");
  while (access(argv[5], F_OK) != 0) std::this_thread::sleep_for(10ms);

  const std::jthread serving([&server] { server.run(); });
  client.run();
}
