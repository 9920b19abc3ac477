// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// For LD_PRELOAD. pyverbs can get a dma-buf only from a GPU, through these functions of its own.
// Here they give it one of udmabuf's.
#include <fcntl.h>
#include <linux/udmabuf.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

struct Buffer {
  int memory;
  int exported;
};

extern "C" {

void dmabuf_free(Buffer* buffer) {
  if (!buffer) return;
  close(buffer->exported);
  close(buffer->memory);
  delete buffer;
}

Buffer* dmabuf_alloc(uint64_t size, int /*gpu*/, int /*gtt*/) {
  const int device = open("/dev/udmabuf", O_RDWR);
  if (device < 0) return nullptr;
  auto* const buffer = new Buffer{memfd_create("gpu", MFD_ALLOW_SEALING), -1};
  const uint64_t page = getpagesize();
  const udmabuf_create request{static_cast<uint32_t>(buffer->memory), 0, 0,
                               (size + page - 1) & -page};
  if (ftruncate(buffer->memory, static_cast<off_t>(request.size)) == 0 &&
      fcntl(buffer->memory, F_ADD_SEALS, F_SEAL_SHRINK) == 0)
    buffer->exported = ioctl(device, UDMABUF_CREATE, &request);
  close(device);
  if (buffer->exported >= 0) return buffer;
  dmabuf_free(buffer);
  return nullptr;
}

int dmabuf_get_fd(Buffer* buffer) { return buffer->exported; }

// What to map, and where in it.
int dmabuf_get_drm_fd(Buffer* buffer) { return buffer->memory; }
uint64_t dmabuf_get_offset(Buffer*) { return 0; }
}
