#include "tools/evaluation/columns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <initializer_list>

namespace plait::evaluation {
namespace {

using Index = std::optional<std::size_t>;
using Quaternion = std::array<std::size_t, 4>;

/// A header's names without their units and punctuation, so that `p_RS_R_x [m]` is `prsrx`.
class Header {
 public:
  explicit Header(const std::vector<std::string>& names) {
    for (const auto& name : names) {
      std::string key = name.substr(0, name.find_first_of("[("));
      std::erase_if(key, [](unsigned char c) { return std::isalnum(c) == 0; });
      keys_.push_back(std::move(key));
    }
  }

  /// The column with the first of `keys` that occurs. `{}` in a key stands for `axis`.
  Index find(std::initializer_list<std::string_view> keys, char axis = ' ') const {
    for (const auto key : keys) {
      const auto found = std::ranges::find(keys_, fmt::format(fmt::runtime(key), axis));
      if (found != keys_.end()) return static_cast<std::size_t>(found - keys_.begin());
    }
    return std::nullopt;
  }

  /// One column for each of x, y, z and perhaps w.
  template <std::size_t N>
  std::optional<std::array<std::size_t, N>> find_axes(std::initializer_list<std::string_view> keys) const {
    std::array<std::size_t, N> columns{};
    for (std::size_t i = 0; i < N; ++i) {
      const Index column = find(keys, "xyzw"[i]);
      if (!column) return std::nullopt;
      columns[i] = *column;
    }
    return columns;
  }

 private:
  std::vector<std::string> keys_;
};

std::optional<Columns> by_name(const std::vector<std::string>& names) {
  const Header header(names);
  const Index time = header.find({"fieldheaderstamp", "headerstampsec", "timestamp", "timestamps", "timestampns",
                                  "time", "times", "timens", "stamp", "sec", "secs", "seconds", "t"});
  const auto position =
      header.find_axes<3>({"{}", "t{}", "p{}", "{}m", "prsr{}", "pos{}", "position{}", "poseposition{}",
                           "fieldposeposition{}", "fieldposeposeposition{}", "fieldpoint{}"});
  if (!time || !position) return std::nullopt;

  Columns columns{"named columns", time, *position};
  columns.quaternion = header.find_axes<4>({"q{}", "qrs{}", "quat{}", "orientation{}", "poseorientation{}",
                                            "fieldposeorientation{}", "fieldposeposeorientation{}"});
  columns.nanoseconds = header.find({"nsec", "nsecs", "nanosec", "nanoseconds", "headerstampnanosec"});
  const std::string& label = names[*time];
  columns.time_in_nanoseconds =
      label.ends_with("ns") || label.ends_with("[ns]") || label.ends_with("(ns)") || label == "field.header.stamp";
  // Eight columns hold a quaternion even when their names are not known.
  if (!columns.quaternion && names.size() == 8 && *time == 0 && *position == std::array<std::size_t, 3>{1, 2, 3} &&
      names[4].starts_with('q')) {
    columns.quaternion = names[4].ends_with('0') ? Quaternion{5, 6, 7, 4} : Quaternion{4, 5, 6, 7};
  }
  return columns;
}

bool whole(double value) { return value == std::floor(value); }

std::optional<Columns> by_count(const NumberTable& table) {
  const auto first = table.row(0);
  const auto last = table.row(table.rows() - 1);
  const Columns euroc{"EuRoC", 0, {1, 2, 3}, Quaternion{5, 6, 7, 4}};
  switch (table.columns) {
    case 4:
      return Columns{"time x y z", 0, {1, 2, 3}};
    case 8:
      return !table.spaced && first[0] > 1e17 ? euroc : Columns{"TUM", 0, {1, 2, 3}, Quaternion{4, 5, 6, 7}};
    case 9:
      if (!whole(first[0]) || !whole(first[1]) || !whole(last[1]) || last[1] >= 1e9) return std::nullopt;
      return Columns{"Newer College", 0, {2, 3, 4}, Quaternion{5, 6, 7, 8}, std::nullopt, 1};
    case 10:
      if (!whole(first[1]) || !whole(first[2])) return std::nullopt;
      return Columns{"NTU VIRAL", 2, {3, 4, 5}, Quaternion{6, 7, 8, 9}, std::nullopt, std::nullopt, true};
    case 12:
      return Columns{"KITTI", std::nullopt, {3, 7, 11}, std::nullopt, 0};
    case 13:
      return Columns{"KITTI with times", 0, {4, 8, 12}, std::nullopt, 1};
    case 17:
      return euroc;
    default:
      return std::nullopt;
  }
}

}  // namespace

std::optional<Columns> find_columns(const NumberTable& table) {
  const auto named = by_name(table.names);
  return named ? named : by_count(table);
}

}  // namespace plait::evaluation
