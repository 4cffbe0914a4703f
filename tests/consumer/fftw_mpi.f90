! FFTW's MPI interface from Fortran 2003. It prints a number that depends on a whole result.
program distributed
  use, intrinsic :: iso_c_binding
  implicit none
  include 'mpif.h'
  include 'fftw3-mpi.f03'
  integer(C_INTPTR_T), parameter :: nx = 14, ny = 9
  integer(C_INTPTR_T) :: room, rows, first_row, columns, first_column, i, j
  complex(C_FLOAT_COMPLEX), pointer :: x(:, :), y(:, :)
  type(C_PTR) :: memory, plan
  real :: own, total
  integer :: status, rank

  call MPI_Init(status)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, status)
  call fftwf_mpi_init()
  room = fftwf_mpi_local_size_2d_transposed(ny, nx, MPI_COMM_WORLD, rows, first_row, columns, first_column)
  memory = fftwf_alloc_complex(room)
  call c_f_pointer(memory, x, [nx, rows])
  call c_f_pointer(memory, y, [ny, columns])
  plan = fftwf_mpi_plan_dft_2d(ny, nx, x, y, MPI_COMM_WORLD, FFTW_FORWARD, ior(FFTW_MEASURE, FFTW_MPI_TRANSPOSED_OUT))
  forall (i=1:nx, j=1:rows) x(i, j) = cmplx(sin(real(i * (j + first_row))), i)
  call fftwf_mpi_execute_dft(plan, x, y)
  own = sum([((abs(y(i, j) - i * (j + first_column)), i=1, ny), j=1, columns)])
  call MPI_Reduce(own, total, 1, MPI_REAL, MPI_SUM, 0, MPI_COMM_WORLD, status)
  if (rank == 0) print *, total
  call fftwf_destroy_plan(plan)
  call MPI_Finalize(status)
end program
