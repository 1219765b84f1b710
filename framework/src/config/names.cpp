#include "config/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>

#include "plait/yaml.hpp"

namespace plait {
namespace {

/// The fewest insertions, deletions, substitutions and swaps of neighbours that turn `a` into `b`.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> last(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(last);
    last.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

bool is_plain_name(std::string_view name) {
  const auto allowed = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_' || letter == '-'; };
  return !name.empty() && name.front() != '-' && std::ranges::all_of(name, allowed);
}

const std::string* nearest_name(std::string_view name, const std::vector<std::string>& valid, std::size_t max_edits) {
  const std::string lower = lower_case(name);
  const std::string* nearest = nullptr;
  std::size_t fewest = max_edits + 1;
  for (const std::string& candidate : valid) {
    if (name.size() >= candidate.size() + fewest) continue;
    const std::size_t edits = edit_distance(lower, lower_case(candidate));
    if (edits < fewest) {
      fewest = edits;
      nearest = &candidate;
    }
  }
  return nearest;
}

std::string suggest(std::string_view unknown, const std::vector<std::string>& valid) {
  if (valid.empty()) return "there are none";
  const std::string* nearest = nearest_name(unknown, valid, 1 + std::min<std::size_t>(unknown.size(), 24) / 4);
  if (nearest != nullptr) return fmt::format("did you mean `{}`?", *nearest);
  return fmt::format("choose from: {}", fmt::join(valid, ", "));
}

}  // namespace plait
