foreach(name candidates generated generic padding ranks scaling)
  add_executable(bench_${name} EXCLUDE_FROM_ALL ${name}.c)
  set_target_properties(bench_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(bench_${name} PRIVATE whorl_core ${CMAKE_DL_LIBS})
endforeach()

add_executable(bench_planning EXCLUDE_FROM_ALL planning.c)
set_target_properties(bench_planning PROPERTIES OUTPUT_NAME planning)
target_include_directories(bench_planning PRIVATE ../src)
target_link_libraries(bench_planning PRIVATE whorl_fftw3_threads m)

# For signals/run. The rivals' loops are compiled for this machine.
foreach(name convolution walsh)
  foreach(real double float)
    add_executable(bench_${name}_${real} EXCLUDE_FROM_ALL signals/${name}.c)
    target_compile_definitions(bench_${name}_${real} PRIVATE REAL=${real})
    target_compile_options(bench_${name}_${real} PRIVATE -O3 -march=native -ffp-contract=fast)
    target_link_libraries(bench_${name}_${real} PRIVATE whorl m ${CMAKE_DL_LIBS})
  endforeach()
endforeach()

# signals/run compiles this beside a generated file; the target gives the linters its flags.
add_library(bench_matmul OBJECT EXCLUDE_FROM_ALL signals/matmul.c)

# Likewise for arm/run.
add_library(bench_arm OBJECT EXCLUDE_FROM_ALL arm/counter.c arm/instructions.c)
target_link_libraries(bench_arm PRIVATE whorl_core)
