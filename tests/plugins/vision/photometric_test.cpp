#include <gtest/gtest.h>

#include <cmath>

#include "plait/error.hpp"
#include "plait/testkit/random.hpp"
#include "studio.hpp"

namespace plait::vision_test {
namespace {

using namespace testkit;

Settings fast_livo2_model(int levels = 1) {
  return {{{"residual", std::string("per_pixel")}, {"warp", true}, {"levels", levels}}};
}

struct Variant {
  Camera::Model lens;
  std::string brightness;
  Settings settings;
};

class Model : public testing::TestWithParam<int> {
 protected:
  static Variant variant() {
    const std::array<Variant, 4> variants{{{Camera::Model::kRadtan, "", {{{"warp", true}}}},
                                           {Camera::Model::kEquidistant, "", fast_livo2_model()},
                                           {Camera::Model::kRadtan, "irradiance", fast_livo2_model(2)},
                                           {Camera::Model::kEquidistant, "irradiance", {{{"warp", true}}}}}};
    return variants.at(GetParam());
  }
};
INSTANTIATE_TEST_SUITE_P(Photometric, Model, testing::Range(0, 4));

TEST_P(Model, JacobiansMatchDifferencesWithTheOffsetAndMountingFree) {
  Variant chosen = variant();
  chosen.settings.parameters["min_correlation"] = -1.0;
  chosen.settings.parameters["resample_shift"] = 0.0;
  Fixture fixture(rig_with(chosen.lens), wandering);
  fixture.add_time_offset("camera");
  fixture.add_mounting("camera");
  Measurement& camera = add_camera(fixture, chosen.brightness, chosen.settings);
  look_around(fixture, camera, 3);
  fixture.next_frame();
  fixture.place();
  feed(fixture);
  fixture.prepare();
  // Images hold whole grey levels, so the step must move a patch by a good part of a pixel.
  EXPECT_EQ(check_forms(fixture.estimate(), camera, {.step = 5e-3, .tolerance = 0.06}, true), Problems{});
  EXPECT_EQ(check_forms(fixture.estimate(), camera), Problems{});
}

TEST_P(Model, KeepsTheRulesOfAMeasurement) {
  const Variant chosen = variant();
  EXPECT_EQ(
      check_measurement({.add = [&](Fixture& f) -> Node& { return add_camera(f, chosen.brightness, chosen.settings); },
                         .feed = [](Fixture& f) { feed(f); },
                         .frames = 3,
                         .rig = rig_with(chosen.lens),
                         .motion = wandering}),
      Problems{});
}

class Policy : public testing::TestWithParam<const char*> {
 protected:
  /// The error that one update leaves of `error`, a turn about z.
  static double turn_left_after_update(double error, const Settings& settings) {
    Fixture fixture(small_rig(), wandering);
    Measurement& camera = add_camera(fixture, "affine_brightness", settings);
    add_plugin(fixture, GetParam(), "fusion", {.inputs = {{"measurements", {"camera"}}}});
    look_around(fixture, camera, 3);
    fixture.next_frame();
    pin_references(fixture);
    fixture.place(error * Vec6::Unit(2));
    feed(fixture, {.exposure = 1.2});
    fixture.run_frame();
    return pose_error(fixture).head<3>().norm();
  }
};
INSTANTIATE_TEST_SUITE_P(Photometric, Policy, testing::Values("saif", "sequential_esikf", "information_sum"));

TEST_P(Policy, ThePapersModelRemovesAnErrorOfAPixelWithoutOvershoot) {
  EXPECT_LT(turn_left_after_update(0.005, {}), 0.0015);
}

TEST_P(Policy, ThePyramidRemovesAnErrorOfSevenPixels) {
  EXPECT_LT(turn_left_after_update(0.03, fast_livo2_model(3)), 0.001);
}

TEST(Photometric, TheWarpExplainsARoll) {
  const auto rms_after_roll = [](bool warp) {
    Fixture fixture(small_rig(), [](double seconds) { return Pose{from_angles(4 * seconds, 0, 0), Vec3::Zero()}; });
    return reported(look_around(fixture, add_camera(fixture, "", {{{"warp", warp}}}), 2), "camera.rms");
  };
  EXPECT_LT(rms_after_roll(true), 0.6);
  EXPECT_GT(rms_after_roll(false), 2);
}

TEST(Photometric, TheAffineModelExplainsAChangeOfExposure) {
  const auto after_change = [](const std::string& brightness) {
    Fixture fixture(small_rig(), wandering);
    Measurement& camera = add_camera(fixture, brightness);
    look_around(fixture, camera, 2);
    return look_around(fixture, camera, 1, {.exposure = 1.3});
  };
  const FrameResult affine = after_change("affine_brightness");
  EXPECT_NEAR(reported(affine, "brightness.gain"), std::pow(1.3, 1 / 2.2), 0.01);
  EXPECT_LT(reported(affine, "camera.rms"), 1.5);
  EXPECT_EQ(reported(affine, "camera.quality"), 1);

  const FrameResult plain = after_change("");
  EXPECT_GT(reported(plain, "camera.rms"), 15);
  EXPECT_LE(reported(plain, "camera.quality"), std::exp((12 - reported(plain, "camera.rms")) / 8) + 1e-12);
}

TEST(Photometric, AssociatingAgainSamplesAnewOnlyAfterAVisibleMove) {
  Fixture fixture(small_rig(), wandering);
  Measurement& camera = add_camera(fixture);
  look_around(fixture, camera, 1);
  const MatX frozen = next_forms(fixture, camera).at(0).information;
  for (const double pixels : {0.1, 0.3}) {
    fixture.place(pixels / 240 * Vec6::Unit(0));
    camera.associate(fixture.estimate());
    std::vector<Form> forms;
    camera.linearize(fixture.estimate(), forms);
    EXPECT_EQ(forms.at(0).information == frozen, pixels < 0.2);
  }
}

TEST(Photometric, TheWindowIsBoundedAndARestartEmptiesIt) {
  Fixture fixture(small_rig(), wandering);
  Measurement& camera = add_camera(fixture, "", {{{"window", 2}}});
  look_around(fixture, camera, 4);
  EXPECT_EQ(next_forms(fixture, camera).size(), 2);
  camera.restart();
  EXPECT_EQ(next_forms(fixture, camera).size(), 0);
}

TEST(Photometric, AtRestDuplicatesGiveWayAndReuseCostsWeight) {
  const Motion resting = [](double /*seconds*/) { return Pose{}; };
  Fixture fixture(small_rig(), resting);
  Measurement& camera = add_camera(fixture, "", {{{"min_parallax", 0.0}}});
  look_around(fixture, camera, 1);
  const double first_use = next_forms(fixture, camera).at(0).information.trace();
  fixture.commit();
  look_around(fixture, camera, 2);
  const std::vector<Form> forms = next_forms(fixture, camera);
  ASSERT_EQ(forms.size(), 2);
  EXPECT_NEAR(forms[0].information.trace() / first_use, 0.25, 1e-3);
}

TEST(Photometric, TheParallaxGateClosesOnlyOnceThePriorKnowsThatTheRigRests) {
  Fixture fixture(small_rig(), [](double /*seconds*/) { return Pose{}; });
  Measurement& camera = add_camera(fixture);
  EXPECT_GT(reported(look_around(fixture, camera, 2), "camera.matches"), 50);
  Belief certain = fixture.estimate().belief();
  certain.reset(certain.mean().navigation(), NavigationMatrix::Zero());
  fixture.set_belief(certain);
  pin_references(fixture);
  EXPECT_EQ(reported(look_around(fixture, camera, 1), "camera.matches"), 0);
}

TEST(Photometric, AnAnchorPlacedByADoubtfulPoseCountsForLess) {
  const auto information = [](bool pose_noise) {
    Fixture fixture(small_rig(), wandering);
    Measurement& camera = add_camera(fixture, "", {{{"pose_noise", pose_noise}}});
    fixture.next_frame();
    fixture.place();
    Memory(fixture.estimate()).add_noise(kPosition, 0.05 * 0.05 * Mat3::Identity());
    feed(fixture);
    fixture.prepare();
    fixture.commit();
    return next_forms(fixture, camera).at(0).information.trace();
  };
  EXPECT_LT(information(true), 0.2 * information(false));
}

TEST(Photometric, TheAnchorsNoiseRisesOnlyWhileResidualsAreUnexplained) {
  Fixture fixture(small_rig(), wandering);
  Measurement& camera = add_camera(fixture, "", {{{"max_bearing_noise", 0.01}, {"warp", true}, {"pose_noise", false}}});
  const auto noise_after = [&](int frames, double shake) {
    FrameResult result;
    for (int frame = 0; frame < frames; ++frame) {
      fixture.next_frame();
      fixture.place(shake * (frame % 3 - 1) * Vec6::Unit(2));
      Belief& belief = Memory(fixture.estimate()).belief();
      belief.reset(belief.mean().navigation(), NavigationMatrix::Zero());
      pin_references(fixture);
      feed(fixture);
      fixture.prepare();
      camera.associate(fixture.estimate());
      result = fixture.commit();
    }
    return reported(result, "camera.bearing_noise");
  };
  EXPECT_EQ(noise_after(3, 0), 0.0003);
  EXPECT_GT(noise_after(12, 0.01), 0.0006);
  EXPECT_EQ(noise_after(20, 0), 0.0003);
}

TEST(Photometric, NoiseInTheDarkAndMissingImagesGiveNothing) {
  Fixture fixture(small_rig(), wandering);
  add_camera(fixture, "affine_brightness");
  Random random;
  for (int frame = 0; frame < 5; ++frame) {
    fixture.next_frame();
    Image dark{fixture.frame().end, 320, 240, {}, {}};
    for (int i = 0; i < 320 * 240; ++i) dark.grey.push_back(static_cast<std::uint8_t>(random.uniform(10, 25)));
    fixture.feed("lidar", scan_of_room(fixture, dark.stamp));
    if (frame != 3) fixture.feed("camera", dark);
    const FrameResult result = fixture.run_frame();
    EXPECT_EQ(reported(result, "camera.anchors") > 50, frame != 3);
    EXPECT_EQ(reported(result, "camera.quality"), 0);
  }
}

TEST(Photometric, RefusesRejectionLimitsInTheWrongOrder) {
  Fixture fixture;
  EXPECT_THROW(add_camera(fixture, "", {{{"max_rejection", 0.1}}}), InputError);
}

}  // namespace
}  // namespace plait::vision_test
