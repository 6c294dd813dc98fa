# Finds each dependency among the installed packages, or else downloads a pinned version. Either
# way it gets the same target name.

include(FetchContent)

# Downloads a GitHub repository to `<name>_SOURCE_DIR`. Its own build is left out, because that
# would add its options and install rules to ours.
function(jiffy_download name repository revision)
  message(STATUS "${name} is not installed: downloading ${repository} at ${revision}")
  FetchContent_Declare(${name}
    GIT_REPOSITORY https://github.com/${repository}.git
    GIT_TAG ${revision}
    SOURCE_SUBDIR no-such-folder)
  FetchContent_MakeAvailable(${name})
  FetchContent_GetProperties(${name} SOURCE_DIR folder)
  set(${name}_SOURCE_DIR ${folder} PARENT_SCOPE)
endfunction()

function(jiffy_add_headers target folder)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE ${folder})
endfunction()

# Adds a download's own build, for the targets that ours need and without its install rules.
function(jiffy_add_build name)
  set(CMAKE_UNITY_BUILD OFF)
  set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)
  add_subdirectory(${${name}_SOURCE_DIR} ${FETCHCONTENT_BASE_DIR}/${name}-build EXCLUDE_FROM_ALL)
endfunction()

find_package(Threads REQUIRED)

find_package(fmt 9 QUIET)
if(NOT TARGET fmt::fmt-header-only)
  jiffy_download(fmt fmtlib/fmt 9.1.0)
  jiffy_add_headers(fmt::fmt-header-only ${fmt_SOURCE_DIR}/include)
  target_compile_definitions(fmt::fmt-header-only INTERFACE FMT_HEADER_ONLY=1)
endif()

# Tests and examples are not installed, so they can link fmt rather than compile it again.
set(JIFFY_LINKED_FMT fmt::fmt-header-only)
if(TARGET fmt::fmt)
  set(JIFFY_LINKED_FMT fmt::fmt)
endif()

find_package(nlohmann_json 3.10 QUIET)
if(NOT TARGET nlohmann_json::nlohmann_json)
  jiffy_download(json nlohmann/json v3.11.2)
  jiffy_add_headers(nlohmann_json::nlohmann_json ${json_SOURCE_DIR}/include)
endif()

find_package(Eigen3 QUIET NO_MODULE)
if(NOT TARGET Eigen3::Eigen)
  FetchContent_Declare(jiffy_eigen
    GIT_REPOSITORY https://gitlab.com/libeigen/eigen.git
    GIT_TAG 3.4.0
    SOURCE_SUBDIR no-such-folder)
  FetchContent_MakeAvailable(jiffy_eigen)
  jiffy_add_headers(Eigen3::Eigen ${jiffy_eigen_SOURCE_DIR})
endif()

if(JIFFY_X86_64)
  find_package(xbyak QUIET)
  if(NOT TARGET xbyak::xbyak)
    jiffy_download(xbyak herumi/xbyak v6.69.1)
    jiffy_add_headers(xbyak::xbyak ${xbyak_SOURCE_DIR})
  endif()
else()
  find_path(JIFFY_VIXL_HEADERS aarch64/macro-assembler-aarch64.h PATH_SUFFIXES vixl)
  find_library(JIFFY_VIXL_LIBRARY vixl)
  if(JIFFY_VIXL_HEADERS AND JIFFY_VIXL_LIBRARY)
    jiffy_add_headers(vixl::vixl ${JIFFY_VIXL_HEADERS})
  else()
    jiffy_download(vixl Linaro/vixl 5.1.0)
    jiffy_add_headers(vixl::vixl ${vixl_SOURCE_DIR}/src)
    file(GLOB sources ${vixl_SOURCE_DIR}/src/*.cc ${vixl_SOURCE_DIR}/src/aarch64/*.cc)
    add_library(jiffy_vixl OBJECT ${sources})
    set_target_properties(jiffy_vixl PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
    target_link_libraries(jiffy_vixl PRIVATE vixl::vixl)
  endif()
  target_compile_definitions(vixl::vixl INTERFACE VIXL_INCLUDE_TARGET_A64 VIXL_CODE_BUFFER_MMAP)
endif()

# Only its headers: the library is loaded at run time.
find_path(JIFFY_OPENCL_HEADERS CL/cl.h)
if(JIFFY_OPENCL_HEADERS)
  jiffy_add_headers(OpenCL::Headers ${JIFFY_OPENCL_HEADERS})
else()
  jiffy_download(opencl KhronosGroup/OpenCL-Headers v2023.02.06)
  jiffy_add_headers(OpenCL::Headers ${opencl_SOURCE_DIR})
endif()
target_compile_definitions(OpenCL::Headers INTERFACE CL_TARGET_OPENCL_VERSION=120)

find_package(ZLIB QUIET)
if(NOT TARGET ZLIB::ZLIB)
  # These objects go into libjiffy, so their names get a prefix: a program may link another zlib.
  jiffy_download(zlib madler/zlib v1.3.1)
  enable_language(C)
  file(GLOB sources ${zlib_SOURCE_DIR}/*.c)
  add_library(jiffy_zlib OBJECT ${sources})
  set_target_properties(jiffy_zlib PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
  target_include_directories(jiffy_zlib SYSTEM PUBLIC ${zlib_SOURCE_DIR})
  target_compile_definitions(jiffy_zlib PUBLIC Z_PREFIX Z_HAVE_UNISTD_H)
  add_library(ZLIB::ZLIB ALIAS jiffy_zlib)
endif()

# The static library is preferred, so that the wheel and the command need no copy of it to run.
find_path(JIFFY_UTF8PROC_HEADERS utf8proc.h)
find_library(JIFFY_UTF8PROC_LIBRARY NAMES libutf8proc.a utf8proc)
if(JIFFY_UTF8PROC_HEADERS AND JIFFY_UTF8PROC_LIBRARY)
  jiffy_add_headers(utf8proc::headers ${JIFFY_UTF8PROC_HEADERS})
  add_library(jiffy::utf8proc UNKNOWN IMPORTED)
  set_target_properties(jiffy::utf8proc PROPERTIES IMPORTED_LOCATION ${JIFFY_UTF8PROC_LIBRARY})
else()
  jiffy_download(utf8proc JuliaStrings/utf8proc v2.8.0)
  enable_language(C)
  jiffy_add_headers(utf8proc::headers ${utf8proc_SOURCE_DIR})
  target_compile_definitions(utf8proc::headers INTERFACE UTF8PROC_STATIC)
  add_library(jiffy_utf8proc OBJECT ${utf8proc_SOURCE_DIR}/utf8proc.c)
  set_target_properties(jiffy_utf8proc PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(jiffy_utf8proc PRIVATE utf8proc::headers)
endif()

if(JIFFY_BUILD_CLI OR JIFFY_BUILD_BENCH OR JIFFY_BUILD_EXAMPLES)
  find_package(CLI11 2.1 QUIET)
  if(NOT TARGET CLI11::CLI11)
    jiffy_download(cli11 CLIUtils/CLI11 v2.1.2)
    jiffy_add_headers(CLI11::CLI11 ${cli11_SOURCE_DIR}/include)
  endif()
endif()

if(JIFFY_BUILD_TESTS)
  find_package(GTest 1.11 CONFIG QUIET)
  if(NOT TARGET GTest::gmock)
    jiffy_download(googletest google/googletest release-1.12.1)
    jiffy_add_build(googletest)
  endif()

  find_package(rapidcheck QUIET)
  if(NOT TARGET rapidcheck)
    # It has no releases.
    jiffy_download(rapidcheck emil-e/rapidcheck ff6af6fc683159deb51c543b065eba14dfcf329b)
    jiffy_add_build(rapidcheck)
    target_include_directories(rapidcheck SYSTEM INTERFACE
      $<BUILD_INTERFACE:${rapidcheck_SOURCE_DIR}/include>
      $<BUILD_INTERFACE:${rapidcheck_SOURCE_DIR}/extras/gtest/include>)
  endif()
endif()
