#include "plugins/sources/containers/compression.hpp"

#include <bzlib.h>
#include <fmt/core.h>
#include <lz4frame.h>
#include <zstd.h>

#include <algorithm>
#include <memory>
#include <new>

namespace plait::sources {
namespace {

using Room = std::span<std::uint8_t>;

Inflater lz4_inflater() {
  LZ4F_dctx* created = nullptr;
  if (LZ4F_isError(LZ4F_createDecompressionContext(&created, LZ4F_VERSION)) != 0) throw std::bad_alloc();
  return [context = std::shared_ptr<LZ4F_dctx>(created, LZ4F_freeDecompressionContext)](Bytes& in, Room& out) {
    std::size_t read = in.size();
    std::size_t written = out.size();
    const std::size_t result = LZ4F_decompress(context.get(), out.data(), &written, in.data(), &read, nullptr);
    if (LZ4F_isError(result) != 0) throw Damage(fmt::format("its lz4 data is damaged ({})", LZ4F_getErrorName(result)));
    in = in.subspan(read);
    out = out.subspan(written);
    return result == 0;
  };
}

/// Making a context asks for the processor's features. In a virtual machine that takes longer than decompressing an
/// IMU's message, so each thread keeps one.
std::shared_ptr<ZSTD_DCtx> zstd_context() {
  thread_local std::shared_ptr<ZSTD_DCtx> kept;
  if (kept.use_count() != 1) kept.reset(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!kept) throw std::bad_alloc();
  ZSTD_DCtx_reset(kept.get(), ZSTD_reset_session_only);
  return kept;
}

Inflater zstd_inflater() {
  return [context = zstd_context()](Bytes& in, Room& out) {
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const std::size_t result = ZSTD_decompressStream(context.get(), &to, &from);
    if (ZSTD_isError(result) != 0)
      throw Damage(fmt::format("its zstd data is damaged ({})", ZSTD_getErrorName(result)));
    in = in.subspan(from.pos);
    out = out.subspan(to.pos);
    return result == 0;
  };
}

Inflater bz2_inflater() {
  const std::shared_ptr<bz_stream> stream(new bz_stream{}, [](bz_stream* ended) {
    BZ2_bzDecompressEnd(ended);
    delete ended;
  });
  if (BZ2_bzDecompressInit(stream.get(), 0, 0) != BZ_OK) throw std::bad_alloc();
  return [stream](Bytes& in, Room& out) {
    stream->next_in = const_cast<char*>(as_text(in).data());
    stream->avail_in = static_cast<unsigned>(in.size());
    stream->next_out = reinterpret_cast<char*>(out.data());
    stream->avail_out = static_cast<unsigned>(out.size());
    const int result = BZ2_bzDecompress(stream.get());
    if (result != BZ_OK && result != BZ_STREAM_END) throw Damage("its bz2 data is damaged");
    in = in.last(stream->avail_in);
    out = out.last(stream->avail_out);
    return result == BZ_STREAM_END;
  };
}

}  // namespace

Compression compression_named(std::string_view name) {
  if (name.empty() || name == "none") return Compression::kNone;
  if (name == "lz4") return Compression::kLz4;
  if (name == "bz2") return Compression::kBz2;
  if (name == "zstd") return Compression::kZstd;
  throw Damage(fmt::format("its compression `{}` is not one of lz4, bz2 and zstd", name.substr(0, 40)));
}

Inflater make_inflater(Compression compression) {
  if (compression == Compression::kLz4) return lz4_inflater();
  return compression == Compression::kBz2 ? bz2_inflater() : zstd_inflater();
}

Bytes inflate(Compression compression, Bytes in, std::uint64_t expected, std::size_t limit, Buffer& buffer) {
  check_limit(expected, limit, "a block, once decompressed,", "bytes");
  const Inflater step = make_inflater(compression);
  // A size that the file merely claims earns no more memory than its stored bytes make likely.
  std::size_t capacity = std::min<std::size_t>(expected, 32 * in.size()) + 4096;
  std::size_t filled = 0;
  for (;;) {
    Room out = buffer.room(capacity, filled).subspan(filled);
    const std::size_t unread = in.size();
    const bool ended = step(in, out);
    const bool stalled = in.size() == unread && capacity - out.size() == filled;
    filled = capacity - out.size();
    check_limit(filled, limit, "a block, once decompressed,", "bytes or more");
    if (stalled || (ended && (in.empty() || compression == Compression::kBz2))) return buffer.first(filled);
    if (out.empty()) capacity = std::min(2 * capacity, limit + 1);
  }
}

}  // namespace plait::sources
