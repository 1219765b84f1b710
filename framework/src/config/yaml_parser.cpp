#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/node/node.h>  // Defines the YAML::Node that parser.h declares, lest it be taken for plait::Node.
#include <yaml-cpp/parser.h>

#include <cerrno>
#include <fstream>
#include <map>
#include <optional>
#include <set>
#include <sstream>
#include <system_error>
#include <utility>

#include "plait/error.hpp"
#include "plait/yaml.hpp"

namespace plait {
namespace {

/// The end of a message about text that holds something which an editor hides, or which came along with a paste.
std::string_view unseen_cause(std::string_view text) {
  const auto has = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
  if (has("\u00a0")) return "; replace the no-break spaces by plain ones";
  if (has("```")) return "; remove the lines with ```";
  return has("\t") ? "; indent with spaces, not tabs" : "";
}

/// In YAML a CR by itself ends a line, but not for yaml-cpp. Text with zero bytes is UTF-16, and is left.
std::string with_line_feeds(std::string_view text) {
  std::string result(text);
  if (text.find('\0') != std::string_view::npos) return result;
  for (std::size_t i = 0; i < result.size(); ++i) {
    if (result[i] == '\r' && !text.substr(i).starts_with("\r\n")) result[i] = '\n';
  }
  return result;
}

}  // namespace

/// Builds the tree from yaml-cpp's events. Its own tree would hide repeated keys, and cannot be held to limits.
class YamlBuilder final : public YAML::EventHandler {
 public:
  YamlBuilder(const std::string& origin, bool has_lines)
      : origin_(std::make_shared<const std::string>(origin)), has_lines_(has_lines), root_(make(Kind::kNull, {})) {}

  Yaml build(std::string_view text) {
    if (text.size() > Yaml::kMaxBytes) throw InputError(*origin_ + " is larger than 1 MiB, the limit for YAML");
    std::istringstream stream(with_line_feeds(text));
    try {
      YAML::Parser parser(stream);
      while (parser.HandleNextDocument(*this)) {
      }
    } catch (const YAML::Exception& error) {
      make(Kind::kNull, error.mark).fail(fmt::format("this is not valid YAML: {}{}", error.msg, unseen_cause(text)));
    }
    return std::move(root_);
  }

  Yaml scalar(std::string_view text, const YAML::Mark& mark) const {
    Yaml value = make(Kind::kScalar, mark);
    value.text_ = text;
    return value;
  }

  /// A list's items go by the list's key in messages.
  static void set_key(Yaml& value, const std::string& key) {
    value.key_ = key;
    if (!value.is_list()) return;
    for (Yaml& item : value.children_) set_key(item, key);
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray comma, yaml-cpp finds empty documents for ever.
    if (std::exchange(document_start_, mark.pos) == mark.pos) throw YAML::ParserException(mark, "a stray character");
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add(make(Kind::kNull, mark), anchor); }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& text) override {
    add(scalar(text, mark), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) make(Kind::kNull, mark).fail("this alias stands inside the value that it names");
    charge_copy(found->second);
    add(found->second, YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(make(Kind::kList, mark), anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(make(Kind::kMap, mark), anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override {
    settle_keys(open_.back().value);
    close();
  }

 private:
  using Kind = Yaml::Kind;
  static constexpr std::size_t kLongText = 256;

  struct Open {
    Yaml value;
    YAML::anchor_t anchor;
    std::optional<Yaml> key;  ///< In a map, the key that waits for its value.
  };

  Yaml make(Kind kind, const YAML::Mark& mark) const {
    Yaml value;
    value.kind_ = kind;
    value.origin_ = origin_;
    value.line_ = has_lines_ ? mark.line + 1 : 0;
    return value;
  }

  void charge(const Yaml& value) {
    values_ += 1 + value.text_.size() / kLongText;
    if (values_ > Yaml::kMaxValues) {
      value.fail(fmt::format("the file has over {} values, with its aliases expanded", Yaml::kMaxValues));
    }
  }

  void charge_copy(const Yaml& value) {
    charge(value);
    for (const Yaml& child : value.children_) charge_copy(child);
  }

  void open(Yaml value, YAML::anchor_t anchor) {
    if (open_.size() == Yaml::kMaxDepth) value.fail(fmt::format("values are nested over {} deep", Yaml::kMaxDepth));
    open_.push_back({std::move(value), anchor, std::nullopt});
  }

  void close() {
    Open closed = std::move(open_.back());
    open_.pop_back();
    add(std::move(closed.value), closed.anchor);
  }

  void add(Yaml value, YAML::anchor_t anchor) {
    charge(value);
    if (anchor != YAML::NullAnchor) {
      charge_copy(value);
      anchors_[anchor] = value;
    }
    if (open_.empty()) return set_root(std::move(value));
    Open& parent = open_.back();
    if (parent.value.is_map() && !parent.key) {
      if (!value.is_scalar() || value.text_.size() > kLongText) value.fail("a key must be a short piece of text");
      if (const std::string_view cause = unseen_cause(value.text_); !cause.empty()) {
        value.fail(fmt::format("`{}` is no key{}", value.text_, cause));
      }
      parent.key = std::move(value);
      return;
    }
    if (parent.key) {
      set_key(value, parent.key->text_);
      value.line_ = parent.key->line_;
      parent.key.reset();
    }
    parent.value.children_.push_back(std::move(value));
  }

  void set_root(Yaml value) {
    if (value.is_null()) return;
    if (!root_.is_null()) value.fail("a second YAML document starts here; a file holds one");
    root_ = std::move(value);
  }

  /// Refuses repeated keys, and replaces `<<` by the entries of its maps that are not there yet.
  static void settle_keys(Yaml& map) {
    std::set<std::string> seen;
    std::vector<Yaml> entries;
    Yaml merged;
    for (Yaml& entry : map.children_) {
      if (!seen.insert(entry.key_).second) entry.fail(fmt::format("`{}` appears twice; keep one", entry.key_));
      (entry.key_ == "<<" ? merged : entries.emplace_back()) = std::move(entry);
    }
    for (const Yaml& base : merged.one_or_more()) {
      for (const Yaml& entry : base.entries()) {
        if (seen.insert(entry.key_).second) entries.push_back(entry);
      }
    }
    map.children_ = std::move(entries);
  }

  std::shared_ptr<const std::string> origin_;
  bool has_lines_;
  Yaml root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Yaml> anchors_;
  std::size_t values_ = 0;
  int document_start_ = -1;
};

Yaml Yaml::load(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  std::string text;
  std::string block(1 << 14, '\0');
  while (stream && text.size() <= kMaxBytes) {
    stream.read(block.data(), std::ssize(block));
    text.append(block, 0, static_cast<std::size_t>(stream.gcount()));
  }
  if (!stream && !stream.eof()) {
    throw InputError(fmt::format("cannot read {}: {}", file.string(), std::generic_category().message(errno)));
  }
  return parse(text, file.string());
}

Yaml Yaml::parse(std::string_view text, const std::string& origin) { return YamlBuilder(origin, true).build(text); }

Yaml Yaml::argument(std::string_view text, const std::string& origin, const std::string& key) {
  YamlBuilder builder(origin, false);
  const bool structured = text.empty() || text == "null" || text.find_first_of("[{\"'") == 0;
  Yaml value = structured ? builder.build(text) : builder.scalar(text, {});
  YamlBuilder::set_key(value, key);
  return value;
}

}  // namespace plait
