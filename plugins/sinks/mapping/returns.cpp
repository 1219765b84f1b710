#include "plugins/sinks/mapping/returns.hpp"

#include <algorithm>
#include <cstdint>

namespace plait::mapping {

std::vector<RawReturn> raw_returns(const Frame& frame, const Sensor& lidar, const DeskewOptions& options) {
  double total = 0;
  for (const ScanPiece& piece : frame.of(lidar).scans) total += static_cast<double>(piece.points.size());
  const double stride = std::max(1.0, total / static_cast<double>(options.max_points));
  const Box box = lidar.crop_box.value_or(Box{});
  const Eigen::AlignedBox3f robot(box.min.cast<float>(), box.max.cast<float>());
  std::vector<RawReturn> returns;
  returns.reserve(static_cast<std::size_t>(total / stride));
  // One of each run of `stride`, at a place that varies: a fixed place would always pick the same beams.
  auto draw = static_cast<std::uint32_t>(frame.end / 1000);
  for (const ScanPiece& piece : frame.of(lidar).scans) {
    const auto runs = static_cast<int>(static_cast<double>(piece.points.size()) / stride);
    for (int run = 0; run < runs; ++run) {
      draw += 2654435769U;
      const auto index = static_cast<std::size_t>(stride * (run + draw * 0x1p-32));
      const auto& [position, intensity, offset] = piece.points[std::min(index, piece.points.size() - 1)];
      const float range = position.norm();
      if (range < options.min_range || range > options.max_range || robot.contains(position)) continue;
      returns.push_back({position, static_cast<float>(to_seconds(piece.scan->stamp + offset - frame.end)), intensity});
    }
  }
  return returns;
}

}  // namespace plait::mapping
