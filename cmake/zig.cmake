# Builds with the Clang and libc++ in Zig, which brings the headers of other systems and of older
# versions of glibc. The environment names the program in JIFFY_ZIG, and the system in
# JIFFY_ZIG_TARGET: `aarch64-macos.14.0` or `x86_64-linux-gnu.2.28`, say.

set(zig_target $ENV{JIFFY_ZIG_TARGET})
# Zig would otherwise add debugging information, and its own checks at -O0.
set(zig_flags "-target ${zig_target} -g0 -fno-sanitize=undefined")
if(zig_target MATCHES "^aarch64-macos")
  set(CMAKE_SYSTEM_NAME Darwin)
  set(CMAKE_SYSTEM_PROCESSOR arm64)
  # Apple's <math.h> takes two macros from <float.h>, but libc++'s can be included only once. So it
  # comes whole, and those two are given here.
  string(APPEND zig_flags
    [[ -include float.h -D'INFINITY=__builtin_inff()' -D'NAN=__builtin_nanf("")']])
  # Nothing is installed, and CMake only insists that there is one.
  set(CMAKE_INSTALL_NAME_TOOL /bin/false)
else()
  # GCC's support libraries take the place of Zig's. Zig's `__builtin_cpu_supports` reports no
  # features at all; and its unwinder crashes when glibc's ends a thread, as Python does at exit.
  # This machine's libgcc_s needs a later glibc, but each machine loads its own.
  set(libraries -Wl,--allow-shlib-undefined)
  foreach(name IN ITEMS libgcc_s.so.1 libgcc.a)
    execute_process(COMMAND gcc -print-file-name=${name}
      OUTPUT_VARIABLE file OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    string(APPEND libraries " ${file}")
  endforeach()
  set(CMAKE_CXX_STANDARD_LIBRARIES ${libraries} CACHE STRING "Linked last" FORCE)
endif()
# Zig builds libc++ for each kind of link, in a minute, and CMake's trials would be one more.
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)

# CMake takes each tool as one program.
function(jiffy_zig_tool variable command)
  set(script ${CMAKE_BINARY_DIR}/zig/${command})
  if(NOT DEFINED ${variable})
    # For a Python module on macOS: Zig's linker makes no bundles, and reads no file of options,
    # such as nanobind's list of the symbols that Python will supply.
    file(WRITE ${script} [[#!/bin/bash
set -- "${@/#-bundle/-shared}"
set -- "${@/#-Wl,@*/-Wl,-undefined,dynamic_lookup}"
]] "exec '$ENV{JIFFY_ZIG}' ${command} ${ARGN} \"$@\"\n")
    file(CHMOD ${script} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
    set(${variable} ${script} CACHE FILEPATH "One of Zig's tools")
  endif()
endfunction()
jiffy_zig_tool(CMAKE_C_COMPILER cc ${zig_flags})
jiffy_zig_tool(CMAKE_CXX_COMPILER c++ ${zig_flags})
jiffy_zig_tool(CMAKE_AR ar)
jiffy_zig_tool(CMAKE_RANLIB ranlib)
