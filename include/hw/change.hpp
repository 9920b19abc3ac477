// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The body of a MODIFY mailbox: a context, then a mask whose zero bits select what changes.
#pragma once

#include "hw/field.hpp"

namespace hnsx::hw {

// Writing a field of a Change also selects it, so a value and its mask cannot disagree.
template <class Ctx>
struct Change {
  constexpr Change() {
    for (u32& word : keep.words) word = ~0U;
  }

  // Fields that are not written then become zero.
  constexpr void select_all() { keep = {}; }

  template <class F>
  constexpr bool selects(F field) const {
    return hr_reg_read(keep, field) == decltype(hr_reg_read(keep, field)){};
  }

  constexpr void apply_to(Ctx& ctx) const {
    for (size_t i = 0; i < std::size(ctx.words); i++)
      ctx.words[i] = (ctx.words[i] & keep.words[i]) | (value.words[i] & ~keep.words[i]);
  }

  Ctx value{};
  Ctx keep{};
};

template <class C, class F, class V>
[[gnu::always_inline]] constexpr void hr_reg_write(Change<C>& change, F field, const V& value) {
  hr_reg_write(change.value, field, value);
  hr_reg_clear(change.keep, field);
}

template <class C, unsigned N>
constexpr void hr_reg_enable(Change<C>& change, Bit<C, N> field) {
  hr_reg_write(change, field, true);
}

template <class C, class F>
constexpr void hr_reg_clear(Change<C>& change, F field) {
  hr_reg_clear(change.value, field);
  hr_reg_clear(change.keep, field);
}

}  // namespace hnsx::hw
