#pragma once

#include <set>
#include <string_view>
#include <vector>

#include "tools/calibrate/search.hpp"

namespace plait::calibrate {

/// From best to worst.
enum class Verdict { kFound, kNotObservable, kNotSettled };
std::string_view to_string(Verdict verdict);

/// The rig that a search bears out, and what to think of each unknown.
struct Judgement {
  Rig rig;  ///< With the user's values for whatever was not found.
  std::vector<Verdict> verdicts;
  VecX judged_sigma;       ///< Of what judged_errors() says is judged.
  VecX sigma;              ///< Against the IMU, as a rig file has it.
  std::set<int> suspects;  ///< The sensors whose own values contradict each other.
};

Judgement judge(const Search& search, const Unknowns& unknowns, const Rig& given, double seconds);

}  // namespace plait::calibrate
