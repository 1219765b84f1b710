#pragma once

#include <string>

#include "plait/correction.hpp"
#include "plait/pipeline.hpp"
#include "tools/run/run.hpp"

namespace plait::run {

/// What summary.json holds beside the figures.
struct Provenance {
  const Request& request;
  const Outline& outline;
  const std::string& source_plugin;
  const Correction& correction;
  std::string error;  ///< What ended the run early, if anything did.
};

std::string summary_json(const Summary& summary, const Provenance& provenance);

}  // namespace plait::run
