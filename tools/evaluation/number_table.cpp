#include "tools/evaluation/number_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

#include "plait/error.hpp"
#include "tools/evaluation/read_file.hpp"

namespace plait::evaluation {
namespace {

constexpr std::size_t kFewestColumns = 4;
constexpr std::size_t kLongestLine = 65536;
constexpr std::string_view kSeparators = ";\t|, ";  // The comma comes late, since it may be a decimal one.
constexpr std::array<std::string_view, 4> kComments = {"#", "%", "//", "```"};
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

std::string_view trim(std::string_view text, std::string_view padding = " \t\"'") {
  text.remove_prefix(std::min(text.find_first_not_of(padding), text.size()));
  return text.substr(0, text.find_last_not_of(padding) + 1);
}

/// Takes the first line off `text`, whichever way it ends.
std::string_view take_line(std::string_view& text) {
  const auto end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
  const std::string_view line(text.begin(), end);
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
  return line;
}

std::vector<std::string_view> filled_cells(std::string_view line, char separator) {
  auto cells = split_cells(line, separator);
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

/// The separator that makes `line` a row of numbers, if one does.
std::optional<char> separator_of(std::string_view line) {
  for (const char separator : kSeparators) {
    const auto cells = filled_cells(line, separator);
    const auto numbers = std::ranges::count_if(cells, [](auto cell) { return parse_number(cell).has_value(); });
    if (static_cast<std::size_t>(numbers) >= kFewestColumns && 2 * static_cast<std::size_t>(numbers) > cells.size()) {
      return separator;
    }
  }
  return std::nullopt;
}

/// The last of the lines above the numbers that has a cell for each column.
std::vector<std::string> find_names(const std::vector<std::string_view>& above, char separator, std::size_t columns) {
  for (std::size_t i = above.size(); i-- > 0;) {
    const std::string_view line = above[i];
    for (const char candidate : {separator, ',', ' '}) {
      const auto cells = filled_cells(line.substr(std::min(line.find_first_not_of("#%/ "), line.size())), candidate);
      if (cells.size() != columns) continue;
      std::vector<std::string> names(cells.begin(), cells.end());
      for (auto& name : names) {
        std::ranges::transform(name, name.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
      }
      return names;
    }
  }
  return {};
}

void require_text(std::string_view block, const std::filesystem::path& file) {
  if (block.find('\0') == std::string_view::npos) return;
  for (const std::string_view signature : {"#ROSBAG", "\x89MCAP", "SQLite format"}) {
    if (!block.starts_with(signature)) continue;
    throw InputError(
        fmt::format("{}: is a recording, not a file of poses. `plait run` makes one from it.", file.string()));
  }
  throw InputError(
      fmt::format("{}: is binary or UTF-16, not plain text. Save the poses as UTF-8 text.", file.string()));
}

class TableReader {
 public:
  explicit TableReader(const std::filesystem::path& file) : file_(file.string()) {}

  NumberTable read(std::string_view text) {
    if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
    for (line_ = 1; !text.empty(); ++line_) add_line(take_line(text));
    if (table_.rows() == 0) {
      throw InputError(fmt::format("{}: has no row of four or more numbers, such as `time x y z qx qy qz qw`.", file_));
    }
    return std::move(table_);
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("{}:{}: {}", file_, line_, cause));
  }

  void add_line(std::string_view line) {
    if (line.size() > kLongestLine) fail(fmt::format("the line is longer than {} bytes.", kLongestLine));
    const std::string_view content = trim(line, " \t\"',;|");
    if (content.empty()) return;
    const bool comment = std::ranges::any_of(kComments, [&](auto mark) { return content.starts_with(mark); });
    if (table_.rows() > 0 && content.starts_with("# break")) table_.breaks.push_back(table_.rows());
    const std::string_view numbers = line.substr(0, line.find(" # "));
    if (!separator_ && !comment) start(numbers);
    if (!separator_) {
      above_.push_back(line);
    } else if (!comment && (above_.empty() || line != above_.back())) {  // Joined files repeat their header.
      add_row(filled_cells(numbers, *separator_));
    }
  }

  void start(std::string_view line) {
    separator_ = separator_of(line);
    if (!separator_) return;
    table_.spaced = *separator_ == ' ';
    table_.columns = filled_cells(line, *separator_).size();
    table_.names = find_names(above_, *separator_, table_.columns);
    // The last columns may be named, but empty.
    if (table_.names.empty()) table_.names = find_names(above_, *separator_, split_cells(line, *separator_).size());
    if (!table_.names.empty()) table_.names.resize(table_.columns);
  }

  void add_row(const std::vector<std::string_view>& cells) {
    if (cells.size() != table_.columns) {
      fail(fmt::format("has {} cells, but line {} has {}. Mend or remove the line, or start it with # if it is a note.",
                       cells.size(), table_.lines.front(), table_.columns));
    }
    for (const auto cell : cells) table_.values.push_back(parse_number(cell).value_or(NAN));
    table_.lines.push_back(line_);
  }

  std::string file_;
  std::size_t line_ = 0;
  std::optional<char> separator_;
  std::vector<std::string_view> above_;
  NumberTable table_;
};

}  // namespace

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc()) return std::nullopt;
  const auto used = static_cast<std::size_t>(end - text.data());
  if (used == text.size()) return value;
  if (text[used] != ',' || text.find_first_of(".,", used + 1) != std::string_view::npos) return std::nullopt;
  std::string with_point(text);
  with_point[used] = '.';
  return parse_number(with_point);
}

std::vector<std::string_view> split_cells(std::string_view line, char separator) {
  std::vector<std::string_view> cells;
  const bool spaced = separator == ' ';
  bool quoted = false;
  std::size_t start = 0;
  for (std::size_t i = 0; i <= line.size(); ++i) {
    if (i < line.size()) {
      if (line[i] == '"') quoted = !quoted;
      if (quoted || (line[i] != separator && !(spaced && line[i] == '\t'))) continue;
    }
    if (!spaced || i > start) cells.push_back(trim(line.substr(start, i - start)));
    start = i + 1;
  }
  return cells;
}

NumberTable read_number_table(const std::filesystem::path& file) {
  return TableReader(file).read(read_file(file, [&](std::string_view block) { require_text(block, file); }));
}

}  // namespace plait::evaluation
