#pragma once

#include <dds/ddsi/ddsi_serdata.h>

#include <string>
#include <string_view>

#include "plait/live.hpp"

/// Has Cyclone DDS carry a type's messages as the bytes that they are, so that Plait's own code reads and writes them.
namespace plait::dds {

/// For dds_create_topic_sertype(), which takes it over if it succeeds.
ddsi_sertype* new_raw_type(const std::string& name);
/// For dds_writecdr(), which takes it over.
ddsi_serdata* new_raw_sample(const ddsi_sertype* type, std::string_view bytes);
/// The bytes of a sample that dds_takecdr() gave. They outlive the sample.
live::Serialised bytes_of(const ddsi_serdata* sample);

}  // namespace plait::dds
