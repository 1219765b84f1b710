#include "plugins/sources/decoding/timeline.hpp"

#include <fmt/core.h>

#include <utility>

#include "plait/error.hpp"

namespace plait::sources {

Topic topic_of(std::string name, std::string message_type, std::string_view sensor_type, std::vector<Stamp> times) {
  Topic topic{std::move(name), std::move(message_type), std::string(sensor_type), times.size()};
  if (times.empty()) return topic;
  std::ranges::sort(times);
  topic.first = times.front();
  topic.last = times.back();
  for (std::size_t i = 1; i < times.size(); ++i)
    topic.longest_gap = std::max(topic.longest_gap, times[i] - times[i - 1]);
  return topic;
}

Interval selected_part(const Interval& whole, const Selection& selection, const std::filesystem::path& recording) {
  if (whole.empty()) return whole;
  if (selection.start > whole.last - whole.first) {
    throw InputError(fmt::format("{} lasts {:.1f} s, so nothing is left after a start at {:.1f} s", recording.string(),
                                 to_seconds(whole.last - whole.first), to_seconds(selection.start)));
  }
  const Stamp first = whole.first + std::max<Stamp>(selection.start, 0);
  return {first, first + std::min(selection.duration.value_or(kLatestTime), whole.last - first)};
}

}  // namespace plait::sources
