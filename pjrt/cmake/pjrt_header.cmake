# Sets JIFFY_PJRT_HEADERS to a folder that holds OpenXLA's pjrt_c_api.h, which jaxlib does not ship.
# It is the copy in one release of TensorFlow: from that release's sources, or where those cannot be
# reached, from its wheel.

set(release 2.22.1)
set(checksum ddedb2e7b4df1d19a8d15c23e41298a3f41d48076707bd563d672f6a95736213)
set(inner xla/pjrt/c/pjrt_c_api.h)
set(JIFFY_PJRT_HEADER_URL
  https://raw.githubusercontent.com/tensorflow/tensorflow/v${release}/third_party/xla/${inner}
  CACHE STRING "Where to download pjrt_c_api.h from; or nothing, to take it from a wheel")

set(JIFFY_PJRT_HEADERS ${CMAKE_CURRENT_BINARY_DIR}/include)
set(header ${JIFFY_PJRT_HEADERS}/pjrt_c_api.h)

macro(jiffy_check_header)
  set(found "")
  if(EXISTS ${header})
    file(SHA256 ${header} found)
  endif()
  if(found STREQUAL checksum)
    return()
  endif()
endmacro()

jiffy_check_header()
file(MAKE_DIRECTORY ${JIFFY_PJRT_HEADERS})
if(JIFFY_PJRT_HEADER_URL)
  file(DOWNLOAD ${JIFFY_PJRT_HEADER_URL} ${header} TLS_VERIFY ON TIMEOUT 20 STATUS ignored)
  jiffy_check_header()
endif()

message(STATUS "Taking pjrt_c_api.h from the wheel of tensorflow-cpu ${release}, which is 300 MB")
set(scratch ${CMAKE_CURRENT_BINARY_DIR}/wheel)
execute_process(COMMAND ${Python_EXECUTABLE} -m pip download --quiet --disable-pip-version-check
  --no-deps --only-binary :all: --platform manylinux_2_27_x86_64 --python-version 3.13
  --dest ${scratch} tensorflow-cpu==${release})
file(GLOB wheel ${scratch}/*.whl)
if(wheel)
  file(ARCHIVE_EXTRACT INPUT ${wheel} DESTINATION ${scratch} PATTERNS tensorflow/include/${inner})
  file(RENAME ${scratch}/tensorflow/include/${inner} ${header})
  file(REMOVE_RECURSE ${scratch})
endif()
jiffy_check_header()
message(FATAL_ERROR "pjrt_c_api.h could not be fetched. Set JIFFY_PJRT_HEADER_URL to a file:// URL "
  "of the copy in TensorFlow ${release}, whose SHA-256 is ${checksum}.")
