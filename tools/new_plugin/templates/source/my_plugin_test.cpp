#include <fstream>
#include <iostream>
#include <plait/pipeline.hpp>
#include <plait/testkit/fixture.hpp>

using namespace plait;

int main() {
  std::ofstream("sample.log") << "1000 imu 0 0 0.5 0 0 9.8\n"
                                 "2000 lidar 4 5 6 70  1 2 3 0\n";
  const Rig rig = testkit::small_rig();
  Selection selection;
  selection.sensors = {rig.imu().index, rig.find("lidar")->index};
  const auto source = Pipeline::parse("nodes: {source: {plugin: my_plugin}}").open_source("sample.log");
  source->select(rig, selection);

  const auto sample = std::get<ImuSample>(source->next().value().data);
  const auto scan = std::get<std::shared_ptr<const Scan>>(source->next().value().data);
  const bool passed = sample.stamp == 1000 && sample.angular_rate.z() == 0.5 && scan->points.size() == 2 &&
                      scan->points.front().position.x() == 1 && scan->end() == 2070 && !source->next();
  if (!passed) std::cerr << "the messages differ from the file\n";
  return passed ? 0 : 1;
}
