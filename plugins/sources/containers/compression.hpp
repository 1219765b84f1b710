#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "plugins/sources/decoding/bytes.hpp"

namespace plait::sources {

enum class Compression { kNone, kLz4, kBz2, kZstd };

/// From a name as bags and MCAP files spell it. Throws Damage for an unknown one.
Compression compression_named(std::string_view name);

inline constexpr std::string_view kZstdMagic = "\x28\xB5\x2F\xFD";

/// Decompresses a stream piece by piece. Each call drops what it has read from the front of `in`, and what it has
/// filled from the front of `out`, and returns whether a frame has just ended. It throws Damage.
using Inflater = std::function<bool(Bytes& in, std::span<std::uint8_t>& out)>;
Inflater make_inflater(Compression compression);

/// Decompresses `in`, or as much as there is of a stream that was cut short. `expected` is a guess at the result's
/// size.
Bytes inflate(Compression compression, Bytes in, std::uint64_t expected, std::size_t limit, Buffer& buffer);

}  // namespace plait::sources
