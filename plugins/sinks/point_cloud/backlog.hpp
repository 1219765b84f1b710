#pragma once

#include <vector>

#include "plugins/sinks/mapping/services.hpp"
#include "sweeps.hpp"

namespace plait::point_cloud {

/// Returns that wait on disk, as they were measured, for a refinement to place them.
class Backlog {
 public:
  Backlog(const std::filesystem::path& folder, std::vector<const Sensor*> lidars)
      : spool_(folder), lidars_(std::move(lidars)) {}

  void add(const Frame& frame, const DeskewOptions& options);
  /// What follows is of another segment.
  void interrupt() {
    if (!items_.empty()) items_.back().ends_segment = true;
  }
  /// Adds them all to `sweeps`, in the map's frame.
  void place(const mapping::Refinement& refinement, Sweeps& sweeps) const;

 private:
  struct Item {
    std::size_t lidar = 0;
    Stamp frame = 0;
    mapping::Spool::Extent<mapping::RawReturn> returns;
    bool ends_segment = false;
  };

  mapping::Spool spool_;
  std::vector<const Sensor*> lidars_;
  std::vector<Item> items_;
};

}  // namespace plait::point_cloud
