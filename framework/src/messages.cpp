#include "plait/messages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "plait/error.hpp"
#include "plait/preparation.hpp"

namespace plait {
namespace {

thread_local double prepared_seconds = 0;

template <class Value>
const Value& field_of(const Record& record, std::string_view field, std::string_view kind) {
  const auto found = record.fields.find(field);
  if (found != record.fields.end() && std::holds_alternative<Value>(found->second)) {
    return std::get<Value>(found->second);
  }
  std::string names;
  for (const auto& [name, value] : record.fields) {
    if (std::holds_alternative<Value>(value) && names.size() < 600) names += (names.empty() ? "" : ", ") + name;
  }
  throw InputError(fmt::format("a {} message has no {} `{}`; it has: {}", record.type, kind, field, names));
}

/// For points that are all near their places.
void sort_by_insertion(std::span<LidarPoint> points) {
  for (auto next = points.begin() + 1; next != points.end(); ++next) {
    if (next[-1].offset <= next->offset) continue;
    const LidarPoint point = *next;
    auto place = next;
    for (; place != points.begin() && place[-1].offset > point.offset; --place) *place = place[-1];
    *place = point;
  }
}

/// A stable counting sort into about as many slices of time as there are points. Few slices then need sorting.
void sort_by_offset(std::vector<LidarPoint>& points) {
  constexpr std::uint32_t kLongSlice = 32;
  const auto slice_bits = static_cast<int>(std::bit_width(points.size() - 1));
  std::int32_t earliest = points.front().offset;
  std::int32_t latest = earliest;
  for (const LidarPoint& point : points) {
    earliest = std::min(earliest, point.offset);
    latest = std::max(latest, point.offset);
  }
  const auto since_earliest = [=](std::int32_t offset) {
    return static_cast<std::uint32_t>(offset) - static_cast<std::uint32_t>(earliest);
  };
  const int shift = std::max(static_cast<int>(std::bit_width(since_earliest(latest))) - slice_bits, 0);

  std::vector<std::uint32_t> next((since_earliest(latest) >> shift) + 1);
  for (const LidarPoint& point : points) ++next[since_earliest(point.offset) >> shift];
  std::vector<std::pair<std::uint32_t, std::uint32_t>> long_slices;
  std::uint32_t begin = 0;
  for (std::uint32_t& count : next) {
    if (count > kLongSlice) long_slices.emplace_back(begin, count);
    begin += std::exchange(count, begin);
  }
  thread_local std::vector<LidarPoint> spare;
  std::vector<LidarPoint> sorted = std::move(spare);
  sorted.resize(points.size());
  for (const LidarPoint& point : points) sorted[next[since_earliest(point.offset) >> shift]++] = point;

  if (!std::ranges::is_sorted(sorted, {}, &LidarPoint::offset)) {
    for (const auto& [first, count] : long_slices) {
      std::ranges::stable_sort(std::span(sorted).subspan(first, count), {}, &LidarPoint::offset);
    }
    sort_by_insertion(sorted);
  }
  spare = std::exchange(points, std::move(sorted));
}

}  // namespace

Preparation::Preparation() : seconds_before_(prepared_seconds) {}

Preparation::~Preparation() {
  prepared_seconds = seconds_before_ + std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

double Preparation::seconds() { return prepared_seconds; }

void sort_by_time(Scan& scan) {
  if (scan.points.empty()) return;
  const Preparation preparation;
  if (!std::ranges::is_sorted(scan.points, {}, &LidarPoint::offset)) sort_by_offset(scan.points);
  const std::int32_t first = scan.points.front().offset;
  if (first == 0) return;
  scan.stamp += first;
  for (LidarPoint& point : scan.points) point.offset -= first;
}

double Record::number(std::string_view field) const { return field_of<double>(*this, field, "number"); }

const std::string& Record::text(std::string_view field) const { return field_of<std::string>(*this, field, "text"); }

Vec3 Record::vector(std::string_view field) const {
  const std::string path(field);
  return {number(path + ".x"), number(path + ".y"), number(path + ".z")};
}

Stamp Message::stamp() const {
  return std::visit(
      []<class Data>(const Data& held) {
        if constexpr (std::is_same_v<Data, ImuSample>) {
          return held.stamp;
        } else {
          return held->stamp;
        }
      },
      data);
}

}  // namespace plait
