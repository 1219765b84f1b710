#include "text_files.hpp"

#include <fmt/core.h>

#include <ctime>
#include <iomanip>
#include <sstream>

#include "plugins/sources/decoding/file.hpp"

namespace plait::kitti_raw {
namespace {

std::istringstream stream_of(const std::string& text) {
  std::istringstream stream(text);
  stream.imbue(std::locale::classic());
  return stream;
}

std::optional<Stamp> parse_time(const std::string& line) {
  std::istringstream stream = stream_of(line);
  std::tm time{};
  double fraction = 0;
  stream >> std::get_time(&time, "%Y-%m-%d %H:%M:%S") >> fraction;
  if (!stream || fraction < 0 || fraction >= 1 || time.tm_year < 70 || time.tm_year > 200) return std::nullopt;
  return Stamp{::timegm(&time)} * 1'000'000'000 + from_seconds(fraction);
}

}  // namespace

std::vector<std::string> read_lines(const std::filesystem::path& file) {
  sources::File opened(file);
  sources::check_limit(opened.size(), sources::kMaxMessageBytes, file.string(), "bytes");
  std::istringstream stream(std::string(sources::as_text(opened.view(0, opened.size()))));
  std::vector<std::string> lines;
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::vector<std::optional<Stamp>> read_times(const std::filesystem::path& file) {
  std::vector<std::optional<Stamp>> times;
  for (const std::string& line : read_lines(file)) {
    times.push_back(parse_time(line));
    if (times.back() || line.find_first_not_of(" \t\r") == std::string::npos) continue;
    throw InputError(
        fmt::format("{}:{}: expected a time such as 2011-09-26 13:04:32.351950336", file.string(), times.size()));
  }
  while (!times.empty() && !times.back()) times.pop_back();
  return times;
}

std::vector<double> read_entry(const std::filesystem::path& file, const std::string& key, std::size_t count) {
  for (const std::string& line : read_lines(file)) {
    if (!line.starts_with(key + ":")) continue;
    std::vector<double> numbers = numbers_in(line.substr(key.size() + 1));
    if (numbers.size() == count) return numbers;
  }
  throw InputError(fmt::format("{} has no line `{}:` with {} numbers", file.string(), key, count));
}

std::vector<double> numbers_in(const std::string& text) {
  std::istringstream stream = stream_of(text);
  std::vector<double> numbers;
  for (double number = 0; stream >> number;) numbers.push_back(number);
  return numbers;
}

}  // namespace plait::kitti_raw
