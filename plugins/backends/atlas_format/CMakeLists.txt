find_library(PLAIT_XXHASH xxhash REQUIRED)

plait_add_shared_code(plait_atlas_format LIBRARIES ${PLAIT_XXHASH})
