# Plugins for testing the host, in build/tests/doubles. To save compiling, the good ones are copies of one library.
add_library(doubles_library MODULE doubles.cpp)
target_link_libraries(doubles_library PRIVATE plait::plait ${CMAKE_DL_LIBS})
target_compile_options(doubles_library PRIVATE -O1)
target_link_options(doubles_library PRIVATE -s)  # A stripped plugin must work.
set_target_properties(doubles_library PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
                      CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
add_custom_command(TARGET doubles_library POST_BUILD COMMAND ${CMAKE_COMMAND} -E make_directory good bad)
foreach(name good/room good/store good/probe good/camera_probe good/any_probe good/saboteur good/diary
             bad/old_interface bad/other_eigen bad/other_library bad/misnamed bad/unborn bad/greedy)
  add_custom_command(TARGET doubles_library POST_BUILD
                     COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:doubles_library> ${name}.so)
endforeach()
add_custom_target(doubles)
add_dependencies(doubles doubles_library)

function(add_bad_plugin name source)
  add_library(bad_${name} MODULE ${source})
  target_compile_options(bad_${name} PRIVATE -O0 ${ARGN})
  set_target_properties(bad_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bad)
  add_dependencies(doubles bad_${name})
endfunction()

add_bad_plugin(missing_symbol missing_symbol.cpp)
add_bad_plugin(no_entry missing_symbol.cpp -Dplait_plugin=something_else -Dabsent_function=getpid)
add_bad_plugin(sanitized missing_symbol.cpp -fsanitize=address)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_bad_plugin(wide wide.cpp -mavx)
  target_link_libraries(bad_wide PRIVATE plait::plait)
endif()
