#include "plugins/sources/decoding/hints.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <charconv>

#include "plait/error.hpp"

namespace plait::sources {

std::optional<std::string> Hints::text(std::string_view key) {
  const auto found = sensor_->hints.find(asked_.emplace_back(key));
  return found == sensor_->hints.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::size_t> Hints::choice(std::string_view key, std::initializer_list<std::string_view> choices) {
  const auto value = text(key);
  if (!value) return std::nullopt;
  const auto* found = std::ranges::find_if(
      choices, [&](std::string_view choice) { return ::strcasecmp(std::string(choice).c_str(), value->c_str()) == 0; });
  if (found != choices.end()) return found - choices.begin();
  throw InputError(fmt::format("the hint `{}` of sensor `{}` is `{}`, but must be one of: {}", key, sensor_->name,
                               *value, fmt::join(choices, ", ")));
}

std::optional<double> Hints::number(std::string_view key, double min, double max) {
  const auto value = text(key);
  if (!value) return std::nullopt;
  double number = 0;
  const char* last = value->data() + value->size();
  const auto [end, error] = std::from_chars(value->data() + (value->starts_with('+') ? 1 : 0), last, number);
  if (error == std::errc() && end == last && number >= min && number <= max) return number;
  throw InputError(fmt::format("the hint `{}` of sensor `{}` is `{}`, but must be a number from {} to {}", key,
                               sensor_->name, *value, min, max));
}

void Hints::refuse_others() const {
  for (const auto& [key, value] : sensor_->hints) {
    if (std::ranges::find(asked_, key) != asked_.end()) continue;
    throw InputError(fmt::format("sensor `{}` has the unknown hint `{}`; in this recording it takes {}", sensor_->name,
                                 key, asked_.empty() ? "none" : fmt::format("{}", fmt::join(asked_, ", "))));
  }
}

}  // namespace plait::sources
