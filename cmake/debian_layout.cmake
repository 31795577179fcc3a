# Run by cpack before it packs: moves the installed files to where Debian has them.
set(share ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share)

file(READ ${share}/doc/brisk/LICENSE licence)
file(READ ${share}/doc/brisk/CREDITS.md credits)
file(WRITE ${share}/doc/brisk/copyright "${licence}\n${credits}")

file(GLOB pages ${share}/man/man1/*.1)
if(pages)
  execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)
  file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
endif()
