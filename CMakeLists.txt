cmake_minimum_required(VERSION 3.18)
file(STRINGS include/whorl.h version_line REGEX "define WHORL_VERSION")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(Whorl VERSION ${version} LANGUAGES C DESCRIPTION "A compiler for fast transforms")

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" is_top_level)
option(WHORL_TESTS "Build the tests and benchmarks, if cmocka, Zydis and FFTW are present" OFF)
option(WHORL_WERROR "Treat warnings as errors" OFF)
if(is_top_level AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  set(CMAKE_C_FLAGS_RELEASE "-O2" CACHE STRING "" FORCE)
endif()

if(is_top_level)
  set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Where libraries are installed")
endif()
include(GNUInstallDirs)
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
find_library(ZYDIS_LIBRARY Zydis)
find_library(CAPSTONE_LIBRARY capstone)

# The interpreter must round each operation, as the emitted code does: hence no contraction.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wno-unused-parameter
                    -Wno-missing-field-initializers -Wstrict-prototypes -ffp-contract=off -fno-plt
                    -fno-semantic-interposition $<$<BOOL:${WHORL_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE)

# The core. The tool and the tests link its objects, and so can use what the libraries hide.
set(core_patterns base machine formula rules kernel loops emit run search plan dist)
list(TRANSFORM core_patterns REPLACE ".+" "src/\\0/*.c")
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS ${core_patterns})
add_library(whorl_core OBJECT ${core_sources})
target_include_directories(whorl_core PUBLIC include src)
target_link_libraries(whorl_core PUBLIC Threads::Threads m)

if(SKBUILD)
  include(cmake/python.cmake)
  return()
endif()

add_library(whorl SHARED $<TARGET_OBJECTS:whorl_core>)
set_target_properties(whorl PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_link_libraries(whorl PRIVATE Threads::Threads m)

# One object with its internal names made local, so that they cannot clash with a program's; and any further files.
function(add_sealed_archive name objects)
  add_custom_command(OUTPUT ${objects}.o
    COMMAND ${CMAKE_LINKER} -r -o ${objects}.o $<TARGET_OBJECTS:${objects}>
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${objects}.o
    DEPENDS ${objects} $<TARGET_OBJECTS:${objects}> COMMAND_EXPAND_LISTS VERBATIM)
  add_library(${name} STATIC ${PROJECT_BINARY_DIR}/${objects}.o ${ARGN})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
endfunction()

add_sealed_archive(whorl_static whorl_core)
set_target_properties(whorl_static PROPERTIES OUTPUT_NAME whorl)
target_link_libraries(whorl_static INTERFACE pthread m)

foreach(library whorl whorl_static)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  add_library(Whorl::${library} ALIAS ${library})
endforeach()

include(cmake/mpi.cmake)
include(cmake/fftw.cmake)
include(cmake/gpu.cmake)

include(cmake/embed.cmake)
file(GLOB_RECURSE tool_sources CONFIGURE_DEPENDS src/gen/*.c src/cli/*.c)
list(FILTER tool_sources EXCLUDE REGEX "/main\\.c$")
add_library(whorl_commands OBJECT ${tool_sources} ${PROJECT_BINARY_DIR}/embedded_files.c)
target_link_libraries(whorl_commands PUBLIC whorl_core ${CMAKE_DL_LIBS})
if(ZYDIS_LIBRARY)
  target_compile_definitions(whorl_commands PRIVATE WHORL_HAVE_ZYDIS)
  target_link_libraries(whorl_commands PUBLIC ${ZYDIS_LIBRARY})
endif()
if(CAPSTONE_LIBRARY)
  target_compile_definitions(whorl_commands PRIVATE WHORL_HAVE_CAPSTONE)
endif()
add_executable(whorl_tool src/cli/main.c)
set_target_properties(whorl_tool PROPERTIES OUTPUT_NAME whorl)
target_link_libraries(whorl_tool PRIVATE whorl_commands whorl_gpu_objects whorl_core)
if(MPI_C_FOUND)
  file(GLOB mpi_tool_sources CONFIGURE_DEPENDS src/cli_mpi/*.c)
  add_executable(whorl_mpi_tool ${mpi_tool_sources})
  set_target_properties(whorl_mpi_tool PROPERTIES OUTPUT_NAME whorl-mpi)
  target_link_libraries(whorl_mpi_tool PRIVATE whorl_commands whorl_gpu_objects whorl_core whorl_mpi_objects MPI::MPI_C)
endif()

include(cmake/install.cmake)
if(is_top_level)
  include(cmake/package.cmake)
endif()

if(WHORL_TESTS AND CMAKE_CROSSCOMPILING)
  include(tests/cross.cmake)
elseif(WHORL_TESTS)
  add_subdirectory(bench)
  find_library(CMOCKA_LIBRARY cmocka)
  find_library(FFTWL_LIBRARY fftw3l)
  set(WHORL_TEST_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with SciPy and pytest")
  include(cmake/python.cmake)
  if(CMOCKA_LIBRARY AND ZYDIS_LIBRARY AND FFTWL_LIBRARY)
    enable_testing()
    add_subdirectory(tests)
  endif()
endif()
