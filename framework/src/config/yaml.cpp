#include "plait/yaml.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>

#include "config/names.hpp"
#include "plait/error.hpp"

namespace plait {

std::string Yaml::place() const {
  const std::string file = origin_ ? *origin_ : "YAML";
  return line_ > 0 ? fmt::format("{}:{}", file, line_) : file;
}

void Yaml::fail(std::string_view message) const { throw InputError(fmt::format("{}: {}", place(), message)); }

void Yaml::fail_to_be(std::string_view expected) const {
  std::string actual = "empty";
  if (is_scalar()) actual = fmt::format("`{:.60}`", text_);
  if (is_list()) actual = fmt::format("a list of {}", children_.size());
  if (is_map()) actual = "a map";
  fail(fmt::format("{} must be {}, but it is {}", key_.empty() ? "this" : "`" + key_ + "`", expected, actual));
}

const std::string& Yaml::text() const {
  if (!is_scalar()) fail_to_be("one piece of text");
  return text_;
}

double Yaml::number() const {
  const char* const last = text_.data() + text_.size();
  const bool has_plus = text_.starts_with('+') && !text_.starts_with("+-");
  double value = 0;
  const auto [end, error] = std::from_chars(text_.data() + (has_plus ? 1 : 0), last, value);
  if (error != std::errc() || end != last || !std::isfinite(value)) {
    fail_to_be(text_.find(',') == std::string::npos ? "a number" : "a number, with a point for decimals");
  }
  return value;
}

int Yaml::integer() const {
  const double value = number();
  if (value != std::floor(value)) fail_to_be("a whole number");
  if (std::abs(value) > std::numeric_limits<int>::max()) fail_to_be("within ±2147483647");
  return static_cast<int>(value);
}

bool Yaml::boolean() const {
  const std::string word = lower_case(text_);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  fail_to_be("true or false");
}

std::vector<double> Yaml::numbers() const {
  std::vector<double> values;
  for (const Yaml& item : items()) values.push_back(item.number());
  return values;
}

std::vector<double> Yaml::numbers(std::size_t count) const {
  if (!is_list() || children_.size() != count) fail_to_be(fmt::format("a list of {} numbers", count));
  return numbers();
}

std::span<const Yaml> Yaml::items() const {
  if (!is_list() && !is_null()) fail_to_be("a list, as in [a, b]");
  return children_;
}

std::span<const Yaml> Yaml::entries() const {
  if (!is_map() && !is_null()) fail_to_be("a map of `key: value`");
  return children_;
}

const Yaml* Yaml::find(std::string_view key) const {
  const std::span<const Yaml> all = entries();
  const auto found = std::ranges::find(all, key, &Yaml::key_);
  return found == all.end() ? nullptr : &*found;
}

const Yaml& Yaml::at(std::string_view key) const {
  const Yaml* found = find(key);
  if (found == nullptr) fail(fmt::format("{} needs `{}`", key_.empty() ? "the file" : "`" + key_ + "`", key));
  return *found;
}

void Yaml::allow_only(const std::vector<std::string>& keys) const {
  for (const Yaml& entry : entries()) {
    if (std::ranges::find(keys, entry.key_) != keys.end()) continue;
    const std::string owner = key_.empty() ? "" : fmt::format(" in `{}`", key_);
    entry.fail(fmt::format("unknown key `{}`{}; {}", entry.key_, owner, suggest(entry.key_, keys)));
  }
}

std::string yaml_text(std::string_view text) {
  const auto opens = [](unsigned char letter) { return std::isalpha(letter) != 0 || letter == '/' || letter == '_'; };
  const auto continues = [&](unsigned char letter) {
    return opens(letter) || std::isdigit(letter) != 0 || letter == '-' || letter == '.';
  };
  const bool keyword = nearest_name(text, {"null", "true", "false", "yes", "no", "on", "off"}, 0) != nullptr;
  if (!text.empty() && !keyword && opens(text.front()) && std::ranges::all_of(text, continues)) {
    return std::string(text);
  }
  std::string quoted = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    const bool control = std::iscntrl(static_cast<unsigned char>(letter)) != 0;
    quoted += control ? fmt::format("\\x{:02x}", static_cast<int>(letter)) : std::string(1, letter);
  }
  return quoted + '"';
}

std::string yaml_number(double number) {
  std::string text = fmt::format("{}", number);
  // Without a point, YAML 1.1 readers such as PyYAML take 2e-05 and inf for text.
  if (text.find('.') != std::string::npos) return text;
  if (!std::isfinite(number)) return text.insert(text.size() - 3, ".");
  const std::size_t exponent = text.find('e');
  return exponent == std::string::npos ? text : text.insert(exponent, ".0");
}

std::string yaml_list(std::span<const double> numbers) {
  std::vector<std::string> texts(numbers.size());
  std::ranges::transform(numbers, texts.begin(), yaml_number);
  return fmt::format("[{}]", fmt::join(texts, ", "));
}

}  // namespace plait
