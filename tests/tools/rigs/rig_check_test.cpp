#include <gmock/gmock.h>

#include <functional>

#include "plait/error.hpp"
#include "plait/rig_file.hpp"
#include "plait/testkit/trial.hpp"
#include "tools/rig_check/scan_motion.hpp"
#include "tools/rig_check/watch.hpp"

namespace plait::rig_check {
namespace {

using Level = Finding::Level;
using testing::HasSubstr;
using testing::IsEmpty;
using testkit::kDegree;
using testkit::Scenario;

/// A simulation's messages, made once for all the rigs that are held against them.
struct Tape {
  explicit Tape(const Scenario& scenario) : simulation(scenario), messages(record(simulation)) {}

  testkit::Simulation simulation;
  std::vector<Message> messages;
};

Scenario handheld(const std::string& scene, bool with_camera = false) {
  Scenario scenario = testkit::scenario_of(scene);
  scenario.duration = 12;
  scenario.sway = 2;
  scenario.lidars[0].points = 4800;
  scenario.lidars[0].T_body_sensor.R = exp_so3({0.1, 0.3, 0.8});
  if (!with_camera) scenario.cameras.clear();
  return scenario;
}

const Tape& room() {
  static const Tape tape(handheld("room"));
  return tape;
}

using ChangeRig = std::function<void(Rig&)>;
using ChangeImu = std::function<void(ImuSample&)>;

std::vector<Finding> watch(const Tape& tape, const ChangeRig& change_rig = {}, const ChangeImu& change_imu = {}) {
  Rig rig = tape.simulation.rig();
  if (change_rig) change_rig(rig);
  Watch watcher(rig);
  for (Message message : tape.messages) {
    if (auto* sample = std::get_if<ImuSample>(&message.data); sample != nullptr && change_imu) change_imu(*sample);
    watcher.see(message);
  }
  watcher.finish();
  return watcher.findings();
}

/// Expects that the last finding is a fault with these words, and returns its fix.
Yaml fix_of(const std::vector<Finding>& findings, const std::string& words) {
  const Finding& finding = findings.at(findings.size() - 1);
  EXPECT_EQ(finding.level, Level::kFault) << finding.text;
  EXPECT_THAT(finding.text, HasSubstr(words));
  return Yaml::parse(finding.fix, "the fix");
}

double degrees_off(const Yaml& fix, const Sensor& truth) {
  return degrees_between(read_pose(fix.at(truth.name).at("T_imu_sensor")).R, truth.T_imu_sensor.R);
}

const Sensor& room_lidar() { return room().simulation.rig().sensors[1]; }

TEST(ScanMotion, FindsTheTwistWithNoGyroscope) {
  const testkit::Simulation simulation(handheld("room"));
  const std::array scans{simulation.scan("lidar", 5.0, 5.1), simulation.scan("lidar", 5.1, 5.2)};
  Burst burst{.middle = scans[1].stamp, .span = 0.2, .points = {}, .imu = {{ImuSample{}}, 0}, .thumbnails = {}};
  for (const Scan& scan : scans) {
    for (const LidarPoint& point : scan.points) {
      burst.points.push_back(
          {point.position, static_cast<float>(to_seconds(scan.stamp + point.offset - burst.middle))});
    }
  }
  const auto T_world_lidar = [&](double seconds) {
    return simulation.motion()(seconds) * simulation.rig().sensors[1].T_imu_sensor;
  };
  const Pose step = T_world_lidar(5.05).inverse() * T_world_lidar(5.15);

  const ScanMotion motion = measure_motion(burst, {});
  ASSERT_GT(log_so3(step.R).norm() / 0.1, 0.1);
  EXPECT_LT((motion.rate(burst) - log_so3(step.R) / 0.1).norm(), 0.03);
  EXPECT_LT((motion.velocity - step.p / 0.1).norm(), 0.1);
}

TEST(RigCheck, PassesTheRightRigInEverySceneAndPattern) {
  using Pattern = testkit::LidarOptions::Pattern;
  int turn = 0;
  for (const std::string& scene : testkit::scene_names()) {
    Scenario scenario = handheld(scene);
    scenario.lidars[0].pattern = std::array{Pattern::kRosette, Pattern::kDome, Pattern::kSpinning}.at(turn++ % 3);
    const std::vector<Finding> findings = watch(Tape(scenario));
    ASSERT_EQ(findings.size(), 1U) << scene;
    EXPECT_EQ(findings[0].level, Level::kFine) << scene << ": " << findings[0].text;
  }
}

TEST(RigCheck, ToleratesWhatARunCanMendAndWarnsOfMore) {
  const auto level_at = [](double degrees) {
    const auto slightly_off = [&](Rig& rig) {
      rig.sensors[1].time_offset = -0.02;
      rig.sensors[1].T_imu_sensor.R *= exp_so3({degrees * kDegree, 0, 0});
      rig.sensors[1].T_imu_sensor.p.y() += 0.05;
    };
    const auto biased = [](ImuSample& sample) { sample.angular_rate += Vec3(0.02, -0.03, 0.08); };
    return watch(room(), slightly_off, biased).at(0).level;
  };
  EXPECT_EQ(level_at(2), Level::kFine);
  EXPECT_EQ(level_at(4), Level::kWarning);
}

TEST(RigCheck, NamesAnInvertedMounting) {
  const auto invert = [](Rig& rig) { rig.sensors[1].T_imu_sensor = rig.sensors[1].T_imu_sensor.inverse(); };
  const Pose fixed = read_pose(fix_of(watch(room(), invert), "inverted").at("lidar").at("T_imu_sensor"));
  EXPECT_LT(boxminus(fixed, room_lidar().T_imu_sensor).norm(), 1e-5);
}

TEST(RigCheck, FindsAWrongRotation) {
  const auto turn = [](Rig& rig) { rig.sensors[1].T_imu_sensor.R *= exp_so3({0.3, -0.4, 0.2}); };
  EXPECT_LT(degrees_off(fix_of(watch(room(), turn), "degrees off"), room_lidar()), 3);
}

TEST(RigCheck, TellsATranslationInCentimetresFromALongArm) {
  const auto in_centimetres = [](Rig& rig) { rig.sensors[1].T_imu_sensor.p *= 100; };
  fix_of(watch(room(), in_centimetres), "does not fit how it moves");

  Scenario scenario = handheld("town");
  scenario.lidars[0].T_body_sensor.p = {-3, 0.5, 1};
  const Tape long_arm(scenario);
  EXPECT_THAT(watch(long_arm), testing::ElementsAre(testing::Field(&Finding::text, HasSubstr("3.2 m from the IMU")),
                                                    testing::Field(&Finding::level, Level::kFine)));
  const auto forgotten = [](Rig& rig) { rig.sensors[1].T_imu_sensor.p.setZero(); };
  fix_of(watch(long_arm, forgotten), "does not fit how it moves");
}

TEST(RigCheck, RefusesATranslationInMillimetresBeforeAnyData) {
  Rig rig = room().simulation.rig();
  rig.sensors[1].T_imu_sensor.p = {42, 23, -28};
  EXPECT_THAT([&] { Watch(rig).refuse_faults(); }, testing::ThrowsMessage<InputError>(HasSubstr("55.5 m from")));
  EXPECT_NO_THROW(Watch(rig, {rig.imu().index}).refuse_faults()) << "An unused sensor does no harm";
}

TEST(RigCheck, SuspectsAWrongRotationLongBeforeItsVerdict) {
  const auto suspicious_messages = [](double angle) {
    Rig rig = room().simulation.rig();
    rig.sensors[1].T_imu_sensor.R *= exp_so3({angle, 0, 0});
    Watch watcher(rig);
    return std::ranges::count_if(room().messages, [&](const Message& message) {
      watcher.see(message);
      return watcher.suspicious();
    });
  };
  EXPECT_EQ(suspicious_messages(0), 0);
  EXPECT_GT(suspicious_messages(90 * kDegree), std::ssize(room().messages) / 4);
}

TEST(RigCheck, NamesSwappedImuAxes) {
  const Mat3 north_east_down = (Mat3() << 0, 1, 0, 1, 0, 0, 0, 0, -1).finished();
  const auto swap = [&](ImuSample& sample) {
    sample.angular_rate = north_east_down * sample.angular_rate;
    sample.specific_force = north_east_down * sample.specific_force;
  };
  const Yaml fix = fix_of(watch(room(), {}, swap), "the IMU's y x -z");
  EXPECT_EQ(fix.at("imu").at("hints").at("axes").text(), "y x -z");
  EXPECT_EQ(fix.find("lidar"), nullptr);
}

TEST(RigCheck, NamesWhatIsWrongWithGravity) {
  const auto text_under = [](const ChangeRig& change_rig, const ChangeImu& change_imu) {
    const Finding finding = watch(room(), change_rig, change_imu).at(0);
    EXPECT_EQ(finding.level, Level::kFault);
    return describe(finding);
  };
  const auto without_gravity = [](ImuSample& sample) {
    const double seconds = to_seconds(sample.stamp - room().messages.front().stamp());
    sample.specific_force -= room().simulation.motion()(seconds).R.transpose() * Vec3(0, 0, kStandardGravity);
  };
  EXPECT_THAT(text_under({}, without_gravity), HasSubstr("taken gravity out"));
  EXPECT_THAT(text_under([](Rig& rig) { rig.sensors[0].acceleration_unit = kStandardGravity; }, {}),
              HasSubstr("acceleration_unit: m/s^2"));
  EXPECT_THAT(text_under({}, [](ImuSample& sample) { sample.specific_force *= 102; }),
              HasSubstr("acceleration_unit: 0.00980665"));
}

TEST(RigCheck, NamesLeftHandedImuAxes) {
  const auto mirror = [](ImuSample& sample) {
    for (Vec3* reading : {&sample.angular_rate, &sample.specific_force}) std::swap(reading->x(), reading->y());
  };
  const Yaml fix = fix_of(watch(room(), {}, mirror), "left-handed");
  EXPECT_EQ(fix.at("imu").at("hints").at("axes").text(), "y x z");
}

TEST(RigCheck, NamesAWrongUnitEitherWay) {
  const auto radians = [](Rig& rig) { rig.sensors[0].angular_rate_unit = 1; };
  const auto degrees = [](Rig& rig) { rig.sensors[0].angular_rate_unit = kDegree; };
  const auto in_degrees = [](ImuSample& sample) { sample.angular_rate /= kDegree; };
  EXPECT_EQ(fix_of(watch(room(), radians, in_degrees), "degrees per").at("imu").at("angular_rate_unit").text(),
            "deg/s");
  EXPECT_EQ(fix_of(watch(room(), degrees), "radians per").at("imu").at("angular_rate_unit").text(), "rad/s");
}

TEST(RigCheck, MeasuresALargeOffsetWithItsSign) {
  for (const double late : {0.1, -0.4, 3.0, -2.0}) {
    Scenario scenario = handheld("room");
    scenario.lidars[0].time_offset = late;
    const Yaml fix = fix_of(watch(Tape(scenario)), late > 0 ? "late" : "early");
    EXPECT_NEAR(fix.at("lidar").at("time_offset").number(), late, 0.01);
  }
}

TEST(RigCheck, LeavesAnOffsetToAnEstimatorThatCanFindIt) {
  const auto level = [](double findable_offset) {
    Rig rig = room().simulation.rig();
    rig.sensors[1].time_offset = 0.3;
    Watch watcher(rig, {}, findable_offset);
    for (const Message& message : room().messages) watcher.see(message);
    watcher.finish();
    return watcher.findings().at(0).level;
  };
  EXPECT_EQ(level(0.2), Level::kFault);
  EXPECT_EQ(level(0.5), Level::kWarning);
}

TEST(RigCheck, WarnsOfWhatItCannotExplain) {
  const auto doubled = [](ImuSample& sample) { sample.angular_rate *= 2; };
  const Finding finding = watch(room(), {}, doubled).at(0);
  EXPECT_EQ(finding.level, Level::kWarning);
  EXPECT_THAT(finding.text, HasSubstr("does not turn as the gyroscope says"));
}

TEST(RigCheck, SaysThatARigAtRestIsUnchecked) {
  const Finding finding = watch(Tape(handheld("room").at_rest(4))).at(0);
  EXPECT_EQ(finding.level, Level::kUnchecked);
}

TEST(RigCheck, WaitsOutALongRest) {
  Scenario scenario = handheld("room");
  scenario.motion = [moving = room().simulation.motion()](double seconds) {
    return moving(std::max(seconds - 30, 0.0));
  };
  scenario.duration = 42;
  const auto invert = [](Rig& rig) { rig.sensors[1].T_imu_sensor = rig.sensors[1].T_imu_sensor.inverse(); };
  fix_of(watch(Tape(scenario), invert), "inverted");
}

TEST(RigCheck, JudgesEachLidarAndRefusesOnlyFaults) {
  Scenario scenario = handheld("room");
  scenario.lidars.push_back(scenario.lidars[0]);
  scenario.lidars[1].mounting_error[2] = 1;
  const Tape tape(scenario);
  Watch watcher(tape.simulation.rig());
  EXPECT_NO_THROW(watcher.refuse_faults());
  for (const Message& message : tape.messages) watcher.see(message);
  watcher.finish();
  EXPECT_THAT([&] { watcher.refuse_faults(); },
              testing::ThrowsMessage<InputError>(AllOf(HasSubstr("lidar2: "), Not(HasSubstr("lidar: ")))));
  EXPECT_THAT(watcher.notes(), IsEmpty());
}

TEST(RigCheck, HoldsTheCameraAgainstTheLidar) {
  const Tape tape(handheld("room", true));
  const Sensor& truth = tape.simulation.rig().sensors[2];
  EXPECT_EQ(watch(tape).at(1).level, Level::kFine);

  const auto invert = [](Rig& rig) { rig.sensors[2].T_imu_sensor = rig.sensors[2].T_imu_sensor.inverse(); };
  EXPECT_LT(degrees_off(fix_of(watch(tape, invert), "inverted"), truth), 0.01);
  const auto upside_down = [](Rig& rig) { rig.sensors[2].T_imu_sensor.R *= exp_so3({0, 0, 180 * kDegree}); };
  EXPECT_LT(degrees_off(fix_of(watch(tape, upside_down), "swapped"), truth), 0.01);
  const auto in_centimetres = [](Rig& rig) { rig.sensors[2].T_imu_sensor.p *= 100; };
  EXPECT_THAT(watch(tape, in_centimetres).back().text, HasSubstr("far nearer to the IMU"));

  const auto without_imu = [&](bool inverted) {
    Rig rig = tape.simulation.rig();
    if (inverted) invert(rig);
    rig.sensors[0].type = "unused";
    Watch watcher(rig);
    for (const Message& message : tape.messages) {
      if (message.sensor > 0) watcher.see(message);
    }
    watcher.finish();
    return watcher.findings().at(1).level;
  };
  EXPECT_EQ(without_imu(false), Level::kFine);
  EXPECT_EQ(without_imu(true), Level::kFault);
}

TEST(RigCheck, DoesNotJudgeACameraByImagesThatHardlyMove) {
  Scenario scenario = handheld("room", true);
  scenario.cameras[0].width = 160;
  scenario.cameras[0].height = 120;
  scenario.duration = 6;
  scenario.motion = [start = room().simulation.motion()(0)](double seconds) {
    return start * Pose{exp_so3(0.015 * Vec3(std::sin(3 * seconds), std::sin(4.1 * seconds), std::sin(2.3 * seconds))),
                        {0.2 * seconds, 0, 0}};
  };
  EXPECT_THAT(watch(Tape(scenario)), testing::ElementsAre(testing::Field(&Finding::level, Level::kFine),
                                                          testing::Field(&Finding::level, Level::kUnchecked)));
}

TEST(RigCheck, DoesNotBlameTheCameraWhereTheLidarCannotTellItsSpeed) {
  Scenario scenario = handheld("corridor", true);
  scenario.cameras[0].width = 160;
  scenario.cameras[0].height = 120;
  scenario.motion = [moving = testkit::Simulation(scenario).motion()](double seconds) { return moving(seconds + 7.5); };
  scenario.duration = 4.5;
  EXPECT_EQ(watch(Tape(scenario)).at(1).level, Level::kUnchecked);
}

}  // namespace
}  // namespace plait::rig_check
