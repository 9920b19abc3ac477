// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "support/mapping.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <linux/udmabuf.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstring>

namespace verbs {
namespace {

void require(bool succeeded) { ASSERT_TRUE(succeeded) << std::strerror(errno); }

}  // namespace

size_t page_size() { return getpagesize(); }

Descriptor::Descriptor(int fd) : fd_(fd) { require(fd >= 0); }
Descriptor::~Descriptor() { close(fd_); }

Descriptor memory_file(size_t size) {
  const int fd = memfd_create("verbs", MFD_ALLOW_SEALING);
  require(ftruncate(fd, static_cast<off_t>(size)) == 0 &&
          fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0);
  return Descriptor(fd);
}

Descriptor dmabuf_of(const Descriptor& file, size_t size) {
  udmabuf_create request{
      .memfd = static_cast<uint32_t>(file.get()), .flags = 0, .offset = 0, .size = size};
  return Descriptor(
      ioctl(Descriptor(open("/dev/udmabuf", O_RDWR)).get(), UDMABUF_CREATE, &request));
}

Mapping::Mapping(size_t length, int flags, int fd)
    : span(static_cast<uint8_t*>(mmap(nullptr, length, PROT_READ | PROT_WRITE, flags, fd, 0)),
           length) {
  require(data() != MAP_FAILED);
}

}  // namespace verbs
