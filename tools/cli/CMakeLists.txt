find_package(Boost 1.74 REQUIRED COMPONENTS program_options)

plait_folder_sources(sources)
add_executable(plait_cli ${sources})
set_target_properties(plait_cli PROPERTIES OUTPUT_NAME plait)
target_include_directories(plait_cli PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(plait_cli PRIVATE plait::plait fmt::fmt Boost::program_options ${CMAKE_DL_LIBS})
