// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

namespace hnsx::util {

// A first-in, first-out list through each element's `next`. It owns nothing.
template <class T>
class Fifo {
 public:
  T* front() const { return head_; }
  T* back() const { return head_ ? tail_ : nullptr; }
  bool empty() const { return head_ == nullptr; }

  void push(T* element) {
    element->next = nullptr;
    (head_ ? tail_->next : head_) = element;
    tail_ = element;
  }

  T* pop() {
    T* element = head_;
    if (element) head_ = element->next;
    return element;
  }

 private:
  T* head_ = nullptr;
  T* tail_ = nullptr;
};

}  // namespace hnsx::util
