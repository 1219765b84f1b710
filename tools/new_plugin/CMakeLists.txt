file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/templates ${PROJECT_BINARY_DIR}/share/plait/templates SYMBOLIC)
install(DIRECTORY templates DESTINATION share/plait)
