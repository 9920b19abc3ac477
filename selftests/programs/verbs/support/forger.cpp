// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "support/forger.hpp"

#include <fcntl.h>
#include <netinet/ip.h>
#include <netinet/udp.h>
#include <sched.h>
#include <unistd.h>

#include <future>

namespace verbs {
namespace {

constexpr size_t kIcrcSize = 4;
constexpr size_t kOuterSize = sizeof(iphdr) + sizeof(udphdr);

uint32_t address_of(const Node& node) {
  return static_cast<uint32_t>(be64toh(node.gid().global.interface_id));
}

void append_fields(Bytes& bytes, std::initializer_list<std::pair<uint64_t, size_t>> fields) {
  for (const auto& [value, size] : fields) append_big_endian(bytes, value, size);
}

Bytes joined(Bytes first, const Bytes& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// CRC-32, with ones for the absent LRH and for all that routers may change.
uint32_t icrc_of(Bytes frame) {
  constexpr size_t kMarks = kOuterSize + 4;
  for (const size_t offset : {offsetof(iphdr, tos), offsetof(iphdr, ttl), offsetof(iphdr, check),
                              offsetof(iphdr, check) + 1, kOuterSize - 2, kOuterSize - 1, kMarks})
    frame[offset] = 0xff;
  uint32_t crc = ~0U;
  for (const uint8_t byte : joined(Bytes(8, 0xff), frame)) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc;
}

// A socket stays in the namespace of the thread that made it.
int open_raw_socket() {
  return std::async(std::launch::async,
                    [] {
                      if (const char* path = std::getenv("FORGER_NETNS")) {
                        EXPECT_EQ(setns(Descriptor(open(path, O_RDONLY)).get(), CLONE_NEWNET), 0);
                      }
                      return socket(AF_INET, SOCK_RAW, IPPROTO_RAW);
                    })
      .get();
}

}  // namespace

void append_big_endian(Bytes& bytes, uint64_t value, size_t size) {
  while (size-- > 0) bytes.push_back(static_cast<uint8_t>(value >> 8 * size));
}

Forger::Forger(const Node& from, const Node& to)
    : source_(address_of(from)), destination_(address_of(to)), socket_(open_raw_socket()) {}

Forger::~Forger() { close(socket_); }

Bytes Forger::outer_headers(const Forged& packet, size_t transport_size) const {
  constexpr uint16_t kSourcePort = 0xc123, kRocePort = 4791;
  Bytes bytes;
  append_fields(bytes, {{0x45, 1}, {packet.type_of_service, 1}, {kOuterSize + transport_size, 2}});
  append_fields(bytes, {{packet.ip_id, 2}, {IP_DF, 2}, {packet.time_to_live, 1}, {IPPROTO_UDP, 1}});
  append_fields(bytes, {{0, 2}, {source_, 4}, {destination_, 4}});
  append_fields(bytes,
                {{kSourcePort, 2}, {kRocePort, 2}, {sizeof(udphdr) + transport_size, 2}, {0, 2}});
  return bytes;
}

void Forger::send(const Forged& packet, const std::function<void(Bytes&)>& damage) const {
  constexpr uint8_t kMigrated = 0x40, kAckRequest = 0x80;
  const size_t padding = -packet.body.size() % 4;
  Bytes transport;
  append_fields(transport, {{packet.opcode, 1},
                            {(packet.migrated ? kMigrated : 0) | padding << 4, 1},
                            {packet.pkey, 2},
                            {packet.congestion_marks, 1},
                            {packet.qpn, 3},
                            {kAckRequest, 1},
                            {packet.psn, 3}});
  transport = joined(joined(transport, packet.body), Bytes(padding));
  const Bytes headers = outer_headers(packet, transport.size() + kIcrcSize);
  append_big_endian(transport, __builtin_bswap32(icrc_of(joined(headers, transport))), kIcrcSize);
  if (damage) damage(transport);

  const Bytes frame = joined(outer_headers(packet, transport.size()), transport);
  const sockaddr_in to{AF_INET, 0, {htobe32(destination_)}, {}};
  ASSERT_EQ(sendto(socket_, frame.data(), frame.size(), 0, reinterpret_cast<const sockaddr*>(&to),
                   sizeof(to)),
            static_cast<ssize_t>(frame.size()))
      << std::strerror(errno);
}

}  // namespace verbs
