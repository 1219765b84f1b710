#include <png.h>
#include <turbojpeg.h>

#include "plait/preparation.hpp"
#include "reading.hpp"

namespace plait::recordings_test {
namespace {

constexpr int kWidth = 48;
constexpr int kHeight = 24;

/// Ramps, which interpolation and block means reproduce.
double ramp(double x, double y, int channel) { return std::array{40 + 3 * x, 60 + 2 * y + x, 200 - 4 * y}.at(channel); }
double luma(double x, double y) { return 0.299 * ramp(x, y, 0) + 0.587 * ramp(x, y, 1) + 0.114 * ramp(x, y, 2); }

template <class Pixel>
std::string painted(const Pixel& pixel) {
  std::string bytes;
  for (int y = 0; y < kHeight; ++y) {
    for (int x = 0; x < kWidth; ++x) bytes += pixel(x, y);
  }
  return bytes;
}

std::string sample(double value) { return {static_cast<char>(std::lround(value))}; }
std::string channel_named(char letter, int x, int y) {
  return letter == 'a' ? "a" : sample(ramp(x, y, static_cast<int>(std::string_view("rgb").find(letter))));
}
std::string grey_pixels() {
  return painted([](int x, int y) { return sample(luma(x, y)); });
}
std::string wide_pixels(int bits) {
  return painted(
      [=](int x, int y) { return bytes_of(static_cast<std::uint16_t>(std::ldexp(luma(x, y) + 0.5, bits - 8))); });
}
std::string colour_pixels(std::string_view order) {
  return painted([=](int x, int y) {
    std::string pixel;
    for (const char letter : order) pixel += channel_named(letter, x, y);
    return pixel;
  });
}
std::string bayer_pixels(std::string_view pattern) {
  return painted([=](int x, int y) { return channel_named(pattern[y % 2 * 2 + x % 2], x, y); });
}

std::string png_of(const std::string& pixels, png_uint_32 format) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.width = kWidth;
  png.height = kHeight;
  png.format = format;
  std::string file(1 << 16, '\0');
  png_alloc_size_t size = file.size();
  png_image_write_to_memory(&png, file.data(), &size, 0, pixels.data(), 0, nullptr);
  return file.substr(0, size);
}

std::string jpeg_of(const std::string& rgb) {
  const std::shared_ptr<void> encoder(tjInitCompress(), tjDestroy);
  std::string file(1 << 16, '\0');
  auto* out = reinterpret_cast<unsigned char*>(file.data());
  unsigned long size = file.size();
  tjCompress2(encoder.get(), reinterpret_cast<const unsigned char*>(rgb.data()), kWidth, 0, kHeight, TJPF_RGB, &out,
              &size, TJSAMP_444, 100, TJFLAG_NOREALLOC);
  return file.substr(0, size);
}

Stored raw(std::string_view encoding, const std::string& pixels, std::size_t width = kWidth,
           std::size_t height = kHeight) {
  return {"/image", "sensor_msgs/Image", kStart, image_message(Ros::k2, kStart, width, height, encoding, pixels), ""};
}
Stored packed(std::string_view format, const std::string& file) {
  return {"/image", "sensor_msgs/CompressedImage", kStart,
          Fields(Ros::k2).header(kStart).text(format).blob(file).bytes(), ""};
}

Rig camera_rig(int shrink = 1, Hints hints = {}) {
  Sensor sensor = sensor_on("/image", kCamera, std::move(hints));
  sensor.recorded_camera.emplace(Camera::Calibration{Camera::Model::kRadtan, kWidth, kHeight, {40, 40, 24, 12}, {}});
  sensor.camera = sensor.recorded_camera->shrunk(shrink);
  sensor.shrink = shrink;
  return rig_of({sensor});
}

enum class Shows { kGrey, kColour, kMosaic };

void expect_ramps(const Image& image, int shrink, Shows shows) {
  ASSERT_THAT(image,
              testing::FieldsAre(kStart, kWidth / shrink, kHeight / shrink, testing::SizeIs(image.width * image.height),
                                 testing::SizeIs(shows == Shows::kGrey ? 0 : 3 * image.width * image.height)));
  for (int row = 1; row + 1 < image.height; ++row) {
    for (int column = 1; column + 1 < image.width; ++column) {
      const double x = (column + 0.5) * shrink - 0.5;
      const double y = (row + 0.5) * shrink - 0.5;
      const double grey =
          shows == Shows::kMosaic ? (ramp(x, y, 0) + 2 * ramp(x, y, 1) + ramp(x, y, 2)) / 4 : luma(x, y);
      const int index = row * image.width + column;
      ASSERT_NEAR(image.grey[index], grey, 1.6);
      for (int channel = 0; channel < 3 && shows != Shows::kGrey; ++channel) {
        ASSERT_NEAR(image.rgb[3 * index + channel], ramp(x, y, channel), 3);
      }
    }
  }
}

TEST(Images, EveryEncodingShowsTheSamePictureAtEverySize) {
  std::vector<std::pair<Stored, Shows>> cases{
      {raw("mono8", grey_pixels()), Shows::kGrey},
      {raw("mono16", wide_pixels(16)), Shows::kGrey},
      {raw("16UC1", wide_pixels(12)), Shows::kGrey},
      {raw("8UC3", colour_pixels("bgr")), Shows::kColour},
      {packed("jpg", jpeg_of(colour_pixels("rgb"))), Shows::kColour},
      {packed("png", png_of(grey_pixels(), PNG_FORMAT_GRAY)), Shows::kGrey},
      {packed("mono16; png compressed", png_of(wide_pixels(10), PNG_FORMAT_LINEAR_Y)), Shows::kGrey},
      {packed("bgr8; png compressed bgr8", png_of(colour_pixels("rgb"), PNG_FORMAT_RGB)), Shows::kColour},
      {packed("bayer_rggb8; png compressed mono8", png_of(grey_pixels(), PNG_FORMAT_GRAY)), Shows::kGrey},
      {packed("bayer_gbrg8; png compressed", png_of(bayer_pixels("gbrg"), PNG_FORMAT_GRAY)), Shows::kMosaic}};
  for (const std::string order : {"rgb", "bgr", "rgba", "bgra"})
    cases.emplace_back(raw(order + "8", colour_pixels(order)), Shows::kColour);
  for (const std::string order : {"rggb", "bggr", "gbrg", "grbg"})
    cases.emplace_back(raw("bayer_" + order + "8", bayer_pixels(order)), Shows::kMosaic);

  for (const auto& [message, shows] : cases) {
    for (const int shrink : {1, 2, 3, 6}) {
      SCOPED_TRACE(testing::PrintToString(message.data.substr(20, 40)) + " shrunk by " + std::to_string(shrink));
      const Image image = read(Ros::k2, {message}, camera_rig(shrink), {{}, 0, std::nullopt, true}).at<Image>(0);
      expect_ramps(image, shrink, shows);
      const Image without_colour = read(Ros::k2, {message}, camera_rig(shrink)).at<Image>(0);
      EXPECT_EQ(without_colour.grey, image.grey);
      EXPECT_THAT(without_colour.rgb, IsEmpty());
    }
  }
}

TEST(Images, PaddedRowsAndYuv) {
  const std::string padded = painted([](int x, int y) { return sample(luma(x, y)) + (x + 1 == kWidth ? "pad" : ""); });
  expect_ramps(read(Ros::k2, {raw("mono8", padded)}, camera_rig()).at<Image>(0), 1, Shows::kGrey);

  // Pure red rounds to Y 81, U 90, V 240 in BT.601, and those give R = 254.4.
  const std::string red = painted([](int x, int /*y*/) { return sample(x % 2 == 0 ? 90 : 240) + sample(81); });
  const Image image = read(Ros::k2, {raw("yuv422", red)}, camera_rig(), {{}, 0, std::nullopt, true}).at<Image>(0);
  EXPECT_THAT(image.grey, testing::Each(81));
  EXPECT_THAT(std::vector(image.rgb.end() - 3, image.rgb.end()), ElementsAre(254, 0, 0));
  const std::string luma_first = painted([](int x, int /*y*/) { return sample(81) + sample(x % 2 == 0 ? 90 : 240); });
  EXPECT_EQ(read(Ros::k2, {raw("yuv422_yuy2", luma_first)}, camera_rig(), {{}, 0, std::nullopt, true}).at<Image>(0).rgb,
            image.rgb);

  for (const auto& [encoding, pair] :
       {std::pair{"nv12", sample(90) + sample(240)}, {"nv21", sample(240) + sample(90)}}) {
    std::string planes(std::size_t{kWidth} * kHeight, 81);
    for (int i = 0; i < kWidth * kHeight / 4; ++i) planes += pair;
    Stored message = raw("", "");
    message.data = Fields(Ros::k2)
                       .header(kStart)
                       .count(kHeight)
                       .count(kWidth)
                       .text(encoding)
                       .put(false)
                       .count(kWidth)
                       .blob(planes)
                       .bytes();
    const Image planar = read(Ros::k2, {message}, camera_rig(), {{}, 0, std::nullopt, true}).at<Image>(0);
    EXPECT_EQ(planar.grey, image.grey);
    EXPECT_EQ(planar.rgb, image.rgb);
  }
}

TEST(Images, GreyConversionAndShrinkingArePreparationAndCopyingIsNot) {
  const auto is_prepared = [](const Stored& message, int shrink) {
    const double before = Preparation::seconds();
    read(Ros::k2, {message}, camera_rig(shrink));
    return Preparation::seconds() > before;
  };
  EXPECT_FALSE(is_prepared(raw("mono8", grey_pixels()), 1));
  EXPECT_TRUE(is_prepared(raw("mono8", grey_pixels()), 2));
  EXPECT_TRUE(is_prepared(raw("bgr8", colour_pixels("bgr")), 1));
}

TEST(Images, TheBitsInUseAreSaidOrGiven) {
  EXPECT_THAT(read(Ros::k2, {raw("mono16", wide_pixels(12))}, camera_rig()).notes,
              ElementsAre(HasSubstr("use 12 bits")));
  const Reading given = read(Ros::k2, {raw("mono16", wide_pixels(12))}, camera_rig(1, {{"bits", "13"}}));
  EXPECT_NEAR(given.at<Image>(0).grey[0], luma(0, 0) / 2, 1);
}

TEST(Images, WhatCannotBeUsedIsRefusedBeforeTheRun) {
  const auto refusal_of = [](const Stored& message) {
    return refusal([&] { read(Ros::k2, {message}, camera_rig(2)); });
  };
  EXPECT_THAT(refusal_of(raw("mono8", grey_pixels(), kHeight, kWidth)),
              HasSubstr("are 24x48, but its `resolution` in the rig is 48x24"));
  EXPECT_THAT(refusal_of(raw("32FC1", grey_pixels())), HasSubstr("encoding `32FC1`"));
  EXPECT_THAT(refusal_of(raw("nv12", grey_pixels())), HasSubstr("make no image"));
  EXPECT_THAT(refusal_of(raw("rgb8", grey_pixels())), HasSubstr("make no image"));
  EXPECT_THAT(refusal_of(raw("mono8", "", 1 << 16, 1 << 16)), HasSubstr("the limit is 67108864"));
  EXPECT_THAT(refusal_of(packed("h264", "data")), HasSubstr("neither JPEG nor PNG"));
  const std::string jpeg = jpeg_of(colour_pixels("rgb"));
  EXPECT_THAT(refusal_of(packed("jpeg", jpeg.substr(0, jpeg.size() - 200))), HasSubstr("JPEG data is damaged"));
  EXPECT_THAT(refusal_of(packed("png", png_of(grey_pixels(), PNG_FORMAT_GRAY).substr(0, 90))),
              HasSubstr("PNG data is damaged"));
}

/// A date folder with one drive of two frames.
class Kitti : public testing::Test {
 protected:
  static constexpr Stamp kNoon = 1'317'038'400 * kSecond;

  Kitti() {
    scratch.write("calib_imu_to_velo.txt", "calib_time: 25-May-2012\r\nR: 1 0 0 0 1 0 0 0 1\r\nT: -1 0 -0.5\r\n");
    scratch.write("calib_velo_to_cam.txt", "R: 0 -1 0 0 0 -1 1 0 0\nT: 0 0 -0.25\n");
    scratch.write(
        "calib_cam_to_cam.txt",
        "R_rect_00: 1 0 0 0 1 0 0 0 1\nS_rect_01: 4.8e+01 2.4e+01\nP_rect_01: 40 0 24 -20 0 40 12 0 0 0 1 0\n");
    const auto times = [](const char* a, const char* b) {
      return std::string("2011-09-26 12:00:00.") + a + "\n2011-09-26 12:00:00." + b + "\n";
    };
    scratch.write("drive/oxts/timestamps.txt", times("060000001", "16"));
    scratch.write("drive/image_01/timestamps.txt", times("05", "15"));
    scratch.write("drive/velodyne_points/timestamps_start.txt", times("0", "1"));
    scratch.write("drive/velodyne_points/timestamps_end.txt", times("1", "2"));
    for (const std::string frame : {"0000000000", "0000000001"}) {
      scratch.write("drive/oxts/data/" + frame + ".txt",
                    "0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 0 0 4 10 4 4 0\n");
      scratch.write("drive/image_01/data/" + frame + ".png", png_of(grey_pixels(), PNG_FORMAT_GRAY));
      const std::array<float, 16> ahead_right_none_left{9, 0, 0, 1, 0, -9, 0, 0, 0, 0, 0, 0, 0, 9, 0, 0};
      scratch.write("drive/velodyne_points/data/" + frame + ".bin", bytes_of(ahead_right_none_left));
    }
  }

  Scratch scratch;
};

TEST_F(Kitti, TheCalibrationIsTheRigAndTheAzimuthGivesTheTimes) {
  const auto source = open_source(scratch.path());
  const Rig rig = source->rig().value_or(Rig{});
  ASSERT_EQ(rig.sensors.size(), 3);
  EXPECT_TRUE(rig.find("lidar")->T_imu_sensor.p.isApprox(Vec3(1, 0, 0.5)));
  // The right camera is half a metre to the right of the left one, and looks ahead.
  EXPECT_TRUE((rig.find("camera")->T_imu_sensor * Vec3(0, 0, 10)).isApprox(Vec3(11.25, -0.5, 0.5)));

  const Reading reading = read(*source, rig);
  ASSERT_EQ(reading.messages.size(), 6);
  EXPECT_EQ(reading.at<Image>(0).stamp, kNoon + 50 * kMs);
  EXPECT_THAT(std::get<ImuSample>(reading.messages[1].data),
              testing::FieldsAre(kNoon + 60 * kMs + 1, Vec3(17, 18, 19), Vec3(11, 12, 13)));
  const auto& scan = reading.at<Scan>(2);
  ASSERT_EQ(scan.points.size(), 3);
  EXPECT_EQ(scan.points[0].position.y(), 9);
  EXPECT_NEAR(static_cast<double>(scan.stamp - kNoon), 25e6, 100);
  EXPECT_NEAR(static_cast<double>(scan.end() - kNoon), 75e6, 100);
}

TEST_F(Kitti, LostFramesAreSaidAndMissingFilesAreNamed) {
  scratch.write("drive/oxts/timestamps.txt", "\n2011-09-26 12:00:00.16\n\n");
  scratch.write("drive/velodyne_points/data/0000000001.bin", "odd");
  const auto source = open_source(scratch / "drive" / "");
  const Rig rig = source->rig().value_or(Rig{});
  const Reading reading = read(*source, rig);
  EXPECT_EQ(reading.messages.size(), 4);
  EXPECT_THAT(reading.notes, AllOf(Contains(HasSubstr("imu: 1 frame(s) lack")), Contains(HasSubstr("0000000001.bin"))));

  std::filesystem::remove(scratch / "calib_imu_to_velo.txt");
  EXPECT_THAT(refusal([&] { source->rig(); }), HasSubstr("calib_imu_to_velo.txt is missing"));
  scratch.write("drive/oxts/timestamps.txt", "noon\n");
  EXPECT_THAT(refusal([&] { open_source(scratch.path()); }), HasSubstr("timestamps.txt:1"));
  scratch.write("second/oxts/timestamps.txt", "");
  EXPECT_THAT(refusal([&] { open_source(scratch.path()); }), HasSubstr("holds 2 KITTI drives"));
}

}  // namespace
}  // namespace plait::recordings_test
