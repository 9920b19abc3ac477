// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "rig/load.hpp"

#include "engine/control/engine.hpp"
#include "engine/transport/psn.hpp"
#include "os/timer.h"

namespace hnsx::test {

using namespace hw;

PlainResponder::PlainResponder(sim::Network& network, const Gid& address)
    : port_(network, address) {
  port_.receive = [this](Bytes& frame) {
    const std::optional<engine::Packet> packet = engine::parse_frame(engine::Frame(frame));
    if (packet && packet->header.operation != Operation::Cnp) receive(*packet);
  };
}

bool PlainResponder::may_repeat(Connection& connection, u32 psn) {
  const auto read = std::ranges::find_if(connection.reads, [&](const Read& earlier) {
    return engine::psn_distance(earlier.first, psn) >= 0 &&
           engine::psn_distance(psn, earlier.end) > 0;
  });
  if (read == connection.reads.end()) return false;
  read->first = psn;
  return true;
}

void PlainResponder::receive(const engine::Packet& request) {
  const Header& header = request.header;
  Connection& connection = connections_[header.dest_qpn];
  const s32 ahead = engine::psn_distance(connection.expected, header.psn);
  if (ahead > 0) {
    if (!std::exchange(connection.gap_reported, true))
      answer(request, {.operation = Operation::Ack,
                       .syndrome = syndrome_of(NakCode::Sequence),
                       .psn = connection.expected});
    return;
  }

  const bool reads = header.operation == Operation::Read;
  const u32 packets = reads ? engine::packets_for(header.dma_length, kMtu) : 1;
  sim::require(ahead == 0 || ahead + static_cast<s32>(packets) <= 0,
               "a repeat lies within what has been executed");
  if (ahead == 0) {
    connection.expected = (header.psn + packets) & engine::kPsnMask;
    connection.gap_reported = false;
    if (reads) connection.reads.push_back({header.psn, connection.expected});
    if (connection.reads.size() > engine::kMaxReads) connection.reads.pop_front();
  } else if (reads && !may_repeat(connection, header.psn)) {
    return;
  }
  if (!reads && (ahead < 0 || header.ack_request))
    answer(request,
           {.operation = Operation::Ack, .psn = (connection.expected - 1) & engine::kPsnMask});
  for (u32 index = 0; reads && index < packets; index++)
    answer(request,
           {.operation = Operation::ReadResponse,
            .first = index == 0,
            .last = index == packets - 1,
            .psn = (header.psn + index) & engine::kPsnMask},
           std::min(kMtu, header.dma_length - index * kMtu));
}

void PlainResponder::answer(const engine::Packet& request, Header header, u32 length) {
  header.dest_qpn = request.header.dest_qpn;
  port_.network.send(request.path.source,
                     frame_of(port_.address, request.path.source, header, Bytes(length)));
}

u64 window_towards(Device& from, const Device& to) {
  engine::DeviceState& state = from.engine()->state();
  const engine::CommandContext::Guard guard(state.command_context);
  engine::Destination& destination = *state.destinations.get({to.address(), 0, 0, kNoVlan});
  const os::BhGuard bh;
  const u64 window = destination.window();
  state.destinations.put(destination);
  return window;
}

Load::Load(Device& from, Device& to, const Shape& shape)
    : shape_(shape), local_(from, shape.message), remote_(std::in_place, to, shape.message) {
  while (senders_.size() < shape.qps) {
    Qp& sender = senders_.emplace_back(from, shape.tweak).qp;
    Qp& receiver = receivers_.emplace_back(to, shape.tweak);
    sender.connect(to.address(), receiver.qpn);
    receiver.connect(from.address(), sender.qpn);
  }
  restart();
}

Load::Load(Device& from, const PlainResponder& to, const Shape& shape)
    : shape_(shape), local_(from, shape.message) {
  while (senders_.size() < shape.qps) {
    Qp& sender = senders_.emplace_back(from, shape.tweak).qp;
    sender.connect(to.port().address, sender.qpn);
  }
  restart();
}

void Load::refill() {
  SendWqe wqe = queue::begin_wqe(shape_.opcode, queue::kSendSignaled);
  queue::set_remote(wqe, Mr::kStart, remote_ ? remote_->key() : 0);
  for (Sender& sender : senders_) {
    while (const std::optional<Completion> completion = sender.qp.poll_send()) {
      sender.outstanding--;
      sender.failed |= completion->status() != CqeStatus::Success;
      sender.completed += !sender.failed;
    }
    for (; sender.outstanding < shape_.depth && !sender.failed; sender.outstanding++)
      sender.qp.post(wqe, {local_.all()});
  }
}

void Load::run(const std::vector<Load*>& loads, u64 duration, u32 steps) {
  for (u32 step = 0; step <= steps; step++) {
    if (step != 0) sim::run_for(duration / steps);
    for (Load* load : loads) load->refill();
  }
}

void Load::restart() {
  since_ = hnsx_now();
  for (Sender& sender : senders_) sender.completed = 0;
}

u64 Load::completed() const {
  u64 sum = 0;
  for (const Sender& sender : senders_) sum += sender.completed;
  return sum;
}

double Load::bits_per_second() const {
  return 8.0 * static_cast<double>(completed() * shape_.message) * sim::kSecond /
         static_cast<double>(hnsx_now() - since_);
}

double Load::least_share() const {
  const u64 least = std::ranges::min_element(senders_, {}, &Sender::completed)->completed;
  return static_cast<double>(least * senders_.size()) / static_cast<double>(completed());
}

u32 Load::failed_qps() const { return std::ranges::count(senders_, true, &Sender::failed); }

}  // namespace hnsx::test
