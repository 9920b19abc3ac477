// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The WQE parsers, against a user who posts requests and then spoils its rings, records and
// doorbells. Its two QPs face each other, by local copy or by packets.
#include "os/softirq.hpp"
#include "scene.hpp"
#include "targets.hpp"

namespace hnsx::fuzz {
namespace {

using namespace hw;
using Receives = Scene::Receives;
using test::Qp;

struct Roles {
  Service service;
  Receives sender;
  Receives receiver;
};

class Session {
 public:
  explicit Session(Input& input) : input_(input) {
    const bool to_itself = roles_.service != Service::Xrc && input_.rarely();
    target_qpn_ = to_itself ? sender_.qpn : receiver_.qpn;
    sender_.connect(scene_.device.address(), target_qpn_);
    receiver_.connect(scene_.device.address(), sender_.qpn);
  }

  void step() {
    switch (input_.below(19)) {
      case 0 ... 5:
        return post_request();
      case 6 ... 8:
        if (++receives_ >= Qp::kDepth) return;
        if (target_qpn_ == sender_.qpn) return scene_.post_receive(sender_, roles_.sender);
        return scene_.post_receive(receiver_, roles_.receiver);
      case 9:
        return spoil(receiver_, Qp::kLayout.rq_offset(), 256);
      case 10:
        receiver_.receive_record = input_.around(receiver_.receive_record + 1);
        return;
      case 11:
        return ring(input_.flag() ? receiver_ : sender_, input_.around(requests_ + 1));
      case 12:
        return sim::run_for(input_.among({20, 700, 11'000}) * sim::kMicrosecond);
      case 13:
        return drain_completions();
      case 14:
        sender_.move_to(input_.among({QpState::Rts, QpState::Sqd, QpState::Error}));
        return;
      case 15 ... 17:
        return scene_.page();
      default:
        return scene_.disturb();
    }
  }

 private:
  // With bottom halves off, the engine does not look at the WQE before it has been spoiled.
  void post_request() {
    if (requests_ == Qp::kDepth - 1) return;
    {
      const os::BhGuard bh;
      scene_.post_request(sender_, roles_.service, scene_.device.address(), target_qpn_);
      const u32 wqe_offset = requests_++ * sizeof(SendWqe);
      if (input_.flag()) spoil(sender_, wqe_offset, sizeof(SendWqe));
      if (input_.rarely()) spoil(sender_, Qp::kLayout.sge_offset(), 256);
    }
    if (!input_.flag()) sim::run_for(20 * sim::kMicrosecond);
  }

  void spoil(Qp& qp, u32 offset, u32 size) {
    for (u32 left = 1 + input_.below(4); left > 0; left--) {
      auto& word = *reinterpret_cast<u32*>(qp.buffer.at(offset + input_.below(size / 4) * 4));
      const u32 how = input_.below(4);
      word = how == 0   ? word ^ 1U << input_.below(32)
             : how == 1 ? scene_.any_key()
                        : input_.any<u32>();
    }
  }

  void ring(const Qp& qp, u32 index) { scene_.device.ring(queue::sq_doorbell(qp.qpn, index, 0)); }

  void drain_completions() {
    for (Qp* qp : {&sender_, &receiver_}) {
      for (test::Cq* cq : {&qp->send_cq, &qp->receive_cq}) {
        while (const std::optional<Cqe> cqe = cq->poll())
          sim::require(hr_reg_read(*cqe, CQE_LCL_QPN) == qp->qpn &&
                           hr_reg_read(*cqe, CQE_WQE_IDX) < Qp::kDepth,
                       "a completion names a slot of its own QP");
      }
    }
  }

  Input& input_;
  Scene scene_{input_};
  const Roles roles_ = input_.among<Roles>({{Service::Rc, Receives::Own, Receives::Own},
                                            {Service::Rc, Receives::Shared, Receives::Shared},
                                            {Service::Uc, Receives::Own, Receives::Own},
                                            {Service::Ud, Receives::Own, Receives::Own},
                                            {Service::Xrc, Receives::None, Receives::Xrc}});
  const u32 cq_depth_ = input_.among({2 * Qp::kDepth, 4U});
  Qp sender_{scene_.device, scene_.qp_of(roles_.service, roles_.sender), cq_depth_};
  Qp receiver_{scene_.device, scene_.qp_of(roles_.service, roles_.receiver), cq_depth_};
  u32 target_qpn_;
  u32 requests_ = 0;
  u32 receives_ = 0;
};

}  // namespace

void fuzz_wqes(Input& input) {
  Session session(input);
  while (!input.empty()) session.step();
}

}  // namespace hnsx::fuzz
