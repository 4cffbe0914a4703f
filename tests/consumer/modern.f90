! FFTW's Fortran 2003 interface. Each line of output depends on a whole result.
program modern
  use, intrinsic :: iso_c_binding
  implicit none
  include 'fftw3.f03'
  integer, parameter :: nx = 12, ny = 35
  real(C_DOUBLE), pointer :: padded(:, :)
  complex(C_DOUBLE_COMPLEX), pointer :: spectrum(:, :)
  real(C_FLOAT) :: x(nx, ny), y(ny, nx)
  type(C_PTR) :: memory, plan
  integer :: i

  memory = fftw_alloc_complex(int((nx / 2 + 1) * ny, C_SIZE_T))
  call c_f_pointer(memory, padded, [nx + 2, ny])
  call c_f_pointer(memory, spectrum, [nx / 2 + 1, ny])
  if (fftw_init_threads() == 0 .or. fftw_alignment_of(padded) /= 0) stop 1
  call fftw_set_timelimit(0.5d0)
  plan = fftw_plan_dft_r2c_2d(ny, nx, padded, spectrum, flags=FFTW_PATIENT)
  padded = reshape([(sin(dble(i)**2), i=1, size(padded))], shape(padded))
  x = real(padded(1:nx, :))
  call fftw_execute_dft_r2c(plan, padded, spectrum)
  call fftw_destroy_plan(plan)
  print *, 'double', sum(abs(padded + reshape([(cos(dble(i)), i=1, size(padded))], shape(padded))))
  if (fftw_export_wisdom_to_filename('wisdom' // C_NULL_CHAR) == 0) stop 2
  if (fftw_import_wisdom_from_filename('wisdom' // C_NULL_CHAR) == 0) stop 3
  call fftw_free(memory)

  plan = fftwf_plan_guru64_r2r(1, [fftwf_iodim64(nx, 1, ny)], 1, [fftwf_iodim64(ny, nx, 1)], x, y, &
                               [FFTW_REDFT01], FFTW_ESTIMATE)
  call fftwf_execute_r2r(plan, x, y)
  call fftwf_destroy_plan(plan)
  print *, 'single', sum(abs(y - transpose(x)))
end program
