#pragma once

#include "plait/live.hpp"

/// All that the module libplait_dds.so exports: plait::live::serve() on Cyclone DDS.
extern "C" __attribute__((visibility("default"))) void plait_serve_on_dds(const plait::live::Options& options,
                                                                          const plait::live::Host& host,
                                                                          plait::live::Result& result);
