#include "plait/support/vision/pyramid.hpp"

#include <utility>

#include "plait/support/vision/halve.hpp"

namespace plait::vision {
namespace {

void halve(const GreyView& from, std::vector<std::uint8_t>& to) {
  const int width = from.width / 2;
  to.resize(static_cast<std::size_t>(width) * static_cast<std::size_t>(from.height / 2));
  std::uint8_t* out = to.data();
  for (int y = 0; y + 1 < from.height; y += 2, out += width) halve_row<1>(from.at(0, y), from.at(0, y + 1), width, out);
}

}  // namespace

void Pyramid::reset(std::shared_ptr<const Image> image) {
  image_ = std::move(image);
  built_ = 0;
}

GreyView Pyramid::level(int level) {
  GreyView view = GreyView::of(*image_);
  for (int below = 0; below < level; ++below) {
    std::vector<std::uint8_t>& half = halvings_.at(static_cast<std::size_t>(below));
    if (below == built_) {
      halve(view, half);
      ++built_;
    }
    view = {half.data(), view.width / 2, view.height / 2};
  }
  return view;
}

}  // namespace plait::vision
