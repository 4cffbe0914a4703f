# Writes FFTW's C and Fortran headers into fftw_headers, from src/fftw/interface.txt and mpi/interface.txt.
set(fftw_headers ${PROJECT_BINARY_DIR}/include/whorl-fftw)

# Each C type of a parameter, and its Fortran declaration.
set(fortran_parameters
    "int" "integer(C_INT), value"
    "unsigned" "integer(C_INT), value"
    "size_t" "integer(C_SIZE_T), value"
    "ptrdiff_t" "integer(C_INTPTR_T), value"
    "MPI_Comm" "integer(C_INT32_T), value"
    "ptrdiff_t *" "integer(C_INTPTR_T), intent(out)"
    "const ptrdiff_t *" "integer(C_INTPTR_T), dimension(*), intent(in)"
    "double" "real(C_DOUBLE), value"
    "@r2r_kind" "integer(C_FFTW_R2R_KIND), value"
    "@plan" "type(C_PTR), value"
    "void *" "type(C_PTR), value"
    "FILE *" "type(C_PTR), value"
    "@write_char_func" "type(C_FUNPTR), value"
    "@read_char_func" "type(C_FUNPTR), value"
    "@parallel_loop_func" "type(C_FUNPTR), value"
    "double *" "real(C_DOUBLE), intent(out)"
    "@real *" "real(@real), dimension(*), intent(inout)"
    "@complex *" "complex(@real_COMPLEX), dimension(*), intent(inout)"
    "const char *" "character(C_CHAR), dimension(*), intent(in)"
    "const int *" "integer(C_INT), dimension(*), intent(in)"
    "const @r2r_kind *" "integer(C_FFTW_R2R_KIND), dimension(*), intent(in)"
    "const @iodim *" "type(@iodim), dimension(*), intent(in)"
    "const @iodim64 *" "type(@iodim64), dimension(*), intent(in)")

function(fortran_interface out result name parameters)
  string(REPLACE ", " ";" parameters "${parameters}")
  list(REMOVE_ITEM parameters void)
  set(names "")
  set(declarations "")
  foreach(parameter IN LISTS parameters)
    string(REGEX MATCH "^(.*[ *])([a-z0-9_]+)$" matched "${parameter}")
    string(STRIP "${CMAKE_MATCH_1}" type)
    list(FIND fortran_parameters "${type}" at)
    if(at LESS 0)
      message(FATAL_ERROR "no Fortran type for '${parameter}' of ${name}")
    endif()
    math(EXPR at "${at} + 1")
    list(GET fortran_parameters ${at} declaration)
    list(APPEND names ${CMAKE_MATCH_2})
    string(APPEND declarations "      ${declaration} :: ${CMAKE_MATCH_2}\n")
  endforeach()
  list(JOIN names ", " names)
  set(sort function)
  set(symbol ${name})
  if(parameters MATCHES MPI_Comm)
    # Fortran's communicator is an integer, so C needs a second entry.
    set(symbol ${name}_f03)
    string(REPLACE "MPI_Comm" "MPI_Fint" parameters "${parameters}")
    list(JOIN parameters ", " parameters)
    string(REPLACE "comm" "MPI_Comm_f2c(comm)" arguments "${names}")
    string(REGEX REPLACE "^[^v].*" "return " verb "${result}")
    string(REPLACE "void " "" verb "${verb}")
    set(f03_entries "${f03_entries}WHORL_API ${result}${symbol}(${parameters}) { ${verb}${name}(${arguments}); }\n" PARENT_SCOPE)
  endif()
  if(result STREQUAL "void ")
    set(sort subroutine)
  elseif(result STREQUAL "int ")
    string(APPEND declarations "      integer(C_INT) :: ${name}\n")
  elseif(result STREQUAL "ptrdiff_t ")
    string(APPEND declarations "      integer(C_INTPTR_T) :: ${name}\n")
  elseif(result STREQUAL "double ")
    string(APPEND declarations "      real(C_DOUBLE) :: ${name}\n")
  else()
    string(APPEND declarations "      type(C_PTR) :: ${name}\n")
  endif()
  set(${out} "${${out}}
    ${sort} ${name}( &
        ${names}) &
        bind(C, name='${symbol}')
      import
${declarations}    end ${sort}
" PARENT_SCOPE)
endfunction()

function(in_precision out text prefix real)
  string(REPLACE "@real" "${real}" text "${text}")
  string(REPLACE "@" "${prefix}" text "${text}")
  set(${out} "${text}" PARENT_SCOPE)
endfunction()

# Sets the pieces of the headers in the caller's scope.
function(read_description description)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${description})
  set(pieces c_constants c_kinds c_functions f77 f03_constants f03_functions f03_entries)
  foreach(name IN LISTS pieces)
    set(${name} "")
  endforeach()
  file(STRINGS ${description} lines REGEX "^[^#]")
  foreach(line IN LISTS lines)
    if(line MATCHES "^(value|kind|flag) ([A-Z0-9_]+) (-?[0-9]+)(.*)$")
      set(name FFTW_${CMAKE_MATCH_2})
      if(CMAKE_MATCH_1 STREQUAL "kind")
        list(APPEND c_kinds "    ${name} = ${CMAKE_MATCH_3}")
      elseif(CMAKE_MATCH_1 STREQUAL "flag")
        string(APPEND c_constants "#define ${name} (${CMAKE_MATCH_3}U)\n")
      else()
        string(APPEND c_constants "#define ${name} (${CMAKE_MATCH_3}${CMAKE_MATCH_4})\n")
      endif()
      if(NOT CMAKE_MATCH_4) # Fortran programs may have a real constant of that name already
        string(APPEND f77 "      INTEGER ${name}\n      PARAMETER (${name}=${CMAKE_MATCH_3})\n")
        string(APPEND f03_constants "  integer(C_INT), parameter :: ${name} = ${CMAKE_MATCH_3}\n")
      endif()
    elseif(line MATCHES "^(.*[ *])(@[a-z0-9_]+)\\((.*)\\)$")
      string(APPEND c_functions "${line};\n")
      if(NOT CMAKE_MATCH_2 STREQUAL "@execute")
        fortran_interface(f03_functions "${CMAKE_MATCH_1}" ${CMAKE_MATCH_2} "${CMAKE_MATCH_3}")
      endif()
    else()
      message(FATAL_ERROR "${description}: cannot read '${line}'")
    endif()
  endforeach()
  foreach(name IN LISTS pieces)
    set(${name} "${${name}}" PARENT_SCOPE)
  endforeach()
endfunction()

set(fortran_heading "! FFTW 3.3's interface, as Whorl provides it. MIT licence. Generated.\n")

function(write_fftw_interface description template)
  read_description(${description})
  string(PREPEND c_functions [[
#ifdef WHORL_FFTW_NATIVE_COMPLEX
typedef @native @complex;
#else
typedef @real @complex[2];
#endif
typedef struct @plan_s *@plan;
typedef struct fftw_iodim_do_not_use_me @iodim;
typedef struct fftw_iodim64_do_not_use_me @iodim64;
typedef enum fftw_r2r_kind_do_not_use_me @r2r_kind;
typedef void (*@write_char_func)(char c, void *data);
typedef int (*@read_char_func)(void *data);
typedef void (*@parallel_loop_func)(void *(*work)(char *), char *jobs, size_t job_bytes, int count, void *data);
extern const char @version[], @cc[], @codelet_optim[];
]])
  list(JOIN c_kinds ",\n" c_kinds)
  set(prefixes fftw_ fftwf_ fftwl_ fftwq_)
  set(reals double float "long double" whorl_quad)
  set(natives "double _Complex" "float _Complex" "long double _Complex" whorl_quad_complex)
  foreach(prefix real native IN ZIP_LISTS prefixes reals natives)
    string(REPLACE "@native" "${native}" text "${c_functions}")
    in_precision(c_${prefix} "${text}" ${prefix} "${real}")
  endforeach()
  configure_file(${template} ${fftw_headers}/fftw3.h)

  set(f03 "
  type, bind(C) :: @iodim
    integer(C_INT) :: n, is, os
  end type
  type, bind(C) :: @iodim64
    integer(C_INTPTR_T) :: n, is, os
  end type

  interface${f03_functions}  end interface
")
  in_precision(double "${f03}" fftw_ C_DOUBLE)
  in_precision(single "${f03}" fftwf_ C_FLOAT)
  file(CONFIGURE OUTPUT ${fftw_headers}/fftw3.f CONTENT "${fortran_heading}${f77}")
  file(CONFIGURE OUTPUT ${fftw_headers}/fftw3.f03
       CONTENT "${fortran_heading}  integer, parameter :: C_FFTW_R2R_KIND = C_INT32_T\n${f03_constants}${double}${single}")
endfunction()

write_fftw_interface(${PROJECT_SOURCE_DIR}/src/fftw/interface.txt ${PROJECT_SOURCE_DIR}/src/fftw/fftw3.h.in)

function(write_fftw_mpi_interface description template)
  read_description(${description})
  set(prefixes fftw_ fftwf_ fftwl_)
  set(reals double float "long double")
  foreach(prefix real IN ZIP_LISTS prefixes reals)
    in_precision(c_${prefix} "${c_functions}" ${prefix} "${real}")
    in_precision(entries "${f03_entries}" ${prefix} "${real}")
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/${prefix}mpi_f03.c CONTENT "#include \"fftw/mpi/layer.h\"\n${entries}")
  endforeach()
  configure_file(${template} ${fftw_headers}/fftw3-mpi.h)
  in_precision(double "${f03_functions}" fftw_ C_DOUBLE)
  in_precision(single "${f03_functions}" fftwf_ C_FLOAT)
  file(CONFIGURE OUTPUT ${fftw_headers}/fftw3-mpi.f03 CONTENT "${fortran_heading}  include 'fftw3.f03'
  integer(C_INTPTR_T), parameter :: FFTW_MPI_DEFAULT_BLOCK = 0
${f03_constants}
  interface${double}${single}  end interface
")
endfunction()

if(MPI_C_FOUND)
  write_fftw_mpi_interface(${PROJECT_SOURCE_DIR}/src/fftw/mpi/interface.txt ${PROJECT_SOURCE_DIR}/src/fftw/mpi/fftw3-mpi.h.in)
endif()
