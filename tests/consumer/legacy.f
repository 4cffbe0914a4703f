c     FFTW's legacy interface. Each line of output depends on a whole result.
      program legacy
      implicit none
      include 'fftw3.f'
      integer nx, ny, nz
      parameter (nx = 10, ny = 6, nz = 7)
      double complex z(nx,ny,nz), w(nx,ny,nz), h(nx/2+1,ny,nz)
      double precision r(nx,ny,nz), s(nx,ny,nz), t(nx,ny,nz)
      double precision u(nx,ny,nz), adds, muls, fmas
      complex c(nx*ny), d(nx*ny)
      integer*8 plan
      integer ok, at, n(2), ins(2), outs(2), kinds(2)
      external put, get
      data n /nx, ny/, ins /1, nx/, outs /ny, 1/
      data kinds /FFTW_REDFT10, FFTW_RODFT11/

      call dfftw_init_threads(ok)
      call dfftw_plan_with_nthreads(2)
      call dfftw_plan_dft_3d(plan, nx, ny, nz, z, w, FFTW_BACKWARD,
     &     FFTW_MEASURE)
      call fill(z, 2*nx*ny*nz)
      call fill(r, nx*ny*nz)
      call fill(u, nx*ny*nz)
      call dfftw_execute_dft(plan, z, w)
      call dfftw_flops(plan, adds, muls, fmas)
      if (ok .eq. 0 .or. adds .lt. nx*ny*nz) stop 1
      call finish(plan, w, 2*nx*ny*nz)

      at = 0
      call dfftw_export_wisdom(put, at)
      call put(char(0), at)
      call dfftw_forget_wisdom()
      at = 0
      call dfftw_import_wisdom(ok, get, at)
      call dfftw_plan_dft_3d(plan, nx, ny, nz, z, w, FFTW_BACKWARD,
     &     FFTW_WISDOM_ONLY)
      if (ok .eq. 0 .or. plan .eq. 0) stop 2
      call dfftw_execute(plan)
      call finish(plan, w, 2*nx*ny*nz)

      call dfftw_plan_dft_r2c_3d(plan, nx, ny, nz, r, h, FFTW_ESTIMATE)
      call dfftw_execute_dft_r2c(plan, r, h)
      call finish(plan, h, 2*(nx/2+1)*ny*nz)
      call dfftw_plan_many_dft_c2r(plan, 2, n, nz, h, (/nx/2+1, ny/),
     &     1, (nx/2+1)*ny, s, n, nz, 1, FFTW_ESTIMATE)
      call dfftw_execute_dft_c2r(plan, h, s)
      call finish(plan, s, nx*ny*nz)

      call dfftw_plan_r2r_3d(plan, nx, ny, nz, r, s, FFTW_REDFT00,
     &     FFTW_DHT, FFTW_RODFT10, FFTW_ESTIMATE)
      call dfftw_execute_r2r(plan, r, s)
      call finish(plan, s, nx*ny*nz)
      call dfftw_plan_r2r(plan, 2, n, r, s, kinds, FFTW_ESTIMATE)
      call dfftw_execute_r2r(plan, r, s)
      call finish(plan, s, nx*ny)
      call dfftw_plan_guru_r2r(plan, 2, n, ins, outs, 1, nz, nx*ny,
     &     nx*ny, r, s, kinds, FFTW_ESTIMATE)
      call dfftw_execute_r2r(plan, r, s)
      call finish(plan, s, nx*ny*nz)
      call dfftw_plan_guru_dft_r2c(plan, 2, n, ins, outs, 0, 0, 0, 0,
     &     r, w, FFTW_ESTIMATE)
      call dfftw_execute_dft_r2c(plan, r, w)
      call finish(plan, w, 2*nx*ny)
      call dfftw_plan_guru_split_dft(plan, 2, n, ins, outs, 0, 0, 0, 0,
     &     r, u, s, t, FFTW_ESTIMATE)
      call dfftw_execute_split_dft(plan, r, u, s, t)
      call finish(plan, t, nx*ny)

      c = reshape(cmplx(z), (/nx*ny/))
      call sfftw_plan_dft_2d(plan, nx, ny, c, d, FFTW_FORWARD,
     &     FFTW_ESTIMATE)
      call sfftw_execute_dft(plan, c, d)
      call sfftw_destroy_plan(plan)
      print *, 'single', sum(abs(d - c))
      call dfftw_cleanup_threads()
      end

      subroutine fill(x, n)
      double precision x(n)
      x = (/(sin(dble(i) ** 2), i = 1, n)/)
      end

      subroutine finish(plan, x, n)
      integer*8 plan
      double precision x(n)
      print *, 'double', sum(abs(x + (/(cos(dble(i)), i = 1, n)/)))
      call dfftw_destroy_plan(plan)
      end

      subroutine put(c, at)
      character c, text(100000)
      integer at
      common /wisdom/ text
      at = at + 1
      text(at) = c
      end

      subroutine get(c, at)
      character text(100000)
      integer c, at
      common /wisdom/ text
      at = at + 1
      c = ichar(text(at))
      if (c .eq. 0) c = -1
      end
