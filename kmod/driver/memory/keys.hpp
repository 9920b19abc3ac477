// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The keys of regions and windows. A peer that guesses one reaches its memory, so they follow no
// pattern; one that has kept an old key must not find it valid again, so none returns soon.
//
// Positions go round the table in order, as all numbers do. A key's index is its position, shuffled
// within a block, so that live entries share few chunks of the table. Its low byte is the number of
// laps made, shuffled in another way for each index: a key returns only after 256 laps.
#pragma once

#include "driver/memory/numbers.hpp"
#include "os/random.h"

namespace hnsx::driver {

class KeyPool : os::NonMovable {
 public:
  static constexpr u32 kBlock = 1024;

  struct Key {
    NumberPool::Number position;  // keeps the index taken
    u32 value;
  };

  // `indices` need not be set before the first lease().
  explicit KeyPool(const NumberRange& indices);

  Result<Key> lease();

 private:
  u32 index_at(u32 position) const;
  u32 shuffle(u32 value, u32 count, u32 variant) const;

  const NumberRange& indices_;
  hnsx_secret secret_;

  os::Mutex<KeyPool> lock_{"hnsx keys"};  // keeps the next two in step with the positions
  u32 last_position_ = 0;
  u8 lap_ = 0;
  NumberPool positions_{indices_};
};

}  // namespace hnsx::driver
