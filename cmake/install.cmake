# Installs the library, its headers, the command, and the files that `find_package(jiffy)` reads.

include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/jiffy)

install(TARGETS jiffy EXPORT jiffy-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/jiffy TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(DIRECTORY licenses TYPE DOC)
if(JIFFY_BUILD_CLI)
  install(TARGETS jiffy_cli)
endif()

if(TARGET jiffy_zlib)
  set(JIFFY_LINKS_ZLIB OFF)
else()
  set(JIFFY_LINKS_ZLIB ON)
endif()
if(TARGET jiffy_utf8proc)
  set(JIFFY_LINKS_UTF8PROC OFF)
else()
  set(JIFFY_LINKS_UTF8PROC ON)
  get_filename_component(JIFFY_UTF8PROC_FOLDER ${JIFFY_UTF8PROC_LIBRARY} DIRECTORY)
endif()
configure_file(cmake/jiffy-config.cmake.in package/jiffy-config.cmake @ONLY)
# Before version 1, a minor release may change the interface.
write_basic_package_version_file(package/jiffy-config-version.cmake COMPATIBILITY SameMinorVersion)

install(EXPORT jiffy-targets NAMESPACE jiffy:: DESTINATION ${package_folder})
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_folder})
