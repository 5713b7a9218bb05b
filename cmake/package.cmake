# What cmake --install and CPack give.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(config_directory "${CMAKE_INSTALL_LIBDIR}/cmake/ccosil")

# The package finds its own parts wherever it is moved, and its dependencies where they were. The
# build tree uses the same RPATH: CMake would otherwise pad it with empty entries, which make the
# loader search the working directory.
function(ccosil_set_rpath target)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "${ARGN}" INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
endfunction()

foreach(library ccosil ccosil_io)
  if(TARGET ${library})
    ccosil_set_rpath(${library} "$ORIGIN")
    install(TARGETS ${library} EXPORT ccosil FILE_SET HEADERS)
  endif()
endforeach()
file(RELATIVE_PATH to_libraries "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
foreach(program ccosil_cli ccosil-mpi)
  if(TARGET ${program})
    ccosil_set_rpath(${program} "$ORIGIN/${to_libraries}" "$ORIGIN/../lib")
    install(TARGETS ${program})
  endif()
endforeach()
install(FILES CHANGELOG.md LICENSE README.md TYPE DOC)
install(DIRECTORY data docs tools/examples TYPE DOC)

install(EXPORT ccosil NAMESPACE ccosil:: FILE ccosil-targets.cmake DESTINATION "${config_directory}")
string(REGEX MATCH "^[0-9]+\\.[0-9]+" torch_series "${Torch_VERSION}")
configure_file(cmake/ccosil-config.cmake.in package/ccosil-config.cmake @ONLY)
write_basic_package_version_file(package/ccosil-config-version.cmake COMPATIBILITY SameMinorVersion)
install(DIRECTORY "${PROJECT_BINARY_DIR}/package/" DESTINATION "${config_directory}")
install(FILES cmake/cuda-host-compiler.cmake DESTINATION "${config_directory}")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME
      "ccosil-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}-torch${torch_series}")
  include(CPack)
endif()
