// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Protection information: any two domains, over lists and transfers that are cut anywhere. Each
// piece of a list is an allocation of its own, so ASan sees any overrun.
#include <deque>

#include "engine/memory/cursor.hpp"
#include "os/softirq.hpp"
#include "rig/pages.hpp"
#include "sim/network.hpp"
#include "targets.hpp"

namespace hnsx::fuzz {
namespace {

using namespace hw;
using engine::Access;
using engine::Cursor;
using sim::require;
using test::dma_of;

PiDomain any_domain(Input& input) {
  return std::bit_cast<PiDomain>(std::array{input.any<u32>(), input.any<u32>(), input.any<u32>()});
}

struct Format {
  explicit Format(Input& input)
      : block_shift(input.among({5, 5, 9, 9, 9, 12})),
        blocks(1 + input.below(block_shift == 12 ? 2 : 5)),
        check_mask(~input.any<u8>()),
        memory(any_domain(input)),
        wire(input.flag() ? memory : any_domain(input)) {}

  u32 data_bytes() const { return blocks << block_shift; }
  u32 tuple_bytes(const PiDomain& domain) const {
    return hr_reg_read(domain, PI_HAS_TUPLES) ? blocks * kTupleSize : 0;
  }
  u32 wire_bytes() const { return data_bytes() + tuple_bytes(wire); }

  u32 block_shift;
  u32 blocks;
  u8 check_mask;
  PiDomain memory;
  PiDomain wire;
};

class List {
 public:
  List(Input& input, const Bytes& bytes, PiList& list) {
    for (u32 start = 0, end; start < bytes.size(); start = end) {
      end = bytes.size() - input.any<u16>() % (bytes.size() - start);
      PiExtent& extent = extents_.emplace_back();
      hr_reg_write(extent, PI_EXTENT_START, start);
      hr_reg_write(extent, PI_EXTENT_END, end);
      hr_reg_write(extent, PI_EXTENT_ADDR,
                   dma_of(pieces_.emplace_back(bytes.begin() + start, bytes.begin() + end).data()));
    }
    hr_reg_write(list, PI_LIST_EXTENTS, extents_.size());
    hr_reg_write(list, PI_LIST_ADDR, dma_of(extents_.data()));
  }

  Bytes joined() const {
    Bytes bytes;
    for (const Bytes& piece : pieces_) std::ranges::copy(piece, back_inserter(bytes));
    return bytes;
  }

 private:
  std::deque<Bytes> pieces_;
  std::vector<PiExtent> extents_;
};

class Registered {
 public:
  Registered(Input& input, const Format& format, const Bytes& data_bytes, const Bytes& tuple_bytes)
      : data(input, data_bytes, table.data),
        tuples(input, tuple_bytes, table.tuples),
        input_(input),
        whole_{0, format.wire_bytes(), key_of(1)},
        region_(1, describe(format), counters_) {
    require(!failed(regions_.insert_atomic(1, &region_)), "a region can be listed");
  }

  bool has_error() const { return table.error_state == PiErrorState::Recorded; }

  // In pieces. A sender may also go back to any byte, as it does after a loss.
  bool move(Access access, Bytes& wire) {
    const os::BhGuard bh;
    for (u32 offset = 0; offset < wire.size();) {
      const u32 length = wire.size() - offset - input_.any<u16>() % (wire.size() - offset);
      Cursor memory(domain_, {&whole_, 1}, access, offset);
      Cursor packet({&wire[offset], length});
      const bool sends = access == Access::RemoteRead;
      if (!transfer(sends ? packet : memory, sends ? memory : packet, length)) return false;
      offset += length;
      if (sends && input_.rarely()) offset -= input_.any<u16>() % offset;
    }
    return true;
  }

  Bytes send() {
    Bytes wire(whole_.length);
    require(move(Access::RemoteRead, wire), "a whole region can be sent");
    return wire;
  }

  void receive(Bytes wire) { require(move(Access::RemoteWrite, wire), "and received"); }

  PiTable table{};
  const List data;
  const List tuples;

 private:
  Mpt describe(const Format& format) {
    table.memory = format.memory;
    table.wire = format.wire;
    hr_reg_write(table.settings, PI_BLOCK_SHIFT, format.block_shift);
    hr_reg_write(table.settings, PI_CHECK_MASK, format.check_mask);
    Mpt mpt{};
    hr_reg_write(mpt, MPT_ST, MptState::Valid);
    hr_reg_write(mpt, MPT_LKEY, whole_.key);
    hr_reg_write(mpt, MPT_LEN, whole_.length);
    hr_reg_write(mpt, MPT_PBL_BA, dma_of(&table));
    hr_reg_enable(mpt, MPT_PI);
    hr_reg_enable(mpt, MPT_RR_EN);
    hr_reg_enable(mpt, MPT_RW_EN);
    return mpt;
  }

  Input& input_;
  const engine::Segment whole_;
  engine::Counters counters_;
  engine::Region region_;
  engine::ObjectTable<engine::Region> regions_;
  const engine::Domain domain_{.regions = &regions_, .pd = 0, .privileged = true};
};

// A short pattern, repeated. All ones in it make tuples that escape their check.
Bytes any_bytes(Input& input, u32 size) {
  const auto pattern = std::bit_cast<std::array<u8, 8>>(input.any<u64>());
  const u8 drift = input.any<u8>();
  Bytes bytes(size);
  for (u32 i = 0; i < size; i++) bytes[i] = pattern[i % 8] + i / 8 * drift;
  return bytes;
}

// Whether one wrong bit in a block's data is certain to be found.
bool guards_data(const Format& format) {
  return hr_reg_read(format.wire, PI_HAS_TUPLES) && format.check_mask >> 6 == 3 &&
         !hr_reg_read(format.wire, PI_APP_ESCAPE) && !hr_reg_read(format.wire, PI_REF_ESCAPE);
}

void good_data_passes_and_damage_is_found(Input& input, const Format& format) {
  const Bytes data = any_bytes(input, format.data_bytes());
  Format plain = format;
  plain.memory = {};
  Bytes wire = Registered(input, plain, data, {}).send();

  Registered store(input, format, Bytes(data.size()), Bytes(format.tuple_bytes(format.memory)));
  store.receive(wire);
  require(store.data.joined() == data, "the data arrives");
  require(store.send() == wire, "what was received is sent again as it came");
  require(!store.has_error(), "tuples that the engine made pass its checks");

  const u32 block = input.below(format.blocks);
  const u32 block_size = 1U << format.block_shift;
  wire[block * (wire.size() / format.blocks) + input.below(block_size)] ^= 1 << input.below(8);
  store.receive(wire);
  if (!guards_data(format)) return;
  require(store.has_error() && hr_reg_read(store.table.error, PI_ERROR_TAG) == PiTag::Guard &&
              hr_reg_read(store.table.error, PI_ERROR_OFFSET) == block * (block_size + kTupleSize),
          "damage is reported for its block");
}

void cuts_change_nothing(Input& input, const Format& format) {
  const Bytes data = any_bytes(input, format.data_bytes());
  const Bytes tuples = any_bytes(input, format.tuple_bytes(format.memory));
  const Bytes wire = any_bytes(input, format.wire_bytes());
  const bool sends = input.flag();
  Input no_cuts({});
  Registered whole(no_cuts, format, data, tuples), cut(input, format, data, tuples);
  if (sends) {
    require(whole.send() == cut.send(), "cuts do not change what is sent");
  } else {
    whole.receive(wire);
    cut.receive(wire);
  }
  require(whole.data.joined() == cut.data.joined() && whole.tuples.joined() == cut.tuples.joined(),
          "cuts do not change what is stored");
  require(whole.has_error() == cut.has_error() &&
              __builtin_memcmp(&whole.table.error, &cut.table.error, sizeof(PiError)) == 0,
          "cuts do not change the first error");
}

void short_lists_are_not_overrun(Input& input, const Format& format) {
  const u32 data_bytes = format.data_bytes() - input.any<u16>() % format.data_bytes();
  Registered store(input, format, Bytes(data_bytes), Bytes(input.below(format.blocks * 8 + 1)));
  Bytes wire = any_bytes(input, format.wire_bytes());
  const bool moved = store.move(input.flag() ? Access::RemoteRead : Access::RemoteWrite, wire);
  require(moved == (data_bytes == format.data_bytes()), "missing data is a fault");
}

}  // namespace

void fuzz_integrity(Input& input) {
  const Format format(input);
  input.among({good_data_passes_and_damage_is_found, cuts_change_nothing,
               short_lists_are_not_overrun})(input, format);
}

}  // namespace hnsx::fuzz
