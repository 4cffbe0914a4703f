# The tests of the core, for a cross build. .ci/arm runs them.
find_library(CMOCKA_LIBRARY cmocka REQUIRED)
find_library(FFTWL_LIBRARY fftw3l REQUIRED)
find_path(TARGET_HEADERS cmocka.h REQUIRED)

add_library(test_support OBJECT tests/support.c tests/arrays.c tests/process.c)
target_sources(test_support INTERFACE $<TARGET_OBJECTS:whorl_core>)
target_include_directories(test_support SYSTEM PUBLIC ${TARGET_HEADERS})
target_compile_definitions(test_support PUBLIC WHORL_EMULATED)
target_link_libraries(test_support PUBLIC whorl_core ${CMOCKA_LIBRARY})

add_custom_target(cross_tests)
foreach(name emitters pipeline problems signals threads lengths parallel interface wisdom large)
  add_executable(test_${name} tests/test_${name}.c)
  target_link_libraries(test_${name} PRIVATE test_support)
  add_dependencies(cross_tests test_${name})
endforeach()
target_link_libraries(test_lengths PRIVATE ${FFTWL_LIBRARY})

# For bench/arm/run.
find_library(FFTW_LIBRARY fftw3 REQUIRED)
find_library(FFTWF_LIBRARY fftw3f REQUIRED)
add_executable(arm_instructions EXCLUDE_FROM_ALL bench/arm/instructions.c)
target_include_directories(arm_instructions SYSTEM PRIVATE ${TARGET_HEADERS})
target_link_libraries(arm_instructions PRIVATE whorl_core ${FFTW_LIBRARY} ${FFTWF_LIBRARY})
