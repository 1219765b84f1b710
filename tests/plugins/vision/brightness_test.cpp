#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstdio>

#include "plait/error.hpp"
#include "plait/services/brightness.hpp"
#include "plait/testkit/random.hpp"
#include "plait/testkit/scratch.hpp"
#include "plugins/calibration/irradiance/response.hpp"
#include "plugins/calibration/irradiance/response_basis.hpp"
#include "studio.hpp"

namespace plait::vision_test {
namespace {

using namespace testkit;
using Pair = Brightness::Pair;
using Difference = Brightness::Difference;

Brightness& add_model(Fixture& fixture, const std::string& plugin, const Settings& settings = {}) {
  Declaration declaration;
  add_plugin(fixture, plugin, "brightness", settings).declare(declaration);
  return *static_cast<Brightness*>(declaration.offers().at(0).provider);
}

std::vector<Pair> pairs_with(float gain, float offset) {
  Random random;
  const auto taps = [&](double size) -> Brightness::Taps { return (size * random.vector(9)).cast<float>(); };
  const auto pixel = [&]() -> Eigen::Vector2f {
    return Vec2(random.uniform(0, 320), random.uniform(0, 240)).cast<float>();
  };
  std::vector<Pair> pairs;
  for (int i = 0; i < 11; ++i) {
    const Brightness::Taps reference = taps(4) + static_cast<float>(random.uniform(40, 150));
    pairs.push_back({reference, gain * reference + offset, taps(2), taps(2), pixel(), pixel(), 3});
  }
  return pairs;
}

TEST(AffineBrightness, FitsByTextureClampsAndDistrustsLargeGains) {
  Fixture fixture;
  Brightness& model = add_model(fixture, "affine_brightness", {{{"max_gain", 1.5}}});
  std::vector<Difference> differences(11);
  std::vector<Pair> pairs = pairs_with(1.2F, -9);
  pairs[0].current += 50;
  pairs[0].texture = 1e-6F;
  EXPECT_EQ(model.compare({}, pairs, differences), 1);
  EXPECT_NEAR(differences[0].residual.mean(), 50, 1e-2);
  EXPECT_LT(differences[1].residual.abs().maxCoeff(), 1e-2);

  EXPECT_NEAR(model.compare({}, pairs_with(1.6F, 0), differences), std::exp(0.3) / 1.5, 1e-9);
  pairs = {pairs[1]};
  EXPECT_EQ(model.compare({}, pairs, differences), 1);
  EXPECT_NEAR(differences[0].residual.mean(), 0, 1e-2);
}

TEST(Exposure, TheResidualVanishesAtTheGainThatMostPairsShow) {
  Fixture fixture;
  Brightness& model = add_model(fixture, "exposure");
  std::vector<Pair> pairs = pairs_with(1.5F, 0);
  pairs[0].current += 50;
  std::vector<Difference> differences(pairs.size());
  const auto residual = [&](const VecX& unknowns) -> VecX {
    model.compare(unknowns, pairs, differences);
    return differences[1].residual.cast<double>();
  };
  const VecX truth = VecX::Constant(1, -std::log(1.5));
  EXPECT_LT(residual(truth).norm(), 1e-3);
  EXPECT_GT(differences[0].misfit.minCoeff(), 30);
  const MatX jacobian = differences[1].jacobian.leftCols(1).cast<double>();
  EXPECT_EQ(check_jacobian(residual, truth, jacobian, {0.03, 0.01}), Problems{});
}

TEST(Irradiance, JacobiansMatchDifferences) {
  Fixture fixture;
  Brightness& model = add_model(fixture, "irradiance");
  const std::vector<Pair> pairs = pairs_with(1.2F, 5);
  const auto first = [&](const VecX& unknowns, const Vec2& shift) {
    std::vector<Pair> moved = pairs;
    moved[0].current += static_cast<float>(shift.x()) * moved[0].dx + static_cast<float>(shift.y()) * moved[0].dy;
    moved[0].current_pixel += shift.cast<float>();
    std::vector<Difference> differences(pairs.size());
    model.compare(unknowns, moved, differences);
    return differences[0];
  };
  VecX at(7);
  at << 0, -0.5, -0.2, 0.3, -0.5, 0.4, 0.2;
  const Difference unsettled = first(at, Vec2::Zero());
  at[0] = (unsettled.misfit[0] - unsettled.residual[0]) / unsettled.jacobian(0, 0);  // The exposure that fits.
  const Difference settled = first(at, Vec2::Zero());
  ASSERT_GT(settled.residual.abs().mean(), 1);  // Or the scale's derivative would not show.

  const auto by_unknowns = [&](const VecX& x) -> VecX { return first(x, Vec2::Zero()).residual.cast<double>(); };
  EXPECT_EQ(check_jacobian(by_unknowns, at, settled.jacobian.leftCols(7).cast<double>(), {0.03, 0.01}), Problems{});
  MatX slopes(9, 2);
  slopes << settled.dx.cast<double>().matrix(), settled.dy.cast<double>().matrix();
  const auto by_pixel = [&](const VecX& shift) -> VecX { return first(at, shift).residual.cast<double>(); };
  EXPECT_EQ(check_jacobian(by_pixel, Vec2::Zero(), slopes, {0.2, 0.003}), Problems{});

  fixture.next_frame();
  const VecX memo = Random().vector(7);
  const auto value = [&](const Estimate& estimate) { return model.unknowns(estimate, memo).value; };
  EXPECT_EQ(check_variable(fixture.estimate(), value, model.unknowns(fixture.estimate(), memo).variable), Problems{});
}

TEST(Irradiance, AnyCoefficientsKeepTheGaugeAndProjectToARisingResponse) {
  Random random;
  for (int trial = 0; trial < 100; ++trial) {
    const VecX g = irradiance::inverse_response(irradiance::monotonic(5 * random.vector(4)));
    EXPECT_EQ(g[0], 0);
    EXPECT_EQ(g[255], 1);
    EXPECT_NEAR(std::log2(g[170] / g[85]), 2.2, 1e-4);
    EXPECT_GT((g.tail(255) - g.head(255)).minCoeff(), 0);
  }
  const irradiance::Coefficients mild(0.2, -0.2, 0.1, 0.1);
  EXPECT_EQ(irradiance::monotonic(mild), mild);
}

TEST(Irradiance, TheBasisIsWhatItsGeneratorPrints) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> output(popen("'" PLAIT_RESPONSE_BASIS "'", "r"), pclose);
  std::array<char, 256> line{};
  std::size_t grey = 0;
  while (std::fgets(line.data(), line.size(), output.get()) != nullptr) {
    if (!std::string_view(line.data()).starts_with("    {")) continue;
    char* next = &line[4];
    for (const double stored : irradiance::kResponseBasis.at(grey++)) {
      EXPECT_NEAR(std::strtod(next + 1, &next), stored, 1e-6);
    }
  }
  EXPECT_EQ(grey, 256);
}

TEST(Irradiance, LearnsExposureAndVignettingUpToTheirExponentAndStartsTheNextRun) {
  const Scratch scratch;
  Fixture fixture(small_rig(), wandering);
  fixture.set_output_folder(scratch.path());
  Node& model = add_plugin(fixture, "irradiance", "brightness");
  add_camera(fixture, "", {{{"residual", std::string("per_pixel")}, {"warp", true}}, {{"brightness", {"brightness"}}}});
  Optics optics{.vignette = {-0.6, -0.2}, .gamma = 1.6};
  const double exponent = 2.2 / optics.gamma;
  for (int frame = 0; frame < 40; ++frame) {
    optics.exposure = std::exp(0.4 * std::sin(0.3 * frame));
    fixture.next_frame();
    feed(fixture, optics);
    const double exposure = reported(fixture.run_frame(), "brightness.exposure");
    EXPECT_NEAR(std::pow(exposure, 1 / exponent) / optics.exposure, 1, frame < 10 ? 0.05 : 0.02) << frame;
  }
  const State& last = fixture.estimate().state();
  const Vec2 vignette = last.block(fixture.block("brightness.vignette"));
  for (const double r2 : {0.25, 0.5, 1.0}) {
    const Vec2 powers(r2, r2 * r2);
    EXPECT_NEAR(std::exp(vignette.dot(powers) / exponent), std::exp(optics.vignette.dot(powers)), 0.015);
  }

  model.finish(last);
  Fixture next;
  add_plugin(next, "irradiance", "brightness", {{{"calibration", (scratch / "brightness.calibration.yaml").string()}}});
  next.next_frame();
  for (const char* name : {"brightness.vignette", "brightness.response"}) {
    EXPECT_TRUE(next.estimate().state().block(next.block(name)).isApprox(last.block(fixture.block(name)))) << name;
  }
}

TEST(Irradiance, ABadCalibrationIsRefusedWithItsPlaceAndCause) {
  const Scratch scratch;
  const auto refuses = [&](const char* text, const char* cause) {
    const std::filesystem::path file = scratch.write("lens.yaml", text);
    const auto start = [&] {
      Fixture fixture;
      add_plugin(fixture, "irradiance", "brightness", {{{"calibration", file.string()}}});
    };
    EXPECT_THAT(start, testing::ThrowsMessage<InputError>(
                           testing::AllOf(testing::HasSubstr("lens.yaml"), testing::HasSubstr(cause))));
  };
  refuses("format: 2\n", "format 1");
  refuses("vignete: [0, 0]\n", "`vignette`");
  refuses("vignette: [0]\nresponse: [0, 0, 0, 0]\n", "vignette");
  refuses("vignette: [0, 1e30]\nresponse: [0, 0, 0, 0]\n", "between");
}

}  // namespace
}  // namespace plait::vision_test
