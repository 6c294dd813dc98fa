# Takes each dependency from a parent project, from its archive in JIFFY_ARCHIVES, from the installed
# packages, or else by downloading a pinned version. Either way it gets the same target name. Those
# targets are imported, so no parent project sees them.
#
# Whatever is compiled into the library or the command needs a notice, as licenses/NAME.txt.

include(FetchContent)
if(POLICY CMP0135)
  cmake_policy(SET CMP0135 NEW)
endif()

set(JIFFY_ARCHIVES "" CACHE PATH "A folder of dependencies' sources, such as zlib.tar.gz, to build from")

function(jiffy_archive_of name result)
  set(found "")
  if(JIFFY_ARCHIVES)
    file(GLOB found "${JIFFY_ARCHIVES}/${name}.tar*")
  endif()
  set(${result} "${found}" PARENT_SCOPE)
endfunction()

# Calls one of CMake's `find_` commands, unless there already is the target or an archive.
macro(jiffy_find name target command)
  jiffy_archive_of(${name} archive)
  if(NOT TARGET ${target} AND NOT archive)
    cmake_language(CALL ${command} ${ARGN})
  endif()
endmacro()

# Unpacks a dependency to `<name>_source`. Its own build is left out, because that would add its
# options and install rules to ours.
function(jiffy_download name url)
  jiffy_archive_of(${name} archive)
  if(archive)
    set(url ${archive})
  endif()
  message(STATUS "Taking ${name} from ${url}")
  # With a prefix, since FetchContent's names are shared with a parent project, and the first wins.
  FetchContent_Declare(jiffy_${name} URL ${url} TLS_VERIFY ON SOURCE_SUBDIR no-such-folder)
  FetchContent_MakeAvailable(jiffy_${name})
  FetchContent_GetProperties(jiffy_${name} SOURCE_DIR folder)
  set(${name}_source ${folder} PARENT_SCOPE)
endfunction()

function(jiffy_add_headers target folder)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE ${folder})
endfunction()

# Compiles a download's sources, for libjiffy to hold.
function(jiffy_add_objects target headers)
  file(GLOB sources ${ARGN})
  add_library(${target} OBJECT ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(${target} PRIVATE ${headers})
  target_compile_options(${target} PRIVATE -w)
endfunction()

# Adds a download's own build, for the targets that ours need and without its install rules.
function(jiffy_add_build name)
  set(CMAKE_UNITY_BUILD OFF)
  set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)
  add_subdirectory(${${name}_source} ${FETCHCONTENT_BASE_DIR}/jiffy_${name}-build EXCLUDE_FROM_ALL)
endfunction()

set(github https://github.com)

find_package(Threads REQUIRED)

jiffy_find(fmt fmt::fmt-header-only find_package fmt 9 QUIET)
if(NOT TARGET fmt::fmt-header-only)
  jiffy_download(fmt ${github}/fmtlib/fmt/archive/9.1.0.tar.gz)
  jiffy_add_headers(fmt::fmt-header-only ${fmt_source}/include)
  target_compile_definitions(fmt::fmt-header-only INTERFACE FMT_HEADER_ONLY=1)
endif()

# Tests and examples are not installed, so they can link fmt rather than compile it again.
set(JIFFY_LINKED_FMT fmt::fmt-header-only)
if(TARGET fmt::fmt)
  set(JIFFY_LINKED_FMT fmt::fmt)
endif()

jiffy_find(json nlohmann_json::nlohmann_json find_package nlohmann_json 3.10 QUIET)
if(NOT TARGET nlohmann_json::nlohmann_json)
  jiffy_download(json ${github}/nlohmann/json/archive/v3.11.2.tar.gz)
  jiffy_add_headers(nlohmann_json::nlohmann_json ${json_source}/include)
endif()

if(JIFFY_X86_64)
  jiffy_find(xbyak xbyak::xbyak find_package xbyak QUIET)
  if(NOT TARGET xbyak::xbyak)
    jiffy_download(xbyak ${github}/herumi/xbyak/archive/v6.69.1.tar.gz)
    jiffy_add_headers(xbyak::xbyak ${xbyak_source})
  endif()
else()
  jiffy_find(vixl jiffy::vixl find_path
    JIFFY_VIXL_HEADERS aarch64/macro-assembler-aarch64.h PATH_SUFFIXES vixl)
  jiffy_find(vixl jiffy::vixl find_library JIFFY_VIXL_LIBRARY vixl)
  if(JIFFY_VIXL_HEADERS AND JIFFY_VIXL_LIBRARY)
    jiffy_add_headers(jiffy::vixl ${JIFFY_VIXL_HEADERS})
    target_compile_definitions(jiffy::vixl INTERFACE VIXL_CODE_BUFFER_MMAP)
  else()
    jiffy_download(vixl ${github}/Linaro/vixl/archive/5.1.0.tar.gz)
    jiffy_add_headers(jiffy::vixl ${vixl_source}/src)
    # Its other kind of buffer grows by `mremap`, which only Linux has. We copy the code out anyway.
    target_compile_definitions(jiffy::vixl INTERFACE VIXL_CODE_BUFFER_MALLOC)
    jiffy_add_objects(jiffy_vixl jiffy::vixl ${vixl_source}/src/*.cc ${vixl_source}/src/aarch64/*.cc)
  endif()
  target_compile_definitions(jiffy::vixl INTERFACE VIXL_INCLUDE_TARGET_A64)
endif()

# Only its headers: the library is loaded at run time.
jiffy_find(opencl jiffy::opencl find_path JIFFY_OPENCL_HEADERS CL/cl.h)
if(JIFFY_OPENCL_HEADERS)
  jiffy_add_headers(jiffy::opencl ${JIFFY_OPENCL_HEADERS})
else()
  jiffy_download(opencl ${github}/KhronosGroup/OpenCL-Headers/archive/v2023.02.06.tar.gz)
  jiffy_add_headers(jiffy::opencl ${opencl_source})
endif()
target_compile_definitions(jiffy::opencl INTERFACE CL_TARGET_OPENCL_VERSION=120)

jiffy_find(zlib ZLIB::ZLIB find_package ZLIB QUIET)
if(NOT TARGET ZLIB::ZLIB)
  jiffy_download(zlib ${github}/madler/zlib/archive/v1.3.1.tar.gz)
  enable_language(C)
  jiffy_add_headers(ZLIB::ZLIB ${zlib_source})
  # Its names get a prefix, because a program may link another zlib.
  target_compile_definitions(ZLIB::ZLIB INTERFACE Z_PREFIX Z_HAVE_UNISTD_H)
  jiffy_add_objects(jiffy_zlib ZLIB::ZLIB ${zlib_source}/*.c)
  # Before 1.3.1 it takes macOS for the classic Mac OS, and would define this away.
  target_compile_definitions(jiffy_zlib PRIVATE fdopen=fdopen)
endif()

# The static library is preferred, so that the wheel and the command need no copy of it to run.
jiffy_find(utf8proc jiffy::utf8proc find_path JIFFY_UTF8PROC_HEADERS utf8proc.h)
jiffy_find(utf8proc jiffy::utf8proc find_library JIFFY_UTF8PROC_LIBRARY NAMES libutf8proc.a utf8proc)
if(JIFFY_UTF8PROC_HEADERS AND JIFFY_UTF8PROC_LIBRARY)
  jiffy_add_headers(jiffy::utf8proc_headers ${JIFFY_UTF8PROC_HEADERS})
  add_library(jiffy::utf8proc UNKNOWN IMPORTED)
  set_target_properties(jiffy::utf8proc PROPERTIES IMPORTED_LOCATION ${JIFFY_UTF8PROC_LIBRARY})
else()
  jiffy_download(utf8proc ${github}/JuliaStrings/utf8proc/archive/v2.8.0.tar.gz)
  enable_language(C)
  jiffy_add_headers(jiffy::utf8proc_headers ${utf8proc_source})
  target_compile_definitions(jiffy::utf8proc_headers INTERFACE UTF8PROC_STATIC)
  jiffy_add_objects(jiffy_utf8proc jiffy::utf8proc_headers ${utf8proc_source}/utf8proc.c)
endif()

jiffy_find(protozero jiffy::protozero find_path JIFFY_PROTOZERO_HEADERS protozero/pbf_reader.hpp)
if(JIFFY_PROTOZERO_HEADERS)
  jiffy_add_headers(jiffy::protozero ${JIFFY_PROTOZERO_HEADERS})
else()
  jiffy_download(protozero ${github}/mapbox/protozero/archive/v1.7.1.tar.gz)
  jiffy_add_headers(jiffy::protozero ${protozero_source}/include)
endif()

if(JIFFY_BUILD_CLI OR JIFFY_BUILD_BENCH OR JIFFY_BUILD_EXAMPLES)
  jiffy_find(cli11 CLI11::CLI11 find_package CLI11 2.1 QUIET)
  if(NOT TARGET CLI11::CLI11)
    jiffy_download(cli11 ${github}/CLIUtils/CLI11/archive/v2.1.2.tar.gz)
    jiffy_add_headers(CLI11::CLI11 ${cli11_source}/include)
  endif()
endif()

if(JIFFY_BUILD_TESTS)
  jiffy_find(googletest GTest::gmock find_package GTest 1.11 CONFIG QUIET)
  if(NOT TARGET GTest::gmock)
    jiffy_download(googletest ${github}/google/googletest/archive/release-1.12.1.tar.gz)
    jiffy_add_build(googletest)
  endif()

  jiffy_find(rapidcheck rapidcheck find_package rapidcheck QUIET)
  if(NOT TARGET rapidcheck)
    # It has no releases.
    jiffy_download(rapidcheck
      ${github}/emil-e/rapidcheck/archive/ff6af6fc683159deb51c543b065eba14dfcf329b.tar.gz)
    jiffy_add_build(rapidcheck)
    target_include_directories(rapidcheck SYSTEM INTERFACE
      $<BUILD_INTERFACE:${rapidcheck_source}/include>
      $<BUILD_INTERFACE:${rapidcheck_source}/extras/gtest/include>)
  endif()
endif()
