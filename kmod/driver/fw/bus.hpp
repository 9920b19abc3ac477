// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A C++ wrapper of struct hnsx_bus, the back end.
#pragma once

#include <atomic>
#include <span>

#include "bus/bus.h"
#include "driver/common/lease.hpp"
#include "hw/registers.hpp"
#include "os/log.h"
#include "os/non_movable.hpp"
#include "os/result.hpp"
#include "os/trace.h"

namespace hnsx::driver {

static_assert(HNSX_REVISION_HIP08 == hw::kRevisionHip08 &&
              HNSX_REVISION_HIP09 == hw::kRevisionHip09);

// Memory that is contiguous both to the CPU and to the device.
struct DmaSpan {
  template <class T>
  T* as() const {
    return static_cast<T*>(cpu);
  }

  void* cpu;
  u64 dma;
  size_t size;
};

struct IrqVector {
  u32 number;
};

class Bus;
using DmaBlock = Lease<Bus, DmaSpan>;
using Interrupt = Lease<Bus, IrqVector>;

class Bus : os::NonMovable {
 public:
  explicit Bus(hnsx_bus& bus) : bus_(bus) {}

  hnsx_bus& raw() const { return bus_; }
  const device* log() const { return bus_.parent; }
  const char* name() const { return bus_.name; }

  u32 read32(u32 offset) { return bus_.ops->read32(&bus_, offset); }
  void write32(u32 offset, u32 value) { bus_.ops->write32(&bus_, offset, value); }
  void write64(u32 offset, u64 value) {
    if (!halted_.load(std::memory_order_relaxed)) bus_.ops->write64(&bus_, offset, value);
  }
  void ring(u64 doorbell) { write64(hw::kRegDoorbell, doorbell); }
  void ring_send(u32 qpn, u64 doorbell) {
    if (bus_.has_dwqe_pages)
      write_dwqe(qpn, {&doorbell, 1});
    else
      ring(doorbell);
  }
  void write_dwqe(u32 qpn, std::span<const u64> words) {
    if (!halted_.load(std::memory_order_relaxed))
      bus_.ops->write_dwqe(&bus_, qpn, words.data(), words.size());
  }

  bool is_running() const { return bus_.ops->state(&bus_) == HNSX_BUS_RUNNING; }
  void stop_doorbells() { halted_ = true; }
  void request_reset() {
    if (is_running()) bus_.ops->request_reset(&bus_);
  }
  // The last resort when the device will not release memory: a reset makes it forget all.
  void await_reset();

  // Zeroed, and aligned to a device page.
  Result<DmaBlock> allocate(size_t size) {
    DmaSpan span{.size = size};
    span.cpu = bus_.ops->dma_alloc(&bus_, size, &span.dma);
    if (!span.cpu) return Errno::NoMemory;
    return DmaBlock(*this, span);
  }

  // From a buffer that somebody else has mapped, for the device to send or to fill.
  bool read_outgoing(u64 dma, std::span<u8> to) {
    return bus_.ops->dma_read(&bus_, dma, to.data(), to.size(), false);
  }
  bool read_incoming(u64 dma, std::span<u8> to) {
    return bus_.ops->dma_read(&bus_, dma, to.data(), to.size(), true);
  }

  Result<Interrupt> request_interrupt(u32 vector, void (*handler)(void*), void* arg) {
    if (const int error = bus_.ops->request_irq(&bus_, vector, handler, arg))
      return from_kernel(error);
    return Interrupt(*this, {vector});
  }

 private:
  friend DmaBlock;
  friend Interrupt;

  void release(const DmaSpan& span) { bus_.ops->dma_free(&bus_, span.size, span.cpu, span.dma); }
  void release(IrqVector vector) { bus_.ops->free_irq(&bus_, vector.number); }

  hnsx_bus& bus_;
  std::atomic<bool> halted_ = false;
  std::atomic<bool> reset_overdue_ = false;  // a reset timed out, so do not wait again
};

}  // namespace hnsx::driver
