#include "plait/support/chain/sole_corrector.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>

#include "plait/error.hpp"

namespace plait::keyframe_chain {
namespace {

struct Claims {
  std::mutex mutex;
  std::map<const Rig*, std::string> nodes;
};

/// Never destroyed, since a graph may outlive any static.
Claims& claims() {
  static auto* const kClaims = new Claims;
  return *kClaims;
}

}  // namespace

SoleCorrector::~SoleCorrector() {
  const std::scoped_lock lock(claims().mutex);
  claims().nodes.erase(graph_);
}

void SoleCorrector::claim(const Setup& setup, const std::string& node) {
  const std::scoped_lock lock(claims().mutex);
  const auto [holder, is_first] = claims().nodes.try_emplace(&setup.rig(), node);
  if (!is_first) {
    throw InputError(
        fmt::format("`{0}` and `{1}` both correct the trajectory, and a pipeline has one corrector; "
                    "--set {0}.enabled=false leaves the first out",
                    holder->second, node));
  }
  graph_ = &setup.rig();
}

}  // namespace plait::keyframe_chain
