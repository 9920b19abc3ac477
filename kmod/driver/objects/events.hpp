// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The device's interrupts, and the routing of its events to the objects that they name.
#pragma once

#include "driver/objects/eq.hpp"
#include "os/softirq.hpp"
#include "os/workqueue.hpp"

namespace hnsx::driver {

class Cq;
class Device;
class Events;
class Mr;
class Qp;
class Srq;

using Notify = void (*)(void* owner, hnsx_event event);

// Finds objects by number. Once an object is removed, no interrupt handler still uses it.
template <class T>
class Directory : os::NonMovable {
 public:
  using Listing = Lease<Directory>;

  explicit Directory(Events& events) : events_(events) {}

  T* find(u32 number) const { return objects_.load(number); }
  T* find_from(u32& number) const { return objects_.find_from(number); }

  Result<Listing> add(u32 number, T& object) {
    RETURN_IF_FAILED(objects_.insert(number, &object));
    return Listing(*this, number);
  }

 private:
  friend Listing;

  void release(u32 number);

  Events& events_;
  os::XArray<T> objects_;
};

class Events : os::NonMovable {
 public:
  Events(Device& device, Bus& bus, Mailbox& mailbox, Notify notify, void* device_owner)
      : device_(device),
        bus_(bus),
        mailbox_(mailbox),
        notify_(notify),
        device_owner_(device_owner) {}

  Errno start(const Caps& caps, DmaPool& pool);
  // Undoes as much of start() as succeeded.
  void stop();

  // Waits for the events that are being handled.
  void synchronize();
  // For a device that is about to be reset: every QP fails, and its owner hears of it.
  void fail_device();
  void notify(void* owner, hnsx_event event) const { notify_(owner, event); }
  // For the handling of events that must sleep.
  void defer(os::Work& work) { work.schedule(workqueue_); }
  // The same for page faults, which may wait for memory or for a disk.
  void defer_paging(os::Work& work) { work.schedule(paging_queue_); }

  Directory<Cq> cqs{*this};
  Directory<Qp> qps{*this};
  Directory<Srq> srqs{*this};
  Directory<Mr> regions{*this};  // those that are on demand, by index

 private:
  void on_completion(const hw::Ceqe& ceqe);
  void on_async(const hw::Aeqe& aeqe);
  void on_abnormal() { defer(abnormal_work_); }
  void examine_abnormal();
  void set_abnormal_enabled(bool enabled);

  Device& device_;
  Bus& bus_;
  Mailbox& mailbox_;
  const Notify notify_;
  void* const device_owner_;
  os::Workqueue workqueue_;
  os::Workqueue paging_queue_;
  os::Vector<Eq> queues_;
  os::Work abnormal_work_{os::call<Events, &Events::examine_abnormal>, this};
  Interrupt abnormal_;
};

template <class T>
void Directory<T>::release(u32 number) {
  objects_.erase(number);
  events_.synchronize();
}

}  // namespace hnsx::driver
