# Turns Markdown pages into tests, one for each page. Its ```cpp blocks run in order, in one scope.
# Each must print exactly the ```text block that comes straight after it, or else nothing.
#
# Usage: cmake -DPAGES="a.md;b.md" -DOUTPUT=pages.hpp -P scripts/extract_manual.cmake

cmake_minimum_required(VERSION 3.22)

# Moves what comes before a fence out of `rest`, and counts its lines. The text is never split into
# a list, because CMake's lists lose semicolons and brackets.
function(take_until fence result)
  string(FIND "${rest}" "${fence}" end)
  if(end EQUAL -1)
    message(FATAL_ERROR "${page}:${line}: this block is never closed")
  endif()
  string(LENGTH "${fence}" length)
  math(EXPR next "${end} + ${length}")
  string(SUBSTRING "${rest}" 0 ${end} before)
  string(SUBSTRING "${rest}" ${next} -1 after)
  string(REGEX REPLACE "[^\n]" "" breaks "${before}${fence}")
  string(LENGTH "${breaks}" count)
  math(EXPR line "${line} + ${count}")
  set(${result} "${before}" PARENT_SCOPE)
  set(rest "${after}" PARENT_SCOPE)
  set(line ${line} PARENT_SCOPE)
endfunction()

set(tests "")
foreach(page IN LISTS PAGES)
  file(READ ${page} rest)
  if(NOT rest MATCHES "```cpp\n")
    continue()
  endif()
  get_filename_component(name ${page} NAME_WE)
  string(MAKE_C_IDENTIFIER ${name} name)
  string(APPEND tests "TEST_F(Manual, ${name}) {\n")
  set(line 1)
  while(rest MATCHES "```cpp\n")
    take_until("```cpp\n" prose)
    string(APPEND tests "#line ${line} \"${page}\"\n")
    take_until("```\n" code)
    set(printed "")
    if(rest MATCHES "^\n```text\n")
      take_until("```text\n" prose)
      take_until("```\n" printed)
    endif()
    string(APPEND tests "${code}EXPECT_EQ(take_printed(), R\"text(${printed})text\");\n")
  endwhile()
  string(APPEND tests "}\n")
endforeach()
# Left alone if it is unchanged, so that nothing is compiled again.
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT "@tests@" @ONLY)
