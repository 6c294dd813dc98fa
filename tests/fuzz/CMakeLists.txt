# Each NAME.cpp here is a libFuzzer target, with seeds in seeds/NAME and perhaps a NAME.dict. The
# `fuzz` preset links it with libFuzzer. Other builds replay its seeds as a test.
add_library(fuzz_harness OBJECT harness/input.cpp)
target_include_directories(fuzz_harness PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_compile_options(fuzz_harness PUBLIC -O0)
target_link_libraries(fuzz_harness PUBLIC jiffy fmt::fmt-header-only ZLIB::ZLIB)

if(JIFFY_FUZZ)
  # Coverage of the compiler would only draw the fuzzer away from the parsers.
  foreach(parsers IN ITEMS jiffy_io jiffy_onnx jiffy_data)
    target_compile_options(${parsers} PRIVATE -O1 -fsanitize=fuzzer-no-link)
  endforeach()
  target_link_options(fuzz_harness PUBLIC -fsanitize=fuzzer)
else()
  target_sources(fuzz_harness PRIVATE harness/replay.cpp)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz_${name} ${source})
  set_target_properties(fuzz_${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_harness)
  add_test(NAME fuzz_${name} COMMAND fuzz_${name} ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name})
endforeach()
