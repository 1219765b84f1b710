find_package(TBB REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(PNG REQUIRED)
find_package(Boost 1.74 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_library(plait SHARED ${sources})
add_library(plait::plait ALIAS plait)
target_compile_features(plait PUBLIC cxx_std_20)
target_compile_options(plait PRIVATE -fno-semantic-interposition)
target_include_directories(plait PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE src)
target_link_libraries(plait PUBLIC Eigen3::Eigen
                      PRIVATE fmt::fmt TBB::tbb PkgConfig::hwy yaml-cpp PNG::PNG Boost::headers ${CMAKE_DL_LIBS})
set_source_files_properties(src/config/installation.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            COMPILE_DEFINITIONS "BOOST_DLL_USE_STD_FS;PLAIT_VERSION=\"${PROJECT_VERSION}\"")
file(GLOB kernels CONFIGURE_DEPENDS src/kernels/*.cpp)
set_source_files_properties(${kernels} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The build tree has the layout of an install, so the library finds its configs from its own place in both.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/plait)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/configs ${PROJECT_BINARY_DIR}/share/plait/configs SYMBOLIC)

plait_add_folders(*)
