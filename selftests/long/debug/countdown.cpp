// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "countdown.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace verbs {
namespace {

namespace fs = std::filesystem;

int open_countdown(Fault fault, const Node& node) {
  if (fault != Fault::Command) {
    // A copy counts if its stack has an address below this.
    std::ofstream("/sys/kernel/debug/fail_usercopy/require-end")
        << (fault == Fault::AllocationOrCopy ? UINT64_MAX : 0);
    return open("/proc/thread-self/fail-nth", O_RDWR | O_CLOEXEC);
  }
  const fs::path parent = canonical(fs::path(node.context()->device->ibdev_path) / "device");
  const fs::path file = "/sys/kernel/debug/hnsx_soft" / parent.filename() / "fail_command";
  return open(file.c_str(), O_WRONLY | O_CLOEXEC);
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, Fault fault) {
  constexpr std::array kNames{"Allocation", "AllocationOrCopy", "Command"};
  return stream << kNames.at(static_cast<size_t>(fault));
}

Countdown::Countdown(Fault fault, const Node& node) : file_(open_countdown(fault, node)) {}

Countdown::~Countdown() { close(file_); }

// What is left of an earlier count may fail this write, but only once.
void Countdown::set(int nth) const {
  const std::string text = std::to_string(nth);
  const auto put = [&] { return write(file_, text.data(), text.size()); };
  if (put() < 0) {
    ASSERT_GT(put(), 0) << "cannot inject a fault: " << std::strerror(errno);
  }
}

bool Countdown::ran_out() const {
  char left = 0;
  return pread(file_, &left, 1, 0) == 1 && left == '0';
}

}  // namespace verbs
