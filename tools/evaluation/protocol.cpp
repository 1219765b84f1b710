#include "tools/evaluation/protocol.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "plait/error.hpp"
#include "tools/evaluation/number_table.hpp"

namespace plait::evaluation {
namespace {

constexpr std::array<std::string_view, 3> kAlignments = {"rigid", "yaw", "none"};

std::string plain(std::string_view name) {
  std::string result;
  for (const unsigned char c : name) result += c == '_' ? '-' : static_cast<char>(std::tolower(c));
  return result;
}

}  // namespace

Protocol protocol_named(std::string_view name) {
  Protocol protocol{plain(name)};
  if (protocol.name == "evo") {
    protocol.matching = Matching::kNearest;
    protocol.max_gap = 0.01;
  } else if (protocol.name == "hilti22") {
    protocol.matching = Matching::kNearest;
    protocol.max_gap = 2;
    protocol.lever_arm = {0.059, -0.00855, 0.1964};
    protocol.control_points = true;
  } else if (protocol.name == "ntu-viral") {
    protocol.max_gap = 0.1;
    protocol.lever_arm = {-0.293656, -0.012288, -0.273095};
    protocol.min_coverage = 0.9;
  } else if (protocol.name != "default") {
    throw InputError(fmt::format("There is no protocol `{}`. Choose default, evo, hilti22 or ntu-viral.", name));
  }
  return protocol;
}

Alignment alignment_named(std::string_view name) {
  const auto* found = std::ranges::find(kAlignments, plain(name));
  if (found == kAlignments.end())
    throw InputError(fmt::format("There is no alignment `{}`. Choose rigid, yaw or none.", name));
  return static_cast<Alignment>(found - kAlignments.begin());
}

std::string_view name_of(Alignment alignment) { return kAlignments.at(static_cast<std::size_t>(alignment)); }

Vec3 parse_lever_arm(std::string_view text) {
  for (const char separator : {';', ',', ' '}) {
    const auto cells = split_cells(text, separator);
    if (cells.size() != 3) continue;
    const auto number = [&](std::size_t axis) { return parse_number(cells[axis]).value_or(NAN); };
    Vec3 arm(number(0), number(1), number(2));
    if (arm.allFinite()) return arm;
  }
  throw InputError(fmt::format("The lever arm `{}` is not three numbers. Give metres, as in 0.1,0,-0.2.", text));
}

}  // namespace plait::evaluation
