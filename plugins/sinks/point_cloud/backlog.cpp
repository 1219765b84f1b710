#include "backlog.hpp"

#include <algorithm>

#include "plait/parallel.hpp"

namespace plait::point_cloud {

void Backlog::add(const Frame& frame, const DeskewOptions& options) {
  for (std::size_t lidar = 0; lidar < lidars_.size(); ++lidar) {
    items_.push_back({lidar, frame.end, spool_.append(mapping::raw_returns(frame, *lidars_[lidar], options))});
  }
}

void Backlog::place(const mapping::Refinement& refinement, Sweeps& sweeps) const {
  constexpr std::size_t kAtOnce = 16;
  for (std::size_t first = 0; first < items_.size(); first += kAtOnce) {
    const auto items = std::span(items_).subspan(first, std::min(kAtOnce, items_.size() - first));
    std::vector<DeskewedScan> scans(items.size());
    parallel_chunks(items.size(), 1, [&](std::size_t i, std::size_t /*end*/) {
      scans[i] = refinement.place(*lidars_[items[i].lidar], items[i].frame, spool_.read(items[i].returns));
    });
    for (std::size_t i = 0; i < items.size(); ++i) {
      sweeps.add(items[i].lidar, items[i].frame, scans[i]);
      if (items[i].ends_segment) sweeps.flush();
    }
  }
}

}  // namespace plait::point_cloud
