#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "plait/correction.hpp"
#include "plait/output.hpp"
#include "plait/pieces.hpp"
#include "plait/report.hpp"
#include "tools/run/run.hpp"

namespace plait::run {

/// Writes frames.csv and odometry.tum as the frames come, and trajectory.tum at the end.
class FrameLog {
 public:
  explicit FrameLog(const std::filesystem::path& folder);

  void add(const FrameResult& frame);
  bool empty() const { return poses_.empty(); }
  void close(const Correction& correction);
  /// Fills in what the frames alone tell.
  void summarise(Summary& summary) const;

 private:
  void write_rows();

  std::filesystem::path folder_;
  OutputFile table_;
  OutputFile odometry_;
  std::vector<FrameResult> held_;   ///< Rows that wait for the header.
  std::optional<bool> within_map_;  ///< Known once the header is written.
  int segment_ = 0;
  Pieces pieces_;
  std::vector<StampedPose> poses_;
  std::vector<double> milliseconds_;
  std::size_t degraded_ = 0;
  std::size_t lost_ = 0;
  bool losing_ = false;
  std::vector<std::string> losses_;
};

}  // namespace plait::run
