! A simulation that archives its field at every step, from its own blocks. This is in_situ.c in Fortran.
!
!     mpif90 "$(pkg-config --variable=includedir tenfold)/tenfold.f90" in_situ.f90 $(pkg-config --libs tenfold) -o in_situ
!     mpirun -np 4 ./in_situ        runs from the start, and makes puffs.tenfold
!     mpirun -np 3 ./in_situ 8      restarts after step 8
!
! The field is three Gaussian puffs that drift and spread, so a CP model of rank 3 has one puff in each component. At
! each whole hour such a model goes to step_0.npz, step_1.npz and so on.
program in_situ
    use, intrinsic :: iso_fortran_env, only: error_unit
    use mpi_f08
    use tenfold
    implicit none

    integer, parameter :: order = 3, puffs = 3, steps_in_hour = 8, last_step = 16
    integer(c_int64_t), parameter :: lengths(order) = [48, 40, 32]
    integer(c_int64_t) :: offsets(order), extents(order)
    real(c_double), allocatable, target :: field(:, :, :)
    type(c_ptr) :: options, context, tensor, archive, model = c_null_ptr
    integer :: provided, process, step, restart_step = -1
    real(c_double) :: hours
    character(16) :: argument

    call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
    call MPI_Comm_rank(MPI_COMM_WORLD, process)
    call get_command_argument(1, argument)
    if (len_trim(argument) > 0) read (argument, *) restart_step
    call find_subdomain()
    allocate (field(extents(1), extents(2), extents(3)))

    call check(tenfold_options_create(options))
    call check(tenfold_options_set_number(options, "rank", real(puffs, c_double)))
    call check(tenfold_options_set(options, "starts", "3"))
    call check(tenfold_context_create(MPI_COMM_WORLD%MPI_VAL, c_null_ptr, context))

    ! Lent once, and never changed. The strides say that the first index runs fastest.
    call check(tenfold_tensor_lend(context, TENFOLD_FLOAT64, order, lengths, offsets, extents, &
                                   [1_c_int64_t, extents(1), extents(1) * extents(2)], c_loc(field), tensor))
    call open_archive()
    do step = restart_step + 1, last_step
        hours = real(step, c_double) / steps_in_hour
        call advance()
        call check(tenfold_writer_put(archive, "concentration", "time,x,y,z", tensor))
        call check(tenfold_writer_end_step(archive, hours))
        if (mod(step, steps_in_hour) /= 0) cycle
        call check(tenfold_writer_flush(archive)) ! as whenever the simulation saves a state to restart from
        call analyse()
    end do

    call check(tenfold_writer_close(archive))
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
        variance = 16 + 2 * hours
        field = 0
        do puff = 1, puffs
            do concurrent (i=1:size(field, 1), j=1:size(field, 2), k=1:size(field, 3))
                distance = real(offsets + [i, j, k] - 1, c_double) - origins(:, puff) - [1, 0, 0] * hours
                field(i, j, k) = field(i, j, k) + puff * exp(-sum(distance**2) / (2 * variance)) / variance**1.5
            end do
        end do
    end subroutine

    subroutine open_archive()
        type(c_ptr) :: bounds
        call check(tenfold_options_create(bounds))
        call check(tenfold_options_set(bounds, "max-error", "concentration=1e-6"))
        call check(tenfold_writer_open(context, "puffs.tenfold", bounds, archive))
        call check(tenfold_writer_set_text(archive, "time", "units", "hours since 2030-01-01"))
        call check(tenfold_writer_set_text(archive, "concentration", "units", "kg m-3"))
        ! Drops the steps that are about to be computed again.
        call check(tenfold_writer_rewind(archive, real(restart_step, c_double) / steps_in_hour))
        call tenfold_options_free(bounds)
    end subroutine

    ! The last hour's model is a good start for this one.
    subroutine analyse()
        type(c_ptr) :: previous, report
        real(c_double) :: along_x(puffs, lengths(1))
        character(32) :: path
        previous = model
        write (path, '(a, i0, a)') "step_", step / steps_in_hour, ".npz"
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
