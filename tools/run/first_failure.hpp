#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <utility>

#include "plait/error.hpp"
#include "tools/run/disk.hpp"

namespace plait::run {

/// Lets each step of saving go ahead after an earlier one has failed, and keeps the first failure.
class FirstFailure {
 public:
  void attempt(const std::function<void()>& step) {
    try {
      step();
    } catch (const std::exception& error) {
      disk_is_full_ = disk_is_full_ || tells_of_full_disk(error.what());
      if (std::exchange(failed_, true)) return;
      is_bad_input_ = dynamic_cast<const InputError*>(&error) != nullptr;
      message_ = error.what();
    }
  }
  const std::string& message() const { return message_; }
  bool disk_is_full() const { return disk_is_full_; }
  explicit operator bool() const { return failed_; }
  void rethrow(const std::string& postscript = "") const {
    if (is_bad_input_) throw InputError(message_ + postscript);
    if (failed_) throw std::runtime_error(message_ + postscript);
  }

 private:
  bool failed_ = false;
  bool is_bad_input_ = false;
  bool disk_is_full_ = false;
  std::string message_;
};

}  // namespace plait::run
