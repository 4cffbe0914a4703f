add_library(test_support STATIC support.c $<TARGET_OBJECTS:whorl_core>)
target_link_libraries(test_support PUBLIC whorl_core ${CMOCKA_LIBRARY})

foreach(name pipeline)
  add_executable(test_${name} test_${name}.c)
  target_link_libraries(test_${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND test_${name})
endforeach()

find_library(FFTWL_LIBRARY fftw3l REQUIRED)
add_executable(test_lengths test_lengths.c)
target_link_libraries(test_lengths PRIVATE test_support ${FFTWL_LIBRARY})
