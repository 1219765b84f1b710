#include "plait/messages.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "plait/error.hpp"

namespace plait {
namespace {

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

}  // namespace

void sort_by_time(Scan& scan) {
  if (scan.points.empty()) return;
  if (!std::ranges::is_sorted(scan.points, {}, &LidarPoint::offset)) {
    std::ranges::stable_sort(scan.points, {}, &LidarPoint::offset);
  }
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
