#pragma once

#include "tools/run/run.hpp"

namespace plait::run {

/// Goes as far as a run can without a recording: it checks the request's pipeline and rig, and starts the nodes, since
/// a plugin may refuse its parameters only then. Throws InputError.
Outline check(const Request& request);

}  // namespace plait::run
