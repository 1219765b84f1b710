#include "tools/report/assets.hpp"

#define PLAIT_FILE(path) ".incbin \"" path "\"\n.byte 10\n"
#define PLAIT_EMBED(name, files)                                                                                \
  asm(".pushsection .rodata\n.global " #name "\n.hidden " #name "\n" #name ":\n" files ".byte 0\n.popsection"); \
  extern "C" __attribute__((visibility("hidden"))) const char name[]  // NOLINT(*-c-arrays, *-macro-parentheses)

// clang-format off
PLAIT_EMBED(plait_page_style, PLAIT_FILE(PLAIT_PAGE "style.css"));
PLAIT_EMBED(plait_page_charts, PLAIT_FILE(PLAIT_CHART_JS) PLAIT_FILE(PLAIT_PAGE "layout.js") PLAIT_FILE(PLAIT_PAGE "charts.js"));
PLAIT_EMBED(plait_page_scene, PLAIT_FILE(PLAIT_THREE_JS) PLAIT_FILE(PLAIT_ORBIT_JS) PLAIT_FILE(PLAIT_PAGE "scene.js"));
PLAIT_EMBED(plait_page_run, PLAIT_FILE(PLAIT_PAGE "graph.js") PLAIT_FILE(PLAIT_PAGE "spectrum.js") PLAIT_FILE(PLAIT_PAGE "run.js"));
PLAIT_EMBED(plait_page_bench, PLAIT_FILE(PLAIT_PAGE "bench.js"));
// clang-format on

namespace plait::report {

Assets assets() { return {plait_page_style, plait_page_charts, plait_page_scene, plait_page_run, plait_page_bench}; }

}  // namespace plait::report
