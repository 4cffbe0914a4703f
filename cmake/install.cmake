include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Whorl)
# FFTW's names have folders of their own, so that they shadow nothing unasked.
set(fftw_folder ${CMAKE_INSTALL_LIBDIR}/whorl-fftw)

install(TARGETS whorl whorl_static whorl_gpu ${mpi_targets} EXPORT Whorl)
install(TARGETS whorl_tool)
install(TARGETS ${fftw_targets} EXPORT Whorl DESTINATION ${fftw_folder})
install(FILES include/whorl.h include/whorl_dist.h include/whorl_gpu.h TYPE INCLUDE)
install(DIRECTORY ${fftw_headers} TYPE INCLUDE)
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/whorl)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/whorl PATTERN man EXCLUDE)
install(FILES docs/man/whorl.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES docs/man/whorl.3 DESTINATION ${CMAKE_INSTALL_MANDIR}/man3)

install(EXPORT Whorl NAMESPACE Whorl:: FILE WhorlTargets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(WhorlConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/WhorlConfig.cmake ${PROJECT_BINARY_DIR}/WhorlConfigVersion.cmake DESTINATION ${package_folder})

# Its paths are relative to the file itself, so that it holds for any --prefix.
function(install_pkg_config name folder libraries headers description version flags)
  set(root ${CMAKE_INSTALL_PREFIX})
  get_filename_component(place ${folder}/pkgconfig ABSOLUTE BASE_DIR ${root})
  foreach(path libraries headers)
    get_filename_component(${path} ${${path}} ABSOLUTE BASE_DIR ${root})
    file(RELATIVE_PATH ${path} ${place} ${${path}})
  endforeach()
  configure_file(cmake/whorl.pc.in pkgconfig/${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/pkgconfig/${name}.pc DESTINATION ${folder}/pkgconfig)
endfunction()

install_pkg_config(whorl ${CMAKE_INSTALL_LIBDIR} ${CMAKE_INSTALL_LIBDIR} ${CMAKE_INSTALL_INCLUDEDIR}
                   "${PROJECT_DESCRIPTION}" ${PROJECT_VERSION} -lwhorl)
install_pkg_config(whorl-gpu ${CMAKE_INSTALL_LIBDIR} ${CMAKE_INSTALL_LIBDIR} ${CMAKE_INSTALL_INCLUDEDIR}
                   "Transforms on a GPU" ${PROJECT_VERSION} -lwhorl_gpu)
# Without the run path, a program would be linked with Whorl and then start with the system's FFTW.
set(fftw_paths ${fftw_folder} ${CMAKE_INSTALL_INCLUDEDIR}/whorl-fftw "FFTW's interface on Whorl")
set(run_path "-Wl,-rpath,\${libdir}")
install_pkg_config(whorl-fftw ${CMAKE_INSTALL_LIBDIR} ${fftw_paths} ${PROJECT_VERSION}
                   "${run_path} -lfftw3_threads -lfftw3f_threads -lfftw3 -lfftw3f")
foreach(name fftw3 fftw3f)
  install_pkg_config(${name} ${fftw_folder} ${fftw_paths} 3.3.10 "${run_path} -l${name}")
endforeach()

if(MPI_C_FOUND)
  install(TARGETS whorl_mpi_tool)
  install(FILES include/whorl_mpi.h TYPE INCLUDE)
  install_pkg_config(whorl-mpi ${CMAKE_INSTALL_LIBDIR} ${CMAKE_INSTALL_LIBDIR} ${CMAKE_INSTALL_INCLUDEDIR}
                     "Distributed transforms; build with mpicc" ${PROJECT_VERSION} "-lwhorl_mpi -lwhorl")
endif()
