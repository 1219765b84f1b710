#include <fstream>
#include <iostream>
#include <plait/backend.hpp>
#include <plait/installation.hpp>
#include <plait/testkit/fixture.hpp>

using namespace plait;
using namespace plait::testkit;

int main() {
  // Along 9.6 m in steps of 0.4 m, waypoints at least 1 m apart fall every 1.2 m: eight of them.
  Fixture fixture(small_rig(), [](double seconds) { return Pose{Mat3::Identity(), {4 * seconds, 0, 0}}; });
  fixture.set_output_folder(".");
  auto& backend =
      dynamic_cast<Backend&>(fixture.add(std::unique_ptr<Node>(load_plugin("my_plugin").create()), "waypoints"));
  for (int frame = 0; frame < 24; ++frame) {
    fixture.next_frame(0.1);
    if (const Backend::Job job = backend.collect(fixture.estimate())) job();
  }
  backend.finish(fixture.estimate().state());

  int waypoints = 0;
  std::ifstream file("waypoints.tum");
  for (std::string line; std::getline(file, line);) ++waypoints;
  std::cout << waypoints << " waypoints\n";
  return waypoints == 8 ? 0 : 1;
}
