#pragma once

#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>

#include "plait/installation.hpp"
#include "plait/yaml.hpp"
#include "tests/doubles/doubles.hpp"

namespace plait::doubles {

namespace fs = std::filesystem;

class Command : public HostTest {
 protected:
  /// Runs in the scratch folder, after the shell commands `before`. Returns the exit status.
  int plait(const std::string& arguments, const std::string& before = "") {
    const fs::path command = data_folder() / "../../bin/plait";
    const int status = std::system(
        fmt::format("cd '{}'; {} '{}' {} >said 2>&1", scratch.path().string(), before, command.string(), arguments)
            .c_str());
    said = file("said");
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  int run(const std::string& arguments, const std::string& before = "") {
    return plait(fmt::format("run room --pipeline '{}' {}", fs::absolute(kRoomPipeline).string(), arguments), before);
  }

  std::string file(const std::string& name) const { return testkit::read_file(scratch / name); }
  std::ptrdiff_t lines(const std::string& name) const { return std::ranges::count(file(name), '\n'); }
  /// The lines of a TUM file that are not comments.
  std::ptrdiff_t poses(const std::string& name) const { return lines(name) - std::ranges::count(file(name), '#'); }
  Yaml summary(const std::string& out) const { return Yaml::load(scratch / out / "summary.json"); }

  /// Whether the files of a run agree with each other. Returns its number of frames.
  int whole_frames(const std::string& out) const {
    const int frames = summary(out).at("frames").integer();
    EXPECT_EQ(poses(out + "/trajectory.tum"), frames);
    EXPECT_EQ(poses(out + "/odometry.tum"), frames);
    EXPECT_EQ(lines(out + "/frames.csv"), frames + 1);
    return frames;
  }

  std::string said;
};

}  // namespace plait::doubles
