#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>

#include "tools/evaluation/number_table.hpp"

namespace plait::evaluation {

/// Where a table keeps the parts of a pose.
struct Columns {
  std::string format;
  std::optional<std::size_t> time;
  std::array<std::size_t, 3> position{};
  std::optional<std::array<std::size_t, 4>> quaternion = {};  ///< x, y, z, w.
  std::optional<std::size_t> matrix = {};                     ///< The first of [R p], row by row.
  std::optional<std::size_t> nanoseconds = {};                ///< To be added to `time`.
  bool time_in_nanoseconds = false;                           ///< Otherwise its size tells the unit.
};

/// By the header where it names time and position, and otherwise by the number of columns.
std::optional<Columns> find_columns(const NumberTable& table);

}  // namespace plait::evaluation
