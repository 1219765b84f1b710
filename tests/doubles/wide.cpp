#include "plait/plugin.hpp"

PLAIT_PLUGIN(plait::Node, "wide", "Built for wider vectors than the host, as -march=native does.")
