# Makes a C string of a page, in which each line "@include FILE" gives way to that file.
#
# Usage: cmake -DPAGE=page.html -DSYMBOL=name -DOUTPUT=page.c -P embed_page.cmake
cmake_minimum_required(VERSION 3.20)

cmake_path(GET PAGE PARENT_PATH folder)
file(READ ${PAGE} page)
file(STRINGS ${PAGE} includes REGEX "^@include ")
foreach(line ${includes})
  string(REPLACE "@include " "${folder}/" path ${line})
  file(READ ${path} part)
  string(REPLACE "${line}\n" "${part}" page "${page}")
endforeach()

string(HEX "${page}" bytes)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes ${bytes})
file(WRITE ${OUTPUT} "const char ${SYMBOL}[] = \"${bytes}\";\n")
