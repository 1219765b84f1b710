#include "plait/pieces.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

namespace plait {

void Pieces::add(const FrameResult& frame) {
  if (segments_.empty() || segments_.back().number != frame.segment) segments_.push_back({frame.segment, frame.stamp});
  ++segments_.back().frames;
}

std::size_t Pieces::segment_at(Stamp stamp) const {
  const auto after = std::ranges::upper_bound(segments_, stamp, {}, &Segment::first);
  return static_cast<std::size_t>(std::max<std::ptrdiff_t>(after - segments_.begin(), 1) - 1);
}

void Pieces::join(std::size_t a, std::size_t b) {
  const std::size_t from = segments_[b].piece;
  const std::size_t to = segments_[a].piece;
  for (Segment& segment : segments_) segment.piece = segment.piece == from ? to : segment.piece;
}

void Pieces::tie(const Correction& correction) {
  if (segments_.empty()) return;
  for (std::size_t i = 0; i < segments_.size(); ++i) segments_[i].piece = i;
  for (const Stamp stamp : correction.surveyed) join(segment_at(correction.surveyed.front()), segment_at(stamp));
  for (const auto& [earlier, later] : correction.loops) join(segment_at(earlier), segment_at(later));

  std::vector<std::size_t> frames(segments_.size());
  for (const Segment& segment : segments_) frames[segment.piece] += segment.frames;
  const std::size_t surveyed = correction.surveyed.empty() ? frames.size() : at(correction.surveyed.front());
  std::vector<std::size_t> order(frames.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t piece) { return std::pair(piece == surveyed, frames[piece]); });
  for (Segment& segment : segments_) segment.piece = std::ranges::find(order, segment.piece) - order.begin();
  count_ = frames.size() - std::ranges::count(frames, 0);
}

}  // namespace plait
