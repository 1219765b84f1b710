#include "plait/node.hpp"

#include <fmt/format.h>

#include <utility>

#include "plait/error.hpp"

namespace plait {
namespace {

void claim(std::vector<BlockId>& slot, BlockId id, const Sensor& sensor, std::string_view what) {
  if (!slot.empty()) {
    throw InputError(fmt::format("two nodes estimate the {} of sensor `{}`; remove one", what, sensor.name));
  }
  slot.push_back(id);
}

}  // namespace

Node::~Node() = default;

Setup::Setup(const Rig& rig, std::string node, std::filesystem::path output_folder, Requests& requests)
    : rig_(&rig), node_(std::move(node)), output_folder_(std::move(output_folder)), requests_(&requests) {}

BlockId Setup::add_block(BlockSpec spec) {
  spec.name = node_ + "." + spec.name;
  return requests_->layout.add(std::move(spec));
}

BlockId Setup::add_time_offset(const Sensor& sensor, BlockSpec spec) {
  if (spec.prior.size() != 1) throw std::invalid_argument("a time offset's block has one value");
  const BlockId id = add_block(std::move(spec));
  claim(requests_->layout.calibration(sensor.index).time_offset, id, sensor, "time offset");
  return id;
}

BlockId Setup::add_mounting(const Sensor& sensor, BlockSpec spec) {
  if (spec.prior.size() != 6) throw std::invalid_argument("a mounting's block has six values");
  const BlockId id = add_block(std::move(spec));
  claim(requests_->layout.calibration(sensor.index).mounting, id, sensor, "mounting");
  return id;
}

}  // namespace plait
