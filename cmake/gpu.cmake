# libwhorl_gpu, with a driver for each of CUDA and OpenCL whose headers are here. It links with neither.
find_path(OPENCL_HEADERS CL/cl.h)
find_package(CUDAToolkit QUIET)

file(GLOB gpu_sources CONFIGURE_DEPENDS src/gpu/*.c)
add_library(whorl_gpu_objects OBJECT ${gpu_sources})
target_link_libraries(whorl_gpu_objects PUBLIC whorl_core ${CMAKE_DL_LIBS})
if(OPENCL_HEADERS)
  target_sources(whorl_gpu_objects PRIVATE src/gpu/drivers/opencl.c)
  target_include_directories(whorl_gpu_objects SYSTEM PRIVATE ${OPENCL_HEADERS})
  target_compile_definitions(whorl_gpu_objects PRIVATE WHORL_HAVE_OPENCL)
endif()
if(TARGET CUDA::nvrtc AND CUDAToolkit_VERSION_MAJOR GREATER_EQUAL 12)
  target_sources(whorl_gpu_objects PRIVATE src/gpu/drivers/cuda.c)
  target_include_directories(whorl_gpu_objects SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(whorl_gpu_objects PRIVATE WHORL_HAVE_CUDA WHORL_NVRTC_FOLDER="${CUDAToolkit_LIBRARY_DIR}"
    WHORL_NVRTC_NAME="libnvrtc.so.${CUDAToolkit_VERSION_MAJOR}"
    WHORL_NVRTC_BUILTINS="libnvrtc-builtins.so.${CUDAToolkit_VERSION_MAJOR}.${CUDAToolkit_VERSION_MINOR}")
endif()

# It has a core of its own, and the printer of C statements.
add_library(whorl_gpu SHARED $<TARGET_OBJECTS:whorl_gpu_objects> $<TARGET_OBJECTS:whorl_core> src/gen/scalar.c
                             src/gen/c/dialect.c src/gen/c/portable.c src/gen/c/statements.c)
set_target_properties(whorl_gpu PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_include_directories(whorl_gpu PRIVATE include src INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                                   $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(whorl_gpu PRIVATE Threads::Threads m ${CMAKE_DL_LIBS})
file(GENERATE OUTPUT whorl_gpu.map CONTENT "{ global: whorl_gpu_*; local: *; };\n")
target_link_options(whorl_gpu PRIVATE LINKER:--version-script=${PROJECT_BINARY_DIR}/whorl_gpu.map)
add_library(Whorl::whorl_gpu ALIAS whorl_gpu)
