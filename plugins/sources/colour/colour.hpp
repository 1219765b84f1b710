#pragma once

#include <cstdint>

#include "plugins/sources/decoding/pixels.hpp"

/// The module's entry point. It fills `rgb`, three bytes a pixel, from 8-bit Bayer or YUV pixels of a checked size.
extern "C" __attribute__((visibility("default"))) void plait_fill_rgb(const plait::sources::Pixels& pixels,
                                                                      std::uint8_t* rgb);
