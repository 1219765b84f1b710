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
  const std::string& source_plugin;  ///< Empty for a live run.
  const Correction& correction;
  std::string error;  ///< What ended the run early, if anything did.
};

std::string summary_json(const Summary& summary, const Provenance& provenance);

/// The first lines of describe(): the notes and the faults.
std::string describe_findings(const Summary& summary);

}  // namespace plait::run
