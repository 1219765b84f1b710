#include <gmock/gmock.h>

#include <algorithm>

#include "plait/error.hpp"
#include "plait/testkit/scratch.hpp"
#include "plugins/backends/atlas_format/file.hpp"

namespace plait::atlas {
namespace {

using testing::HasSubstr;

const Pose kPose{exp_so3({0.1, -0.2, 2}), {5e5, 5.2e6, -30}};

void write_small_atlas(const std::filesystem::path& path) {
  Tile tile;
  tile.surfels = {{{15.9F, 0.1F, 7}, {0, 0.6F, -0.8F}, 0.012F}, {{1, 2, 3}, {1, 0, 0}, 0.3F}};
  for (const std::size_t place : {0, 700, 701, 32767}) tile.crossed[place] = true;
  Writer writer(path);
  writer.add({{{-5, kPose}, {1'700'000'000'000'000'001, {}}}, {{7, kPose, PackedCloud({{1, -2, 3}, {200, 0, 0}})}}});
  writer.add_block("NEWS", {}, "of a later release");
  writer.add({-3, 0, 2}, tile);
  writer.close();
}

std::string refusal_of(const std::filesystem::path& path) {
  try {
    Reader{path};
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

TEST(AtlasFile, ReadsBackWhatWasWrittenAndSkipsUnknownBlocks) {
  const testkit::Scratch scratch;
  write_small_atlas(scratch / "atlas");
  Reader reader(scratch / "atlas");
  ASSERT_EQ(reader.tiles(), (std::vector<Key>{{-3, 0, 2}}));
  const Tile tile = reader.tile({-3, 0, 2});
  ASSERT_EQ(tile.surfels.size(), 2U);
  EXPECT_LT((tile.surfels[1].centre - Eigen::Vector3f(15.9F, 0.1F, 7)).norm(), 0.004);
  EXPECT_LT((tile.surfels[1].normal - Eigen::Vector3f(0, 0.6F, -0.8F)).norm(), 0.006);
  EXPECT_FLOAT_EQ(tile.surfels[1].thickness, 0.012F);
  EXPECT_FLOAT_EQ(tile.surfels[0].thickness, 0.255F);
  EXPECT_EQ(tile.crossed.count(), 4U);
  EXPECT_TRUE(tile.crossed[0] && tile.crossed[701] && tile.crossed[32767]);

  const Visit visit = reader.visits().at(0);
  EXPECT_EQ(visit.trajectory.at(1).stamp, 1'700'000'000'000'000'001);
  EXPECT_LT(boxminus(visit.views.at(0).T_map_view, kPose).norm(), 1e-12);
  ASSERT_EQ(visit.views[0].points.size(), 1U) << "the other is out of reach";
  EXPECT_LT((visit.views[0].points.unpack()[0] - Eigen::Vector3f(1, -2, 3)).norm(), 0.004);
}

TEST(AtlasFile, RefusesEveryChangedByteAndEveryCut) {
  const testkit::Scratch scratch;
  write_small_atlas(scratch / "atlas");
  const std::string whole = testkit::read_file(scratch / "atlas");
  for (std::size_t i = 0; i < whole.size(); ++i) {
    std::string changed = whole;
    changed[i] ^= 4;
    const char* cause = i < 12 ? "" : "is damaged";
    EXPECT_THAT(refusal_of(scratch.write("other", changed)), AllOf(HasSubstr("other"), HasSubstr(cause))) << i;
    EXPECT_THAT(refusal_of(scratch.write("other", whole.substr(0, i))), HasSubstr("its end is missing")) << i;
  }
}

TEST(AtlasFile, NamesANewerVersionAnotherFileAFolderAndNone) {
  const testkit::Scratch scratch;
  EXPECT_THAT(refusal_of(scratch.write("a", std::string("\211ATLAS\r\n\2\0\0\0", 12))), HasSubstr("format version 2"));
  EXPECT_THAT(refusal_of(scratch.write("b", "time,status\n")), HasSubstr("is not an atlas"));
  EXPECT_THAT(refusal_of(scratch.path()), HasSubstr("is a folder"));
  EXPECT_THAT(refusal_of(scratch / "c"), HasSubstr("No such file"));
}

TEST(AtlasFile, AnUnfinishedWriterLeavesTheEarlierAtlasAndNothingElse) {
  const testkit::Scratch scratch;
  write_small_atlas(scratch / "atlas");
  const std::string before = testkit::read_file(scratch / "atlas");
  Writer(scratch / "atlas").add({0, 0, 0}, Tile{});
  EXPECT_EQ(testkit::read_file(scratch / "atlas"), before);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.path()), {}), 1);
}

/// The file is 12 s of the scene `room`, whose floor lies 1.4 m below the start. Never write it again.
TEST(AtlasFile, Version1KeepsItsMeaning) {
  Reader reader("tests/plugins/atlas/version1.atlas");
  const Visit visit = reader.visits().at(0);
  EXPECT_EQ(visit.trajectory.size(), 120U);
  EXPECT_EQ(visit.views.size(), 10U);
  std::vector<double> heights;
  for (const View& view : visit.views) {
    for (const Eigen::Vector3f& point : view.points.unpack())
      heights.push_back((view.T_map_view * point.cast<double>()).z());
  }
  EXPECT_NEAR(std::ranges::min(heights), -1.4, 0.1);
  EXPECT_NEAR(std::ranges::max(heights), 1.9, 0.1);
  EXPECT_TRUE(reader.tile({0, 0, 0}).crossed[Tile::place_of({1, 0, 0})]);
}

}  // namespace
}  // namespace plait::atlas
