! A simulation that decomposes its own blocks where they lie, as time goes on. This is in_situ.c in Fortran.
!
!     mpif90 "$(pkg-config --variable=includedir tenfold)/tenfold.f90" in_situ.f90 $(pkg-config --libs tenfold) -o in_situ
!     mpirun -np 4 ./in_situ
!
! The field is three Gaussian puffs that drift and spread, so it has CP rank 3, and each component of the model is one
! puff. The models go to step_0.npz, step_1.npz and so on.
program in_situ
    use, intrinsic :: iso_fortran_env, only: error_unit
    use mpi_f08
    use tenfold
    implicit none

    integer, parameter :: order = 3, puffs = 3, steps = 3
    integer(c_int64_t), parameter :: lengths(order) = [48, 40, 32]
    integer(c_int64_t) :: offsets(order), extents(order)
    real(c_double), allocatable, target :: field(:, :, :)
    type(c_ptr) :: options, context, tensor, model = c_null_ptr
    integer :: provided, process, step

    call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
    call MPI_Comm_rank(MPI_COMM_WORLD, process)
    call find_subdomain()
    allocate (field(extents(1), extents(2), extents(3)))

    call check(tenfold_options_create(options))
    call check(tenfold_options_set_number(options, "rank", real(puffs, c_double)))
    call check(tenfold_options_set(options, "starts", "3"))
    call check(tenfold_context_create(MPI_COMM_WORLD%MPI_VAL, c_null_ptr, context))

    ! Lent once, and never copied or changed. The strides say that the first index runs fastest.
    call check(tenfold_tensor_lend(context, TENFOLD_FLOAT64, order, lengths, offsets, extents, &
                                   [1_c_int64_t, extents(1), extents(1) * extents(2)], c_loc(field), tensor))
    do step = 0, steps - 1
        call advance()
        call analyse()
    end do

    call tenfold_model_free(model)
    call tenfold_tensor_free(tensor)
    call tenfold_context_free(context)
    call tenfold_options_free(options)
    call MPI_Finalize()

contains

    subroutine find_subdomain()
        integer :: processes, parts(order), place, n
        parts = 0
        call MPI_Comm_size(MPI_COMM_WORLD, processes)
        call MPI_Dims_create(processes, order, parts)
        do n = 1, order
            place = mod(process / product(parts(:n - 1)), parts(n))
            offsets(n) = lengths(n) * place / parts(n)
            extents(n) = lengths(n) * (place + 1) / parts(n) - offsets(n)
        end do
    end subroutine

    subroutine advance()
        real(c_double), parameter :: origins(order, puffs) = reshape([10, 10, 24, 22, 30, 8, 34, 20, 16], [order, puffs])
        real(c_double) :: variance, distance(order)
        integer :: i, j, k, puff
        variance = 16 + 2 * step
        field = 0
        do puff = 1, puffs
            do concurrent (i=1:size(field, 1), j=1:size(field, 2), k=1:size(field, 3))
                distance = real(offsets + [i - step, j, k] - 1, c_double) - origins(:, puff)
                field(i, j, k) = field(i, j, k) + puff * exp(-sum(distance**2) / (2 * variance)) / variance**1.5
            end do
        end do
    end subroutine

    ! The last step's model is a good start for this one.
    subroutine analyse()
        type(c_ptr) :: previous, report
        real(c_double) :: along_x(puffs, lengths(1))
        character(32) :: path
        previous = model
        write (path, '(a, i0, a)') "step_", step, ".npz"
        call check(tenfold_decompose(tensor, TENFOLD_CP, options, previous, model, report))
        call check(tenfold_model_write(model, path))
        call check(tenfold_model_factor(model, 0, along_x))
        if (process == 0) print '(2a, 3i3, a, es8.1)', trim(path), ": puffs at x =", maxloc(abs(along_x), 2) - 1, &
            ", relative error", tenfold_report_number(report, "relative_error")
        call tenfold_report_free(report)
        call tenfold_model_free(previous)
    end subroutine

    subroutine check(status)
        integer(c_int), intent(in) :: status
        if (status == TENFOLD_OK) return
        write (error_unit, '(a)') tenfold_last_error()
        call MPI_Abort(MPI_COMM_WORLD, status)
    end subroutine
end program
