include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Whorl)

install(TARGETS whorl whorl_static EXPORT Whorl)
install(TARGETS whorl_tool)
install(TARGETS whorl_fftw3 whorl_fftw3f whorl_fftw3_threads whorl_fftw3f_threads
        LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/whorl-fftw)
install(FILES include/whorl.h TYPE INCLUDE)

install(EXPORT Whorl NAMESPACE Whorl:: FILE WhorlTargets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(WhorlConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/WhorlConfig.cmake ${PROJECT_BINARY_DIR}/WhorlConfigVersion.cmake DESTINATION ${package_folder})

# Relative to the file itself, so that it holds for any --prefix.
file(RELATIVE_PATH include_from_libdir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/whorl.pc.in whorl.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/whorl.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
