# Tests under mpirun. Open MPI must be allowed more ranks than cores, and a container's root user.
set(mpi_environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
                    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1)
function(add_mpi_test name label ranks program)
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${program}> ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${mpi_environment}" LABELS ${label} PROCESSORS 2 TIMEOUT 300)
endfunction()

add_executable(test_mpi test_mpi.c)
target_link_libraries(test_mpi PRIVATE test_support whorl_mpi MPI::MPI_C)
foreach(ranks 1 2 4 6 8)
  add_mpi_test(mpi_${ranks} sweep ${ranks} test_mpi)
endforeach()
add_mpi_test(mpi_3 sample 3 test_mpi)
add_mpi_test(mpi_2_gib sweep 2 test_mpi *2_gib*)

add_executable(example_heat_mpi ${PROJECT_SOURCE_DIR}/examples/heat_mpi.c)
target_link_libraries(example_heat_mpi PRIVATE whorl_mpi MPI::MPI_C m)
add_mpi_test(example_heat_mpi sample 3 example_heat_mpi)
set_property(TEST ranks APPEND PROPERTY ENVIRONMENT ${mpi_environment})

# Scripts build these. Here they get their flags for the linter.
add_library(outside_programs OBJECT EXCLUDE_FROM_ALL consumer/main.c consumer/fftw_mpi.c ../bench/race/race_mpi.c)
target_link_libraries(outside_programs PRIVATE whorl MPI::MPI_C)
