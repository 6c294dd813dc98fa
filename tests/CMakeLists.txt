# Each folder is one executable, compiled as one unit: the headers would otherwise dominate both the
# build and clang-tidy. So names in a folder's anonymous namespaces must not clash.
file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
if(NOT JIFFY_BUILD_CLI)
  list(REMOVE_ITEM folders cli)
endif()
if(NOT JIFFY_BUILD_EXAMPLES)
  list(REMOVE_ITEM folders examples)
endif()
foreach(folder IN LISTS folders)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*_test.cpp ${folder}/*_rows.cpp)
  if(NOT sources)
    continue()
  endif()
  add_executable(${folder}_test ${sources})
  set_target_properties(${folder}_test PROPERTIES
    UNITY_BUILD ON
    UNITY_BUILD_BATCH_SIZE 0
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_include_directories(${folder}_test PRIVATE
    ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(${folder}_test PRIVATE -O0)
  target_compile_definitions(${folder}_test PRIVATE
    JIFFY_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
  target_link_libraries(${folder}_test PRIVATE
    jiffy ${JIFFY_LINKED_FMT} nlohmann_json::nlohmann_json ZLIB::ZLIB jiffy::protozero
    rapidcheck GTest::gmock GTest::gtest_main)
  if(first_test)
    target_precompile_headers(${folder}_test REUSE_FROM ${first_test})
  else()
    set(first_test ${folder}_test)
    target_precompile_headers(${first_test} PRIVATE <gmock/gmock.h> <fmt/format.h> <jiffy/jiffy.hpp>)
  endif()
  add_test(NAME ${folder} COMMAND ${folder}_test)
  # The first replaces malloc, and the others only run programs.
  if(NOT folder MATCHES "^(allocation|cli|examples)$")
    list(APPEND library_folders ${folder})
  endif()
endforeach()

# The same tests, linked with a library that the `sanitize` preset has built. Compiling them again
# for the sanitizers would take twice as long as that library does.
if(JIFFY_SANITIZED_LIBRARY)
  # Its objects come first, so that its copy of each inline function is the one that is kept.
  set(whole_library -Wl,--whole-archive ${JIFFY_SANITIZED_LIBRARY} -Wl,--no-whole-archive)
  add_custom_target(sanitized_tests)
  # These take the longest, on code that their other instances and other tests also run.
  string(JOIN : repeats Laziness.AnUnread*/*avx2 Laziness.AnUnread*/reference JitLimits.Unrolling*
    Long*/reference Large*/reference SpecialValues.*/reference SpecialValues.*/*avx2 Scan.*Drift/reference)
  foreach(folder IN LISTS library_folders)
    set(name ${folder}_sanitized)
    add_executable(${name} EXCLUDE_FROM_ALL $<TARGET_OBJECTS:${folder}_test>)
    set_target_properties(${name} PROPERTIES
      LINKER_LANGUAGE CXX
      LINK_DEPENDS ${JIFFY_SANITIZED_LIBRARY}
      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_link_options(${name} PRIVATE -fsanitize=address,undefined ${whole_library})
    target_link_libraries(${name} PRIVATE
      $<TARGET_PROPERTY:jiffy,LINK_LIBRARIES> ${JIFFY_LINKED_FMT} rapidcheck GTest::gmock GTest::gtest_main)
    add_dependencies(sanitized_tests ${name})
    add_test(NAME ${name} COMMAND ${name} --gtest_filter=-${repeats} CONFIGURATIONS Sanitized)
  endforeach()
  # Its rows run the same code on other functions, so a fifth of them do here.
  math(EXPR shard "0$ENV{JIFFY_TEST_SEED} % 5")
  set_tests_properties(table_sanitized PROPERTIES
    ENVIRONMENT "GTEST_TOTAL_SHARDS=5;GTEST_SHARD_INDEX=${shard}")
endif()

# The longest start first.
foreach(test IN ITEMS backend table pitfalls scale tensor)
  set_tests_properties(${test} PROPERTIES COST 30)
  if(JIFFY_SANITIZED_LIBRARY)
    set_tests_properties(${test}_sanitized PROPERTIES COST 30)
  endif()
endforeach()

include(back_ends.cmake)

# The first Python on the path may not be the one with NumPy. Without any, the table's test fails
# and says what to install.
if(NOT JIFFY_TEST_PYTHON)
  string(REPLACE ":" ";" places "/usr/bin:$ENV{PATH}")
  foreach(place IN LISTS places)
    execute_process(COMMAND ${place}/python3 -c "import numpy"
      RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
    if(status EQUAL 0)
      set(JIFFY_TEST_PYTHON ${place}/python3 CACHE FILEPATH "A Python that has NumPy" FORCE)
      break()
    endif()
  endforeach()
endif()
if(JIFFY_TEST_PYTHON)
  foreach(test IN ITEMS table_test io_test plot_test)
    target_compile_definitions(${test} PRIVATE JIFFY_TEST_PYTHON="${JIFFY_TEST_PYTHON}")
  endforeach()
endif()

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set(extractor ${PROJECT_SOURCE_DIR}/scripts/extract_manual.cmake)
set(extracted ${CMAKE_CURRENT_BINARY_DIR}/manual/manual_pages.hpp)
# While configuring, because clang-tidy reads the result before anything is built.
execute_process(COMMAND ${CMAKE_COMMAND} "-DPAGES=${pages}" -DOUTPUT=${extracted} -P ${extractor}
  COMMAND_ERROR_IS_FATAL ANY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages} ${extractor})
# A system header, so that the examples need not follow the library's own rules of style.
target_include_directories(manual_test SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/manual)
# The manual loads it by its path in a checkout.
set(pendulum examples/pendulum.onnx)
configure_file(${PROJECT_SOURCE_DIR}/${pendulum} ${pendulum} COPYONLY)

if(TARGET cli_test)
  add_dependencies(cli_test jiffy_cli)
  target_compile_definitions(cli_test PRIVATE JIFFY_COMMAND="$<TARGET_FILE:jiffy_cli>")
endif()

if(TARGET examples_test)
  add_dependencies(examples_test examples)
  target_compile_definitions(examples_test PRIVATE JIFFY_EXAMPLES="${PROJECT_BINARY_DIR}/examples"
    JIFFY_PENDULUM="${PROJECT_SOURCE_DIR}/${pendulum}")
endif()

if(JIFFY_BUILD_PYTHON)
  add_executable(load_model python/load_model.cpp)
  set_target_properties(load_model PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(load_model PRIVATE -O0)
  target_link_libraries(load_model PRIVATE jiffy)
  add_test(NAME python
    COMMAND ${Python_EXECUTABLE} -m pytest --quiet ${CMAKE_CURRENT_SOURCE_DIR}/python)
  set_tests_properties(python PROPERTIES ENVIRONMENT
    "PYTHONPATH=${PROJECT_BINARY_DIR}/python;JIFFY_LOAD_MODEL=$<TARGET_FILE:load_model>")
endif()

if(JIFFY_INSTALL)
  add_test(NAME package
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/run ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR}
      -G ${CMAKE_GENERATOR}
      -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
      "-DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS}"
      -DEXPECT_COMMAND=${JIFFY_BUILD_CLI})
endif()
