#pragma once

#include <string>
#include <vector>

#include "tools/report/table.hpp"
#include "tools/trials/result.hpp"

namespace plait::trials {

/// What the marks in cells mean.
inline constexpr const char* kLostNote = "† Lost track, or covers too little of the truth.";

/// The runs of one system on one recording.
struct Repeats {
  std::vector<Result> results;

  /// One figure of each run that has it.
  std::vector<double> values(const std::string& figure) const;
  bool any(Fate fate) const;
  bool all_finished() const;
  /// The mean ± one standard deviation. A run that was lost or did not finish always shows.
  report::Table::Cell cell(const std::string& figure) const;
};

/// Marks the unmarked cell with the least value, and those that read the same, if there is another to beat.
void mark_best(const std::vector<report::Table::Cell*>& cells, const std::vector<double>& values);

}  // namespace plait::trials
