#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <functional>
#include <string>

#include "plait/error.hpp"
#include "plait/testkit/scratch.hpp"

namespace plait::doubles {

/// LiDAR-inertial odometry on the source `room`, which takes any path as its recording.
inline constexpr const char* kRoomPipeline = "tests/doubles/room.yaml";

/// Where the plugins of doubles.cpp are: `kind` is "good" or "bad".
inline std::filesystem::path folder(const std::string& kind) {
  return std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() / "doubles" / kind;
}

/// The message of the InputError that `action` throws.
inline std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "nothing was refused";
}

/// A test with the good plugins on its path, and a scratch folder.
class HostTest : public testing::Test {
 protected:
  HostTest() { setenv("PLAIT_PLUGIN_PATH", folder("good").c_str(), 1); }

  std::string write(const std::string& name, const std::string& text) const { return scratch.write(name, text); }

  testkit::Scratch scratch;
};

}  // namespace plait::doubles
