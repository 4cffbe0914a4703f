# FFTW's libraries, shared and static, in whorl-fftw/: a main one, _threads, _omp and _mpi for each precision.
include(${CMAKE_CURRENT_LIST_DIR}/fftw_interface.cmake)
find_package(OpenMP QUIET COMPONENTS C)
set(fftw_targets "")

# Makes whorl_NAME and whorl_NAME_static, which are Whorl::NAME and Whorl::NAME_static to others.
function(add_fftw_library name)
  cmake_parse_arguments(given "" "RPATH" "SOURCES;DEFINITIONS;NEEDS;ARCHIVE_ADDS" ${ARGN})
  set(target whorl_${name})
  add_library(${target}_objects OBJECT ${given_SOURCES})
  target_include_directories(${target}_objects PRIVATE include ${fftw_headers})
  target_compile_definitions(${target}_objects PRIVATE ${given_DEFINITIONS})
  add_library(${target} SHARED $<TARGET_OBJECTS:${target}_objects>)
  add_sealed_archive(${target}_static ${target}_objects ${given_ARCHIVE_ADDS})
  set_target_properties(${target} PROPERTIES SOVERSION 3 INSTALL_RPATH "${given_RPATH}")
  # Some programs also hold a copy of FFTW 2, whose functions have the same names.
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic-functions)
  foreach(suffix IN ITEMS "" _static)
    set_target_properties(${target}${suffix} PROPERTIES OUTPUT_NAME ${name} EXPORT_NAME ${name}${suffix}
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/whorl-fftw
                          ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/whorl-fftw)
    target_include_directories(${target}${suffix} INTERFACE $<BUILD_INTERFACE:${fftw_headers}>
                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/whorl-fftw>)
    if(given_NEEDS)
      target_link_libraries(${target}${suffix} PUBLIC ${given_NEEDS}${suffix})
    endif()
    add_library(Whorl::${name}${suffix} ALIAS ${target}${suffix})
  endforeach()
  target_link_libraries(${target} PRIVATE whorl Threads::Threads)
  target_link_libraries(${target}_static INTERFACE whorl_static)
  set(fftw_targets ${fftw_targets} ${target} ${target}_static PARENT_SCOPE)
endfunction()

file(GLOB fftw_sources CONFIGURE_DEPENDS src/fftw/*.c)
set(fftw_threads_source src/fftw/threads/threads.c)
foreach(name fftw3 fftw3f)
  set(precision $<$<STREQUAL:${name},fftw3f>:WHORL_FFTW_SINGLE>)
  # The archive has the core too, so that a program's -lfftw3 is still all that it needs.
  add_fftw_library(${name} SOURCES ${fftw_sources} DEFINITIONS ${precision} RPATH "$ORIGIN/.."
                   ARCHIVE_ADDS ${PROJECT_BINARY_DIR}/whorl_core.o)
  add_dependencies(whorl_${name}_static whorl_static)
  add_fftw_library(${name}_threads SOURCES ${fftw_threads_source} src/fftw/threads/own.c DEFINITIONS ${precision}
                   NEEDS whorl_${name} RPATH "$ORIGIN:$ORIGIN/..")
  if(MPI_C_FOUND)
    string(REPLACE 3 "" prefix ${name})
    add_fftw_library(${name}_mpi DEFINITIONS ${precision} NEEDS whorl_${name} RPATH "$ORIGIN:$ORIGIN/.."
                     SOURCES src/fftw/mpi/planners.c src/fftw/mpi/sizes.c ${PROJECT_BINARY_DIR}/${prefix}_mpi_f03.c
                     ARCHIVE_ADDS ${PROJECT_BINARY_DIR}/whorl_mpi_objects.o)
    add_dependencies(whorl_${name}_mpi_static whorl_mpi_static)
    target_include_directories(whorl_${name}_mpi_objects PRIVATE src)
    target_link_libraries(whorl_${name}_mpi_objects PRIVATE MPI::MPI_C)
    target_link_libraries(whorl_${name}_mpi PRIVATE whorl_mpi MPI::MPI_C)
  endif()
  if(OpenMP_C_FOUND)
    add_fftw_library(${name}_omp SOURCES ${fftw_threads_source} src/fftw/threads/openmp.c DEFINITIONS ${precision}
                     NEEDS whorl_${name} RPATH "$ORIGIN:$ORIGIN/..")
    target_link_libraries(whorl_${name}_omp_objects PRIVATE OpenMP::OpenMP_C)
    target_link_libraries(whorl_${name}_omp PRIVATE OpenMP::OpenMP_C)
    target_link_libraries(whorl_${name}_omp_static INTERFACE ${OpenMP_C_LIB_NAMES})
    # The core keeps a pointer into it.
    target_link_options(whorl_${name}_omp PRIVATE LINKER:-z,nodelete)
  endif()
endforeach()
