// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "driver/fw/congestion_tuning.hpp"

#include "driver/common/try.hpp"

namespace hnsx::driver {
namespace {

using Values = hw::CongestionParameters;

struct Parameter : hnsx_parameter {
  u32 (*read)(const Values&);
  void (*write)(Values&, u32);
};

template <class Field>
constexpr Parameter parameter(const char* name, Field, u32 most = Field::max, u32 least = 0) {
  return {{name, least, most},
          [](const Values& values) { return hr_reg_read(values, Field{}); },
          [](Values& values, u32 value) { hr_reg_write(values, Field{}, value); }};
}

constexpr std::array kDcqcn{
    parameter("ai", hw::DCQCN_AI),
    parameter("f", hw::DCQCN_F),
    parameter("tkp", hw::DCQCN_TKP, 10),
    parameter("tmp", hw::DCQCN_TMP, 15),
    parameter("alp", hw::DCQCN_ALP),
    parameter("max_speed", hw::DCQCN_MAX_SPEED),
    parameter("g", hw::DCQCN_G, 15),
    parameter("al", hw::DCQCN_AL),
    parameter("cnp_time", hw::DCQCN_CNP_TIME),
    parameter("ashift", hw::DCQCN_ASHIFT, 15),
};

constexpr std::array kLdcp{
    parameter("cwd0", hw::LDCP_CWD0),      parameter("alpha", hw::LDCP_ALPHA),
    parameter("gamma", hw::LDCP_GAMMA, 7), parameter("beta", hw::LDCP_BETA, 7),
    parameter("eta", hw::LDCP_ETA, 7),
};

constexpr std::array kHc3{
    parameter("initial_window", hw::HC3_INITIAL_WINDOW),
    parameter("bandwidth", hw::HC3_BANDWIDTH, hw::HC3_BANDWIDTH.max, 1000),
    parameter("qlen_shift", hw::HC3_QLEN_SHIFT, 31),
    parameter("port_usage_shift", hw::HC3_PORT_USAGE_SHIFT, 100),
    parameter("over_period", hw::HC3_OVER_PERIOD),
    parameter("max_stage", hw::HC3_MAX_STAGE),
    parameter("gamma_shift", hw::HC3_GAMMA_SHIFT, 15),
};

constexpr std::span<const Parameter> parameters_of(hw::Congestion algorithm) {
  if (algorithm == hw::Congestion::Ldcp) return kLdcp;
  if (algorithm == hw::Congestion::Hc3) return kHc3;
  return kDcqcn;
}

}  // namespace

void CongestionTuning::start(const Caps& caps) {
  if (caps.hip08 || caps.virtual_function || !caps.has(hw::Capability::QpFlowControl)) return;
  for (u32 number = 0; number < hw::kCongestionAlgorithms; number++) {
    const auto algorithm = static_cast<hw::Congestion>(number);
    Values answer{};
    if (!caps.offers(algorithm) || failed(commands_.read(parameters_command(algorithm), answer)))
      continue;
    __builtin_memcpy(values_of(algorithm).words, answer.words, hw::kCongestionParameterBytes);
    tunable_ |= hw::bits_of(algorithm);
  }
}

const hnsx_parameter* CongestionTuning::describe(hw::Congestion algorithm, u32 index) const {
  const std::span parameters = parameters_of(algorithm);
  return (tunable_ & hw::bits_of(algorithm)) && index < parameters.size() ? &parameters[index]
                                                                          : nullptr;
}

u32 CongestionTuning::read(hw::Congestion algorithm, u32 index) {
  const os::MutexGuard guard(lock_);
  return parameters_of(algorithm)[index].read(values_of(algorithm));
}

Errno CongestionTuning::write(hw::Congestion algorithm, u32 index, u32 value) {
  const os::MutexGuard guard(lock_);
  Values values = values_of(algorithm);
  parameters_of(algorithm)[index].write(values, value);
  RETURN_IF_FAILED(commands_.write(parameters_command(algorithm), values));
  values_of(algorithm) = values;
  return Errno::Ok;
}

}  // namespace hnsx::driver
