plait_add_plugin(irradiance LIBRARIES fmt::fmt)

# Prints response_basis.hpp. It is built for the test that keeps that file current, and is not installed.
add_executable(plait_response_basis EXCLUDE_FROM_ALL generator/response_basis.cpp)
target_link_libraries(plait_response_basis PRIVATE plait::plait fmt::fmt)
