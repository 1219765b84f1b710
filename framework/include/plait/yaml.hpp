#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace plait {

/// A value in a YAML file that people write. It knows its file and line, so each accessor can throw an InputError that
/// says where the wrong thing is. Aliases and merge keys are expanded, and a key that appears twice is an error.
class Yaml {
 public:
  static constexpr std::size_t kMaxBytes = std::size_t{1} << 20;
  static constexpr std::size_t kMaxDepth = 32;
  static constexpr std::size_t kMaxValues = 100'000;  ///< With aliases expanded.

  static Yaml load(const std::filesystem::path& file);
  /// `origin` stands for the file's name in messages.
  static Yaml parse(std::string_view text, const std::string& origin);
  /// One value from the command line, such as `0.5` or `[a, b]`. Messages give `origin` with no line.
  static Yaml argument(std::string_view text, const std::string& origin, const std::string& key);

  bool is_null() const { return kind_ == Kind::kNull; }
  bool is_scalar() const { return kind_ == Kind::kScalar; }
  bool is_list() const { return kind_ == Kind::kList; }
  bool is_map() const { return kind_ == Kind::kMap; }

  const std::string& text() const;
  double number() const;  ///< Finite.
  int integer() const;
  bool boolean() const;
  std::vector<double> numbers() const;
  std::vector<double> numbers(std::size_t count) const;
  /// A list's values. Null is an empty list.
  std::span<const Yaml> items() const;
  /// The same, but a lone value counts as a list of one.
  std::span<const Yaml> one_or_more() const { return is_list() || is_null() ? items() : std::span(this, 1); }

  /// A map's values in the file's order, each with its key(). Null is an empty map.
  std::span<const Yaml> entries() const;
  const Yaml* find(std::string_view key) const;
  const Yaml& at(std::string_view key) const;
  /// Refuses any other key in a map, naming the nearest of these.
  void allow_only(const std::vector<std::string>& keys) const;

  /// The key that this value stands under, or that its list does.
  const std::string& key() const { return key_; }
  /// As in `rig.yaml:12`.
  std::string place() const;
  /// Throws an InputError that starts with place().
  [[noreturn]] void fail(std::string_view message) const;

 private:
  enum class Kind { kNull, kScalar, kList, kMap };
  friend class YamlBuilder;

  [[noreturn]] void fail_to_be(std::string_view expected) const;

  Kind kind_ = Kind::kNull;
  std::string key_;
  std::string text_;
  std::vector<Yaml> children_;
  std::shared_ptr<const std::string> origin_;
  int line_ = 0;
};

/// `text` as a YAML scalar that reads back the same, quoted only if it must be.
std::string yaml_text(std::string_view text);
/// With as many digits as it takes to read back the same double.
std::string yaml_number(double number);
/// As in `[1, 2.5]`.
std::string yaml_list(std::span<const double> numbers);

/// The end of a message about an unknown name: "did you mean `x`?" if one of `valid` is near, or else a list of them.
std::string suggest(std::string_view unknown, const std::vector<std::string>& valid);

}  // namespace plait
