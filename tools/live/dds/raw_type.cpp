#include "tools/live/dds/raw_type.hpp"

#include <dds/ddsi/q_radmin.h>

#include <algorithm>
#include <cstring>
#include <span>

namespace plait::dds {
namespace {

struct RawSample : ddsi_serdata {
  RawSample(const ddsi_sertype* its_type, ddsi_serdata_kind its_kind, std::size_t its_size)
      : ddsi_serdata{}, size(its_size), bytes(new char[its_size + kPadding]) {
    ddsi_serdata_init(this, its_type, its_kind);
    std::memset(bytes.get() + size, 0, kPadding);
  }

  static constexpr std::size_t kPadding = 3;  ///< Cyclone DDS reads on to a multiple of four bytes.
  std::size_t size;
  std::shared_ptr<char[]> bytes;  // NOLINT(modernize-avoid-c-arrays): a vector would clear it.
};

const RawSample& raw(const ddsi_serdata* sample) { return *static_cast<const RawSample*>(sample); }

/// The fragments are in order and leave no gap, but may overlap.
ddsi_serdata* from_fragments(const ddsi_sertype* type, ddsi_serdata_kind kind, const nn_rdata* fragment, size_t size) {
  auto* sample = new RawSample(type, kind, size);
  for (; fragment != nullptr; fragment = fragment->nextfrag) {
    const std::size_t end = std::min<std::size_t>(fragment->maxp1, size);
    if (fragment->min >= end) continue;
    const unsigned char* payload = NN_RMSG_PAYLOADOFF(fragment->rmsg, NN_RDATA_PAYLOAD_OFF(fragment));
    std::memcpy(sample->bytes.get() + fragment->min, payload, end - fragment->min);
  }
  return sample;
}

ddsi_serdata* from_pieces(const ddsi_sertype* type, ddsi_serdata_kind kind, ddsrt_msg_iovlen_t count,
                          const ddsrt_iovec_t* pieces, size_t size) {
  auto* sample = new RawSample(type, kind, size);
  std::size_t filled = 0;
  for (const ddsrt_iovec_t& piece : std::span(pieces, count)) {
    const std::size_t length = std::min(piece.iov_len, size - filled);
    std::memcpy(sample->bytes.get() + filled, piece.iov_base, length);
    filled += length;
  }
  return sample;
}

/// ROS's types have no key, so every key is this empty one.
ddsi_serdata* new_key(const ddsi_sertype* type) { return new RawSample(type, SDK_KEY, 0); }

ddsi_serdata_ops sample_operations() {
  ddsi_serdata_ops ops{};
  ops.from_ser = from_fragments;
  ops.from_ser_iov = from_pieces;
  ops.free = [](ddsi_serdata* sample) { delete static_cast<RawSample*>(sample); };
  ops.get_size = [](const ddsi_serdata* sample) { return static_cast<std::uint32_t>(raw(sample).size); };
  ops.to_ser = [](const ddsi_serdata* sample, size_t offset, size_t size, void* buffer) {
    std::memcpy(buffer, raw(sample).bytes.get() + offset, size);
  };
  ops.to_ser_ref = [](const ddsi_serdata* sample, size_t offset, size_t size, ddsrt_iovec_t* piece) {
    *piece = {raw(sample).bytes.get() + offset, size};
    return ddsi_serdata_ref(sample);
  };
  ops.to_ser_unref = [](ddsi_serdata* sample, auto... /*piece*/) { ddsi_serdata_unref(sample); };

  ops.eqkey = [](auto... /*samples*/) { return true; };
  ops.from_keyhash = [](const ddsi_sertype* type, auto... /*hash*/) { return new_key(type); };
  ops.get_keyhash = [](const ddsi_serdata* /*sample*/, ddsi_keyhash* hash, bool /*md5*/) { *hash = {}; };
  ops.to_untyped = [](const ddsi_serdata* sample) {
    ddsi_serdata* key = new_key(sample->type);
    key->type = nullptr;
    return key;
  };

  // A message never takes the form of a C structure.
  ops.from_sample = [](auto... /*structure*/) -> ddsi_serdata* { return nullptr; };
  ops.to_sample = [](auto... /*structure*/) { return false; };
  ops.untyped_to_sample = [](auto... /*structure*/) { return true; };
  ops.print = [](const ddsi_sertype* /*type*/, const ddsi_serdata* /*sample*/, char* text, size_t /*room*/) {
    *text = '\0';
    return size_t{0};
  };
  return ops;
}

ddsi_sertype_ops type_operations() {
  ddsi_sertype_ops ops{};
  ops.version = ddsi_sertype_v0;
  ops.free = [](ddsi_sertype* type) {
    ddsi_sertype_fini(type);
    delete type;
  };
  ops.equal = [](auto... /*types of one name*/) { return true; };
  ops.hash = [](auto... /*type*/) { return std::uint32_t{0}; };
  ops.zero_samples = [](auto... /*structures*/) {};
  ops.realloc_samples = [](auto... /*structures*/) {};
  ops.free_samples = [](auto... /*structures*/) {};
  return ops;
}

}  // namespace

ddsi_sertype* new_raw_type(const std::string& name) {
  static const ddsi_sertype_ops kOfType = type_operations();
  static const ddsi_serdata_ops kOfSample = sample_operations();
  auto* type = new ddsi_sertype{};
  ddsi_sertype_init_flags(type, name.c_str(), &kOfType, &kOfSample, DDSI_SERTYPE_FLAG_TOPICKIND_NO_KEY);
  type->allowed_data_representation = DDS_DATA_REPRESENTATION_FLAG_XCDR1;
  return type;
}

ddsi_serdata* new_raw_sample(const ddsi_sertype* type, std::string_view bytes) {
  auto* sample = new RawSample(type, SDK_DATA, bytes.size());
  std::memcpy(sample->bytes.get(), bytes.data(), bytes.size());
  return sample;
}

live::Serialised bytes_of(const ddsi_serdata* sample) {
  return {raw(sample).bytes, {raw(sample).bytes.get(), raw(sample).size}};
}

}  // namespace plait::dds
