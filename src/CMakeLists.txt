# A folder may include only the folders before it.
set(JIFFY_FOLDERS
  base graph optimize kernel schedule runtime backend/reference backend/native compile tensor ops
  transform nn optim io data plot)

add_library(jiffy STATIC)
add_library(jiffy::jiffy ALIAS jiffy)
target_include_directories(jiffy PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(jiffy PUBLIC cxx_std_20)
target_link_libraries(jiffy PRIVATE Threads::Threads)

foreach(folder IN LISTS JIFFY_FOLDERS)
  string(REPLACE "/" "_" target "jiffy_${folder}")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    continue()
  endif()
  add_library(${target} OBJECT ${sources})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  target_link_libraries(${target} PRIVATE fmt::fmt-header-only)
  target_sources(jiffy PRIVATE $<TARGET_OBJECTS:${target}>)
endforeach()

target_compile_definitions(jiffy_base PRIVATE JIFFY_VERSION="${PROJECT_VERSION}")
