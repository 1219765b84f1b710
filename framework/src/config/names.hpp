#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace plait {

std::string lower_case(std::string_view text);

/// Whether `name` is made of letters, digits, `_` and `-` alone. Such a name is safe in a path, a column and a page.
bool is_plain_name(std::string_view name);

/// The one of `valid` that is at most `max_edits` slips of the keyboard from `name`, whatever the case; else null.
const std::string* nearest_name(std::string_view name, const std::vector<std::string>& valid, std::size_t max_edits);

/// The names of things that have one.
template <class Range>
std::vector<std::string> names_of(const Range& things) {
  std::vector<std::string> names;
  names.reserve(things.size());
  for (const auto& thing : things) names.push_back(thing.name);
  return names;
}

}  // namespace plait
