#pragma once

#include <cstddef>
#include <vector>

#include "plait/correction.hpp"
#include "plait/report.hpp"

namespace plait {

/// After a loss a run goes on in a new segment, which may lie anywhere. The segments that loops, GNSS or a stored map
/// tie together form a piece, and only within a piece do the poses share a frame.
class Pieces {
 public:
  /// Each frame.
  void add(const FrameResult& frame);
  /// Once the backends have finished.
  void tie(const Correction& correction);

  std::size_t count() const { return count_; }
  /// Which piece a moment is in. They are numbered from 0: any that is surveyed, then the longest first.
  std::size_t at(Stamp stamp) const { return segments_.empty() ? 0 : segments_[segment_at(stamp)].piece; }

 private:
  struct Segment {
    int number = 0;
    Stamp first = 0;
    std::size_t frames = 0;
    std::size_t piece = 0;
  };

  std::size_t segment_at(Stamp stamp) const;
  void join(std::size_t a, std::size_t b);

  std::vector<Segment> segments_;
  std::size_t count_ = 1;
};

}  // namespace plait
