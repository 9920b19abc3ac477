// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A doubly linked list through its elements, which it does not own. Nothing here allocates.
#pragma once

#include <cstddef>

namespace hnsx::util {

// The base of an element, which is on at most one list for each `Tag`.
template <class Tag = void>
class Link {
 public:
  Link() = default;
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

 private:
  template <class, class>
  friend class List;

  Link* previous_ = this;
  Link* next_ = this;
};

template <class T, class Tag = void>
class List {
  using Node = Link<Tag>;

 public:
  std::size_t size() const { return size_; }

  // Each gives null past the end.
  T* front() const { return element_at(ends_.next_); }
  T* back() const { return element_at(ends_.previous_); }
  T* before(const Node& element) const { return element_at(element.previous_); }
  T* after(const Node& element) const { return element_at(element.next_); }

  void push_front(T& element) { insert_after(ends_, element); }
  void push_back(T& element) { insert_after(*ends_.previous_, element); }

  void remove(Node& element) {
    element.previous_->next_ = element.next_;
    element.next_->previous_ = element.previous_;
    size_--;
  }

 private:
  T* element_at(Node* link) const { return link == &ends_ ? nullptr : static_cast<T*>(link); }

  void insert_after(Node& previous, Node& element) {
    element.previous_ = &previous;
    element.next_ = previous.next_;
    previous.next_->previous_ = &element;
    previous.next_ = &element;
    size_++;
  }

  Node ends_;
  std::size_t size_ = 0;
};

}  // namespace hnsx::util
