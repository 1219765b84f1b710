#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <numbers>

#include "plait/error.hpp"
#include "plait/output.hpp"
#include "plait/parallel.hpp"
#include "plait/plugin.hpp"
#include "plait/sink.hpp"
#include "plugins/sinks/mapping/errand.hpp"
#include "plugins/sinks/mapping/services.hpp"
#include "tracker.hpp"
#include "undistorter.hpp"

namespace plait::colmap {

/// Writes undistorted keyframes as they come, and the sparse model once the poses are final.
class Colmap final : public Sink {
 public:
  void declare(Declaration& declaration) override {
    photographer_.declare(declaration);
    declaration.parameter("max_view", max_view_, "The widest that an undistorted image may be.")
        .in("deg")
        .between(10, 150);
    declaration.parameter("feature_spacing", spacing_, "An image has about one feature in each square of this size.")
        .in("px")
        .between(2, 500);
    declaration.parameter("jpeg_quality", quality_, "The images' quality.").between(1, 100);
    declaration.input("refinement", refinement_, "An adjustment of the whole run, which gives the cameras' poses.",
                      Declaration::Count::kOptional);
  }

  void start(Setup& setup) override {
    if (photographer_.cameras().empty() || photographer_.lidars().empty()) {
      throw InputError(
          "a COLMAP model needs a camera and a LiDAR; add what is missing to the rig, or leave the model out");
    }
    if (setup.output_folder().empty()) throw InputError("a COLMAP model needs a folder, but the program names none");
    setup.request_colour();
    std::vector<Camera> pinholes;
    for (const Sensor* sensor : photographer_.cameras()) {
      undistorters_.emplace_back(sensor->camera.value(), max_view_ * std::numbers::pi / 180);
      pinholes.push_back(undistorters_.back().pinhole());
    }
    folder_ = setup.output_folder() / identity().node;
    std::filesystem::create_directories(folder_ / "images");
    model_ = std::make_unique<Model>(folder_, pinholes);
    model_->write(0, {}, pieces_);
    tracker_ = std::make_unique<Tracker>(spacing_, 3 * static_cast<int>(pinholes.size()));
  }

  void write(const Estimate& posterior, const FrameResult& result) override {
    pieces_.add(result);
    if (result.status == Status::kLost) return;
    errand_.post([this, glance = photographer_.glance(posterior)] {
      for (const mapping::Photo& photo : photographer_.add(glance)) add(photo);
    });
  }

  void restart() override {
    errand_.finish();
    photographer_.restart();
    model_->add_landmarks(tracker_->retire(true));
  }

  void close(const Correction& correction) override {
    errand_.finish_then([&] { save(correction); });
  }

 private:
  /// The pieces of a run share no frame, so each is a model.
  void save(const Correction& correction) {
    model_->add_landmarks(tracker_->retire(true));
    pieces_.tie(correction);
    for (std::size_t piece = 0; piece < std::min(pieces_.count(), mapping::kMostPieces); ++piece) {
      model_->write(piece, refinement_ == nullptr ? correction : refinement_->for_cameras(), pieces_);
    }
    model_.reset();
  }

  void add(const mapping::Photo& photo) {
    const Undistorter& undistorter = undistorters_[photo.camera];
    const std::string name = fmt::format("cam{}_{}.jpg", photo.camera + 1, photo.image->stamp);
    std::vector<Feature> features;
    parallel_chunks(2, 1, [&](std::size_t task, std::size_t /*end*/) {
      if (task == 0) undistorter.write_jpeg(*photo.image, folder_ / "images" / name, quality_);
      if (task == 1) features = tracker_->observe(photo, undistorter.pinhole(), model_->next_image());
    });
    model_->add_image(photo.camera, name, photo.odometry, features);
    model_->add_landmarks(tracker_->retire(false));
  }

  double max_view_ = 100;
  int spacing_ = 12;
  int quality_ = 95;
  mapping::Refinement* refinement_ = nullptr;

  mapping::Photographer photographer_{0.5, 10};
  std::filesystem::path folder_;
  std::vector<Undistorter> undistorters_;
  std::unique_ptr<Tracker> tracker_;
  std::unique_ptr<Model> model_;
  Pieces pieces_;
  mapping::Errand errand_;
};

}  // namespace plait::colmap

PLAIT_PLUGIN(plait::colmap::Colmap, "colmap",
             "Writes undistorted keyframes and a COLMAP model with tracks, for Gaussian splatting.")
