plait_add_test(vision)
set(plugins ${PROJECT_SOURCE_DIR}/plugins)
target_sources(test_vision PRIVATE ${plugins}/calibration/irradiance/response.cpp
               ${plugins}/measurements/visual_map/point.cpp ${plugins}/measurements/visual_map/point_map.cpp)
add_dependencies(test_vision photometric visual_map affine_brightness exposure irradiance saif sequential_esikf
                 information_sum plait_response_basis)
target_compile_definitions(test_vision PRIVATE PLAIT_RESPONSE_BASIS="$<TARGET_FILE:plait_response_basis>")
