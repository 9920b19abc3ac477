// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Unreliable datagrams. All under the QP's lock.
#pragma once

#include "engine/transport/endpoint.hpp"
#include "engine/transport/frame.hpp"
#include "engine/transport/wire.hpp"

namespace hnsx::engine {

// Sends work that has passed its checks, and marks it as started. False if the wire had no room, or
// a page was absent.
bool send_datagram(Endpoint& endpoint, SendWork& work, Wire& wire, Budget& budget);

void receive_datagram(Endpoint& endpoint, const Path& path, Recipient to, const Header& header,
                      Cursor& payload);

}  // namespace hnsx::engine
