# Objects, not an archive: a test that also loads libwhorl must stand in for all of it.
add_library(test_support OBJECT support.c arrays.c process.c)
target_sources(test_support INTERFACE $<TARGET_OBJECTS:whorl_core>)
target_link_libraries(test_support PUBLIC whorl_core ${CMOCKA_LIBRARY})
string(FIND "${CMAKE_C_FLAGS}" -fsanitize sanitizer_flag)
if(sanitizer_flag GREATER_EQUAL 0)
  target_compile_definitions(test_support PUBLIC WHORL_SANITIZED)
endif()

foreach(name formula rules pipeline x86 emitters problems signals large interface threads workers limits parallel resources
             wisdom dist fftw fftw_guru fftw_wisdom lengths)
  add_executable(test_${name} test_${name}.c)
  target_link_libraries(test_${name} PRIVATE test_support)
  if(NOT name STREQUAL lengths)
    add_test(NAME ${name} COMMAND test_${name})
  endif()
endforeach()

target_link_libraries(test_x86 PRIVATE ${ZYDIS_LIBRARY})
target_link_libraries(test_lengths PRIVATE ${FFTWL_LIBRARY})
target_link_libraries(test_fftw PRIVATE whorl_fftw3_threads whorl_fftw3f_threads ${FFTWL_LIBRARY})
target_link_libraries(test_fftw_wisdom PRIVATE whorl_fftw3_threads whorl_fftw3f)
get_filename_component(system_fftw ${FFTWL_LIBRARY} DIRECTORY)
target_link_libraries(test_fftw_guru PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(test_fftw_guru PRIVATE OUR_FOLDER="$<TARGET_FILE_DIR:whorl_fftw3>" SYSTEM_FOLDER="${system_fftw}")
add_dependencies(test_fftw_guru whorl_fftw3_threads whorl_fftw3f_threads)
target_link_libraries(test_resources PRIVATE ${CMAKE_DL_LIBS})
target_link_options(test_resources PRIVATE LINKER:--wrap=malloc,--wrap=posix_memalign,--wrap=mmap,--wrap=munmap,--wrap=mprotect,--wrap=pthread_create)
target_link_options(test_limits PRIVATE LINKER:--wrap=fopen)
target_compile_definitions(test_resources PRIVATE WHORL_LIBRARY="$<TARGET_FILE:whorl>")
add_dependencies(test_resources whorl)

if(CAPSTONE_LIBRARY)
  add_executable(test_arm64 test_arm64.c)
  target_link_libraries(test_arm64 PRIVATE test_support ${CAPSTONE_LIBRARY})
  add_test(NAME arm64 COMMAND test_arm64)
endif()

find_library(OPENCL_LIBRARY OpenCL)
if(OPENCL_HEADERS AND OPENCL_LIBRARY)
  add_executable(test_gpu test_gpu.c)
  target_link_libraries(test_gpu PRIVATE test_support whorl_gpu ${OPENCL_LIBRARY})
  add_test(NAME gpu COMMAND test_gpu)
  set_tests_properties(gpu PROPERTIES LABELS sweep)
  add_custom_target(sweep_gpu COMMAND ${CMAKE_COMMAND} -E env WHORL_TEST_ROUNDS=2000 $<TARGET_FILE:test_gpu> DEPENDS test_gpu USES_TERMINAL)
endif()

if(TARGET CUDA::nvrtc)
  add_library(cuda_stand_in MODULE cuda_stand_in.c)
  target_include_directories(cuda_stand_in SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  set_target_properties(cuda_stand_in PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 C_VISIBILITY_PRESET default
                                                 LIBRARY_OUTPUT_DIRECTORY cuda_stand_in)
endif()

find_package(OpenMP COMPONENTS C)
if(OpenMP_C_FOUND)
  add_executable(test_openmp test_openmp.c)
  target_link_libraries(test_openmp PRIVATE test_support OpenMP::OpenMP_C)
  add_test(NAME openmp COMMAND test_openmp)
endif()

function(add_lengths_test name isa label)
  add_test(NAME ${name} COMMAND test_lengths ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT WHORL_ISA=${isa} LABELS ${label})
endfunction()
add_lengths_test(lengths_avx512 avx512 sweep 1 5000 3 30)
add_lengths_test(lengths_avx2 avx2 sweep 1 5000 13 5)
add_lengths_test(short_lengths_avx512 avx512 sample 1 200 1 1)
add_lengths_test(short_lengths_avx2 avx2 sample 1 200 1 1)
add_lengths_test(lengths_interpreter interpreter sample 1 5000 67 3)
add_lengths_test(long_lengths avx512 sample 2 70000 4621 3)
add_lengths_test(streamed_lengths avx512 sweep 270000 540000 270000 1)
add_lengths_test(streamed_lengths_avx2 avx2 sweep 524288 1063125 538837 1)
add_lengths_test(length_3600032 avx512 sweep 3600032 3600032 1 1000)

foreach(name spectrogram image_dct poisson)
  add_executable(example_${name} ${PROJECT_SOURCE_DIR}/examples/${name}.c)
  target_link_libraries(example_${name} PRIVATE whorl m)
  add_test(NAME example_${name} COMMAND example_${name})
endforeach()

file(GLOB tool_tests CONFIGURE_DEPENDS test_*.py)
foreach(file ${tool_tests})
    string(REGEX REPLACE ".*/test_(.*)\\.py" "\\1" name ${file})
    add_test(NAME ${name} COMMAND ${WHORL_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider ${file})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT WHORL=$<TARGET_FILE:whorl_tool>)
endforeach()

if(TARGET whorl_python AND sanitizer_flag LESS 0)
  add_test(NAME python COMMAND ${WHORL_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/python)
  set_tests_properties(python PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()

# These spend their time in other compilers, so one build is enough for them.
set_tests_properties(gen_targets gpu_tools library packaging fftw_programs ranks wheel PROPERTIES LABELS sweep)

# Too long for CI.
add_custom_target(sweep
  COMMAND ${CMAKE_COMMAND} -E env WHORL_TEST_ROUNDS=200000 $<TARGET_FILE:test_pipeline>
  COMMAND ${CMAKE_COMMAND} -E env WHORL_TEST_ROUNDS=100000 $<TARGET_FILE:test_problems>
  COMMAND ${CMAKE_COMMAND} -E env WHORL_TEST_ROUNDS=100000 $<TARGET_FILE:test_fftw_guru>
  COMMAND ${CMAKE_COMMAND} -E env WHORL_TEST_ROUNDS=50000 $<TARGET_FILE:test_signals>
  COMMAND test_lengths 1 5000 1 1
  COMMAND ${CMAKE_COMMAND} -E env WHORL_ISA=avx2 $<TARGET_FILE:test_lengths> 1 5000 1 1
  COMMAND test_lengths 5001 200000 193 5
  DEPENDS test_pipeline test_problems test_signals test_fftw_guru USES_TERMINAL)

if(MPI_C_FOUND)
  include(mpi.cmake)
endif()
