# The manual pages and the completions. Making them takes a brisk that runs on this machine.
set(BRISK_NATIVE "" CACHE FILEPATH "For a cross build without an emulator: a brisk of this version")
if(BRISK_NATIVE)
  set(runnable_brisk ${BRISK_NATIVE})
elseif(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  set(runnable_brisk ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:brisk>)
else()
  message(WARNING "There will be no manual pages or completions. "
                  "For those, set BRISK_NATIVE or CMAKE_CROSSCOMPILING_EMULATOR.")
  return()
endif()

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
set(manual ${PROJECT_BINARY_DIR}/manual)
file(GLOB templates CONFIGURE_DEPENDS packaging/brisk.*.in)
add_custom_command(OUTPUT ${manual}/brisk.bash ${manual}/brisk.zsh ${manual}/brisk.fish
  COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/scripts/make-manual ${manual} ${runnable_brisk}
  DEPENDS brisk scripts/make-manual ${templates} VERBATIM)
add_custom_target(manual_pages ALL DEPENDS ${manual}/brisk.bash)

set(share ${CMAKE_INSTALL_DATADIR})
install(DIRECTORY ${manual}/man1 TYPE MAN)
install(FILES ${manual}/brisk.bash DESTINATION ${share}/bash-completion/completions RENAME brisk)
install(FILES ${manual}/brisk.zsh DESTINATION ${share}/zsh/site-functions RENAME _brisk)
install(FILES ${manual}/brisk.fish DESTINATION ${share}/fish/vendor_completions.d)
