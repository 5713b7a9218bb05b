# The contents of a wheel. Python or PyTorch may have loaded a libstdc++ that is older than GCC 16's,
# so the module has a private copy.
target_link_options(ccosil_python PRIVATE -static-libstdc++ "LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map")
set_target_properties(ccosil_python PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/../pyarrow;$ORIGIN/../torch/lib")
install(TARGETS ccosil_python DESTINATION ccosil)
install(FILES ${python_files} "${package_directory}/_build_info.py" DESTINATION ccosil)

# A wheel holds no symbolic link, so each library is copied under its SONAME.
foreach(name hwy hwy_contrib utf8proc)
  file(GLOB candidates "${CCOSIL_DEPENDENCY_PREFIX}/lib/lib${name}.so.*")
  list(FILTER candidates INCLUDE REGEX "[.]so[.][0-9]+$")
  foreach(path IN LISTS candidates)
    cmake_path(GET path FILENAME soname)
    file(REAL_PATH "${path}" real_path)
    install(PROGRAMS "${real_path}" DESTINATION ccosil RENAME "${soname}")
  endforeach()
endforeach()
