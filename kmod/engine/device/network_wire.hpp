// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The wire that makes RoCEv2 packets.
#pragma once

#include "engine/device/fabric.hpp"
#include "engine/transport/frame.hpp"

namespace hnsx::engine {

// A QP's cached route. It follows the path that it was last aimed at.
class Flow : public hnsx_flow, os::Pinned {
 public:
  Flow() : hnsx_flow{} {}
  ~Flow() { hnsx_flow_release(this); }

  void aim(const Path& path, const OwnAddress& from);
};

class NetworkWire final : public Wire {
 public:
  // `from` is null if the source address is gone, and `to` unless the destination is our own.
  NetworkWire(Fabric& fabric, Flow& flow, const Path& path, const OwnAddress* from,
              const OwnAddress* to)
      : fabric_(fabric), flow_(flow), path_(path), from_(from), to_(to) {}

  void send(const Header& header, Cursor& payload) override;
  u32 longest_run(u32 mtu) const override { return mtu; }

 private:
  bool try_send(const Header& header, Cursor& payload);

  Fabric& fabric_;
  Flow& flow_;
  const Path& path_;
  const OwnAddress* from_;
  const OwnAddress* to_;
};

}  // namespace hnsx::engine
