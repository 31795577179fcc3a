# libbrisk: src/api, and whatever of brisk_core that needs. The program does not use it.
add_library(libbrisk SHARED ${api_sources})
target_include_directories(libbrisk PUBLIC include)
target_compile_options(libbrisk PRIVATE ${source_warnings})
target_link_libraries(libbrisk PRIVATE brisk_core)

# The version script also hides what comes from static archives, such as the demanglers.
set(version_script ${PROJECT_SOURCE_DIR}/src/api/libbrisk.map)
target_link_options(libbrisk PRIVATE LINKER:--version-script=${version_script} LINKER:--gc-sections)
if(NOT BRISK_SANITIZE) # clang leaves a sanitizer's runtime to the program
  target_link_options(libbrisk PRIVATE LINKER:--no-undefined)
endif()
# The soname stays, since nothing is ever taken away.
set_target_properties(libbrisk PROPERTIES OUTPUT_NAME brisk VERSION ${PROJECT_VERSION} SOVERSION 0
  LINK_DEPENDS ${version_script})

# Paths start from the file's own place, so that `cmake --install --prefix` can choose any.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
  OUTPUT_VARIABLE includes_from_libraries)
configure_file(cmake/brisk.pc.in brisk.pc @ONLY)

install(TARGETS libbrisk)
install(DIRECTORY include/brisk TYPE INCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/brisk.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# For editors and linters. The tests build these as a user would, against the installed library.
file(GLOB library_examples CONFIGURE_DEPENDS examples/library/*.c)
add_library(library_examples OBJECT EXCLUDE_FROM_ALL ${library_examples})
target_link_libraries(library_examples PRIVATE libbrisk)
