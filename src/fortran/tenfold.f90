! Tenfold for Fortran 2018. Compile this file with your program, and link with `pkg-config --libs tenfold`.
!
! The functions are those of tenfold.h, which says what each does. Handles are of type(c_ptr), and c_null_ptr stands for
! no options or no starting model. Texts are Fortran's, less their trailing blanks. An array that C lets be NULL is
! optional. Modes and indices count from 0, and matrices are in C order, so a factor is `factor(rank, length)`.

! The C functions that take or give texts, which the module tenfold converts.
module tenfold_c_texts
    use, intrinsic :: iso_c_binding
    implicit none

    interface
        type(c_ptr) function c_version() bind(C, name="tenfold_version")
            import
        end function
        type(c_ptr) function c_formats() bind(C, name="tenfold_formats")
            import
        end function
        type(c_ptr) function c_last_error() bind(C, name="tenfold_last_error")
            import
        end function
        integer(c_int) function c_options_set(options, name, value) bind(C, name="tenfold_options_set")
            import
            type(c_ptr), value :: options
            character(kind=c_char), intent(in) :: name(*), value(*)
        end function
        integer(c_int) function c_options_set_number(options, name, value) bind(C, &
                name="tenfold_options_set_number")
            import
            type(c_ptr), value :: options
            character(kind=c_char), intent(in) :: name(*)
            real(c_double), value :: value
        end function
        type(c_ptr) function c_options_get(options, name) bind(C, name="tenfold_options_get")
            import
            type(c_ptr), value :: options
            character(kind=c_char), intent(in) :: name(*)
        end function
        type(c_ptr) function c_report_json(report) bind(C, name="tenfold_report_json")
            import
            type(c_ptr), value :: report
        end function
        real(c_double) function c_report_number(report, path) bind(C, name="tenfold_report_number")
            import
            type(c_ptr), value :: report
            character(kind=c_char), intent(in) :: path(*)
        end function
        type(c_ptr) function c_report_text(report, path) bind(C, name="tenfold_report_text")
            import
            type(c_ptr), value :: report
            character(kind=c_char), intent(in) :: path(*)
        end function
        integer(c_int64_t) function c_report_length(report, path) bind(C, name="tenfold_report_length")
            import
            type(c_ptr), value :: report
            character(kind=c_char), intent(in) :: path(*)
        end function
        integer(c_int) function c_tensor_read(context, path, options, tensor) bind(C, name="tenfold_tensor_read")
            import
            type(c_ptr), value :: context, options
            character(kind=c_char), intent(in) :: path(*)
            type(c_ptr), intent(out) :: tensor
        end function
        integer(c_int) function c_tensor_open(context, path, options, tensor) bind(C, name="tenfold_tensor_open")
            import
            type(c_ptr), value :: context, options
            character(kind=c_char), intent(in) :: path(*)
            type(c_ptr), intent(out) :: tensor
        end function
        integer(c_int) function c_tensor_write(tensor, path) bind(C, name="tenfold_tensor_write")
            import
            type(c_ptr), value :: tensor
            character(kind=c_char), intent(in) :: path(*)
        end function
        type(c_ptr) function c_tensor_storage(tensor) bind(C, name="tenfold_tensor_storage")
            import
            type(c_ptr), value :: tensor
        end function
        integer(c_int) function c_tensor_set_names(tensor, names) bind(C, name="tenfold_tensor_set_names")
            import
            type(c_ptr), value :: tensor
            character(kind=c_char), intent(in) :: names(*)
        end function
        integer(c_int) function c_table_describe(context, description, entries, model, options, report) &
                bind(C, name="tenfold_table_describe")
            import
            type(c_ptr), value :: context, model, options
            character(kind=c_char), intent(in) :: description(*)
            integer(c_int64_t), value :: entries
            type(c_ptr), intent(out) :: report
        end function
        integer(c_int) function c_tensor_uses_file(tensor, path) bind(C, name="tenfold_tensor_uses_file")
            import
            type(c_ptr), value :: tensor
            character(kind=c_char), intent(in) :: path(*)
        end function
        integer(c_int) function c_model_read(context, path, model) bind(C, name="tenfold_model_read")
            import
            type(c_ptr), value :: context
            character(kind=c_char), intent(in) :: path(*)
            type(c_ptr), intent(out) :: model
        end function
        integer(c_int) function c_model_write(model, path) bind(C, name="tenfold_model_write")
            import
            type(c_ptr), value :: model
            character(kind=c_char), intent(in) :: path(*)
        end function
        integer(c_int) function c_file_holds_model(context, path, options, holds_model) bind(C, &
                name="tenfold_file_holds_model")
            import
            type(c_ptr), value :: context, options
            character(kind=c_char), intent(in) :: path(*)
            integer(c_int), intent(out) :: holds_model
        end function
        integer(c_int) function c_file_check_output(context, path, for_model) bind(C, &
                name="tenfold_file_check_output")
            import
            type(c_ptr), value :: context
            character(kind=c_char), intent(in) :: path(*)
            integer(c_int), value :: for_model
        end function
        integer(c_int) function c_estimate(context, path, kind, options, report) bind(C, name="tenfold_estimate")
            import
            type(c_ptr), value :: context, options
            character(kind=c_char), intent(in) :: path(*)
            integer(c_int), value :: kind
            type(c_ptr), intent(out), optional :: report
        end function
        integer(c_int) function c_subtensor(tensor, slice, part) bind(C, name="tenfold_subtensor")
            import
            type(c_ptr), value :: tensor
            character(kind=c_char), intent(in) :: slice(*)
            type(c_ptr), intent(out) :: part
        end function
        integer(c_size_t) function c_length(text) bind(C, name="strlen")
            import
            type(c_ptr), value :: text
        end function
    end interface
end module

module tenfold
    use, intrinsic :: iso_c_binding
    use tenfold_c_texts
    implicit none

    integer(c_int), parameter :: TENFOLD_MAX_ORDER = 16
    integer(c_int), parameter :: TENFOLD_OK = 0, TENFOLD_FAILED = 1, TENFOLD_INVALID = 2
    integer(c_int), parameter :: TENFOLD_FLOAT32 = 0, TENFOLD_FLOAT64 = 1, TENFOLD_COMPLEX64 = 2, TENFOLD_COMPLEX128 = 3
    integer(c_int), parameter :: TENFOLD_CP = 0, TENFOLD_TUCKER = 1, TENFOLD_BTD = 2, TENFOLD_LL1 = 3

    ! tenfold_text reads the texts in these.
    type, bind(C) :: tenfold_option_info
        type(c_ptr) :: name, placeholder, default_value, commands, help
    end type
    type, bind(C) :: tenfold_progress
        type(c_ptr) :: phase
        integer(c_int64_t) :: iteration, max_iterations
        real(c_double) :: relative_error, loss, seconds
    end type
    type, bind(C) :: tenfold_reading
        integer(c_int64_t) :: pass
        real(c_double) :: bytes, total_bytes, seconds
    end type

    ! tenfold_context_create takes the integer of `use mpi`, which is comm%MPI_VAL under mpi_f08.
    interface
        type(c_ptr) function tenfold_option_at(index) bind(C)
            import
            integer(c_int), value :: index
        end function
        integer(c_int) function tenfold_options_create(options) bind(C)
            import
            type(c_ptr), intent(out) :: options
        end function
        subroutine tenfold_options_free(options) bind(C)
            import
            type(c_ptr), value :: options
        end subroutine
        integer(c_int) function tenfold_context_create(communicator, options, context) bind(C, &
                name="tenfold_context_create_fortran")
            import
            integer(c_int), value :: communicator
            type(c_ptr), value :: options
            type(c_ptr), intent(out) :: context
        end function
        integer(c_int) function tenfold_context_create_local(options, context) bind(C)
            import
            type(c_ptr), value :: options
            type(c_ptr), intent(out) :: context
        end function
        subroutine tenfold_context_set_progress(context, callback, user_data) bind(C)
            import
            type(c_ptr), value :: context, user_data
            type(c_funptr), value :: callback
        end subroutine
        subroutine tenfold_context_set_reading_progress(context, callback, user_data) bind(C)
            import
            type(c_ptr), value :: context, user_data
            type(c_funptr), value :: callback
        end subroutine
        subroutine tenfold_context_free(context) bind(C)
            import
            type(c_ptr), value :: context
        end subroutine
        subroutine tenfold_report_free(report) bind(C)
            import
            type(c_ptr), value :: report
        end subroutine
        integer(c_int) function tenfold_tensor_create(context, dtype, order, shape, options, tensor) bind(C)
            import
            type(c_ptr), value :: context, options
            integer(c_int), value :: dtype, order
            integer(c_int64_t), intent(in) :: shape(*)
            type(c_ptr), intent(out) :: tensor
        end function
        integer(c_int) function tenfold_tensor_lend(context, dtype, order, shape, offsets, extents, strides, data, &
                tensor) bind(C)
            import
            type(c_ptr), value :: context, data
            integer(c_int), value :: dtype, order
            integer(c_int64_t), intent(in) :: shape(*), offsets(*), extents(*)
            integer(c_int64_t), intent(in), optional :: strides(*)
            type(c_ptr), intent(out) :: tensor
        end function
        integer(c_int) function tenfold_tensor_from_entries(context, dtype, order, shape, count, indices, values, &
                options, tensor) bind(C)
            import
            type(c_ptr), value :: context, options
            integer(c_int), value :: dtype, order
            integer(c_int64_t), intent(in) :: shape(*), indices(*)
            integer(c_int64_t), value :: count
            type(*), intent(in) :: values(*)
            type(c_ptr), intent(out) :: tensor
        end function
        integer(c_int) function tenfold_tensor_read_files(context, count, paths, options, tensor) bind(C)
            import
            type(c_ptr), value :: context, options
            integer(c_int64_t), value :: count
            type(c_ptr), intent(in) :: paths(*)
            type(c_ptr), intent(out) :: tensor
        end function
        integer(c_int) function tenfold_tensor_open_files(context, count, paths, options, tensor) bind(C)
            import
            type(c_ptr), value :: context, options
            integer(c_int64_t), value :: count
            type(c_ptr), intent(in) :: paths(*)
            type(c_ptr), intent(out) :: tensor
        end function
        integer(c_int) function tenfold_tensor_read_to_fit(context, count, paths, kind, options, tensor) bind(C)
            import
            type(c_ptr), value :: context, options
            integer(c_int64_t), value :: count
            type(c_ptr), intent(in) :: paths(*)
            integer(c_int), value :: kind
            type(c_ptr), intent(out) :: tensor
        end function
        integer(c_int) function tenfold_tensor_open_beside(context, count, paths, model, options, tensor) bind(C)
            import
            type(c_ptr), value :: context, model, options
            integer(c_int64_t), value :: count
            type(c_ptr), intent(in) :: paths(*)
            type(c_ptr), intent(out) :: tensor
        end function
        integer(c_int) function tenfold_tensor_order(tensor) bind(C)
            import
            type(c_ptr), value :: tensor
        end function
        type(c_ptr) function tenfold_tensor_shape(tensor) bind(C)
            import
            type(c_ptr), value :: tensor
        end function
        integer(c_int) function tenfold_tensor_dtype(tensor) bind(C)
            import
            type(c_ptr), value :: tensor
        end function
        subroutine tenfold_tensor_allow_overwrite(tensor) bind(C)
            import
            type(c_ptr), value :: tensor
        end subroutine
        type(c_ptr) function tenfold_tensor_block(tensor, offsets, extents, strides) bind(C)
            import
            type(c_ptr), value :: tensor
            integer(c_int64_t), intent(out), optional :: offsets(*), extents(*), strides(*)
        end function
        integer(c_int) function tenfold_tensor_gather(tensor, offsets, extents, values) bind(C)
            import
            type(c_ptr), value :: tensor
            integer(c_int64_t), intent(in), optional :: offsets(*), extents(*)
            type(*), optional :: values(*)
        end function
        integer(c_int) function tenfold_tensor_describe(tensor, options, report) bind(C)
            import
            type(c_ptr), value :: tensor, options
            type(c_ptr), intent(out), optional :: report
        end function
        subroutine tenfold_tensor_free(tensor) bind(C)
            import
            type(c_ptr), value :: tensor
        end subroutine
        integer(c_int) function tenfold_model_create_cp(context, dtype, order, shape, rank, weights, factors, model) &
                bind(C)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: dtype, order
            integer(c_int64_t), intent(in) :: shape(*)
            integer(c_int64_t), value :: rank
            real(c_double), intent(in), optional :: weights(*)
            type(c_ptr), intent(in) :: factors(*)
            type(c_ptr), intent(out) :: model
        end function
        integer(c_int) function tenfold_model_create_terms(context, kind, dtype, order, shape, terms, ranks, cores, &
                factors, model) bind(C)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: kind, dtype, order
            integer(c_int64_t), intent(in) :: shape(*), ranks(*)
            integer(c_int64_t), value :: terms
            type(c_ptr), intent(in) :: cores(*), factors(*)
            type(c_ptr), intent(out) :: model
        end function
        integer(c_int) function tenfold_model_kind(model) bind(C)
            import
            type(c_ptr), value :: model
        end function
        integer(c_int) function tenfold_model_order(model) bind(C)
            import
            type(c_ptr), value :: model
        end function
        type(c_ptr) function tenfold_model_shape(model) bind(C)
            import
            type(c_ptr), value :: model
        end function
        integer(c_int) function tenfold_model_dtype(model) bind(C)
            import
            type(c_ptr), value :: model
        end function
        integer(c_int64_t) function tenfold_model_terms(model) bind(C)
            import
            type(c_ptr), value :: model
        end function
        integer(c_int64_t) function tenfold_model_term_rank(model, term, mode) bind(C)
            import
            type(c_ptr), value :: model
            integer(c_int64_t), value :: term
            integer(c_int), value :: mode
        end function
        type(c_ptr) function tenfold_model_weights(model) bind(C)
            import
            type(c_ptr), value :: model
        end function
        integer(c_int) function tenfold_model_factor(model, mode, values) bind(C)
            import
            type(c_ptr), value :: model
            integer(c_int), value :: mode
            type(*), optional :: values(*)
        end function
        integer(c_int) function tenfold_model_core(model, term, values) bind(C)
            import
            type(c_ptr), value :: model
            integer(c_int64_t), value :: term
            type(*), optional :: values(*)
        end function
        integer(c_int) function tenfold_model_offset(model, shape, values) bind(C)
            import
            type(c_ptr), value :: model
            integer(c_int64_t), intent(out), optional :: shape(*)
            type(*), optional :: values(*)
        end function
        integer(c_int) function tenfold_model_scale(model, shape, values) bind(C)
            import
            type(c_ptr), value :: model
            integer(c_int64_t), intent(out), optional :: shape(*)
            real(c_double), intent(out), optional :: values(*)
        end function
        integer(c_int) function tenfold_model_unpack(model) bind(C)
            import
            type(c_ptr), value :: model
        end function
        integer(c_int) function tenfold_model_describe(model, report) bind(C)
            import
            type(c_ptr), value :: model
            type(c_ptr), intent(out), optional :: report
        end function
        integer(c_int) function tenfold_model_meta(model, report) bind(C)
            import
            type(c_ptr), value :: model
            type(c_ptr), intent(out), optional :: report
        end function
        integer(c_int) function tenfold_model_reconstruct(model, options, tensor) bind(C)
            import
            type(c_ptr), value :: model, options
            type(c_ptr), intent(out) :: tensor
        end function
        integer(c_int) function tenfold_model_values(model, count, indices, values) bind(C)
            import
            type(c_ptr), value :: model
            integer(c_int64_t), value :: count
            integer(c_int64_t), intent(in) :: indices(*)
            type(*) :: values(*)
        end function
        integer(c_int) function tenfold_model_fill(model, tensor, report) bind(C)
            import
            type(c_ptr), value :: model, tensor
            type(c_ptr), intent(out), optional :: report
        end function
        integer(c_int) function tenfold_model_error(model, tensor, report) bind(C)
            import
            type(c_ptr), value :: model, tensor
            type(c_ptr), intent(out), optional :: report
        end function
        integer(c_int) function tenfold_model_compare(a, b, report) bind(C)
            import
            type(c_ptr), value :: a, b
            type(c_ptr), intent(out), optional :: report
        end function
        integer(c_int) function tenfold_model_assess(model, tensor, options, report) bind(C)
            import
            type(c_ptr), value :: model, tensor, options
            type(c_ptr), intent(out), optional :: report
        end function
        integer(c_int) function tenfold_model_match(a, b, options, report) bind(C)
            import
            type(c_ptr), value :: a, b, options
            type(c_ptr), intent(out), optional :: report
        end function
        subroutine tenfold_model_free(model) bind(C)
            import
            type(c_ptr), value :: model
        end subroutine
        integer(c_int) function tenfold_decompose(tensor, kind, options, start, model, report) bind(C)
            import
            type(c_ptr), value :: tensor, options, start
            integer(c_int), value :: kind
            type(c_ptr), intent(out) :: model
            type(c_ptr), intent(out), optional :: report
        end function
        integer(c_int) function tenfold_choose_rank(tensor, options, model, report) bind(C)
            import
            type(c_ptr), value :: tensor, options
            type(c_ptr), intent(out) :: model
            type(c_ptr), intent(out), optional :: report
        end function
        integer(c_int) function tenfold_generate(context, kind, options, tensor, truth) bind(C)
            import
            type(c_ptr), value :: context, options
            integer(c_int), value :: kind
            type(c_ptr), intent(out) :: tensor
            type(c_ptr), intent(out), optional :: truth
        end function
        integer(c_int) function tenfold_estimate_files(context, count, paths, kind, options, report) bind(C)
            import
            type(c_ptr), value :: context, options
            integer(c_int64_t), value :: count
            type(c_ptr), intent(in) :: paths(*)
            integer(c_int), value :: kind
            type(c_ptr), intent(out), optional :: report
        end function
        integer(c_int) function tenfold_bench(context, kind, options, report) bind(C)
            import
            type(c_ptr), value :: context, options
            integer(c_int), value :: kind
            type(c_ptr), intent(out), optional :: report
        end function
        integer(c_int) function tenfold_norm(tensor, p, norm) bind(C)
            import
            type(c_ptr), value :: tensor
            real(c_double), value :: p
            real(c_double), intent(out) :: norm
        end function
        integer(c_int) function tenfold_inner(a, b, product) bind(C)
            import
            type(c_ptr), value :: a, b
            real(c_double), intent(out) :: product(*)
        end function
        integer(c_int) function tenfold_hadamard(a, b, product) bind(C)
            import
            type(c_ptr), value :: a, b
            type(c_ptr), intent(out) :: product
        end function
        integer(c_int) function tenfold_outer(context, dtype, order, shape, vectors, product) bind(C)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: dtype, order
            integer(c_int64_t), intent(in) :: shape(*)
            type(c_ptr), intent(in) :: vectors(*)
            type(c_ptr), intent(out) :: product
        end function
        integer(c_int) function tenfold_mode_product(tensor, mode, rows, matrix, product) bind(C)
            import
            type(c_ptr), value :: tensor
            integer(c_int), value :: mode
            integer(c_int64_t), value :: rows
            type(*), intent(in) :: matrix(*)
            type(c_ptr), intent(out) :: product
        end function
        integer(c_int) function tenfold_mttkrp(tensor, mode, rank, factors, product) bind(C)
            import
            type(c_ptr), value :: tensor
            integer(c_int), value :: mode
            integer(c_int64_t), value :: rank
            type(c_ptr), intent(in) :: factors(*)
            type(*) :: product(*)
        end function
        integer(c_int) function tenfold_unfold(tensor, mode, unfolding) bind(C)
            import
            type(c_ptr), value :: tensor
            integer(c_int), value :: mode
            type(c_ptr), intent(out) :: unfolding
        end function
        integer(c_int) function tenfold_fold(unfolding, mode, order, shape, tensor) bind(C)
            import
            type(c_ptr), value :: unfolding
            integer(c_int), value :: mode, order
            integer(c_int64_t), intent(in) :: shape(*)
            type(c_ptr), intent(out) :: tensor
        end function
        integer(c_int) function tenfold_kronecker(dtype, a_rows, a_columns, a, b_rows, b_columns, b, product) &
                bind(C)
            import
            integer(c_int), value :: dtype
            integer(c_int64_t), value :: a_rows, a_columns, b_rows, b_columns
            type(*), intent(in) :: a(*), b(*)
            type(*) :: product(*)
        end function
        integer(c_int) function tenfold_khatri_rao(dtype, columns, a_rows, a, b_rows, b, product) bind(C)
            import
            integer(c_int), value :: dtype
            integer(c_int64_t), value :: columns, a_rows, b_rows
            type(*), intent(in) :: a(*), b(*)
            type(*) :: product(*)
        end function
        integer(c_int) function tenfold_pseudo_inverse(dtype, rows, columns, values, inverse) bind(C)
            import
            integer(c_int), value :: dtype
            integer(c_int64_t), value :: rows, columns
            type(*), intent(in) :: values(*)
            type(*) :: inverse(*)
        end function
    end interface

    private :: c_version, c_formats, c_last_error, c_options_set, c_options_set_number, c_options_get, &
            c_report_json, c_report_number, c_report_text, c_report_length, c_tensor_read, c_tensor_open, &
            c_tensor_write, c_tensor_storage, c_tensor_set_names, c_tensor_uses_file, c_model_read, c_model_write, &
            c_file_holds_model, c_file_check_output, c_estimate, c_subtensor, c_table_describe, c_length, c_text

contains

    pure function c_text(text)
        character(*), intent(in) :: text
        character(len_trim(text) + 1, c_char) :: c_text
        c_text = trim(text) // c_null_char
    end function

    ! A copy of one of the library's texts, which is empty for NULL.
    function tenfold_text(address) result(text)
        type(c_ptr), intent(in) :: address
        character(:), allocatable :: text
        character(kind=c_char), pointer :: letters(:)
        text = ""
        if (.not. c_associated(address)) return
        call c_f_pointer(address, letters, [c_length(address)])
        text = transfer(letters, repeat(" ", size(letters)))
    end function

    function tenfold_version() result(text)
        character(:), allocatable :: text
        text = tenfold_text(c_version())
    end function

    function tenfold_formats() result(text)
        character(:), allocatable :: text
        text = tenfold_text(c_formats())
    end function

    function tenfold_last_error() result(text)
        character(:), allocatable :: text
        text = tenfold_text(c_last_error())
    end function

    integer(c_int) function tenfold_options_set(options, name, value) result(status)
        type(c_ptr), intent(in) :: options
        character(*), intent(in) :: name, value
        status = c_options_set(options, c_text(name), c_text(value))
    end function

    integer(c_int) function tenfold_options_set_number(options, name, value) result(status)
        type(c_ptr), intent(in) :: options
        character(*), intent(in) :: name
        real(c_double), intent(in) :: value
        status = c_options_set_number(options, c_text(name), value)
    end function

    function tenfold_options_get(options, name) result(text)
        type(c_ptr), intent(in) :: options
        character(*), intent(in) :: name
        character(:), allocatable :: text
        text = tenfold_text(c_options_get(options, c_text(name)))
    end function

    function tenfold_report_json(report) result(text)
        type(c_ptr), intent(in) :: report
        character(:), allocatable :: text
        text = tenfold_text(c_report_json(report))
    end function

    real(c_double) function tenfold_report_number(report, path) result(answer)
        type(c_ptr), intent(in) :: report
        character(*), intent(in) :: path
        answer = c_report_number(report, c_text(path))
    end function

    function tenfold_report_text(report, path) result(text)
        type(c_ptr), intent(in) :: report
        character(*), intent(in) :: path
        character(:), allocatable :: text
        text = tenfold_text(c_report_text(report, c_text(path)))
    end function

    integer(c_int64_t) function tenfold_report_length(report, path) result(answer)
        type(c_ptr), intent(in) :: report
        character(*), intent(in) :: path
        answer = c_report_length(report, c_text(path))
    end function

    integer(c_int) function tenfold_tensor_read(context, path, options, tensor) result(status)
        type(c_ptr), intent(in) :: context, options
        character(*), intent(in) :: path
        type(c_ptr), intent(out) :: tensor
        status = c_tensor_read(context, c_text(path), options, tensor)
    end function

    integer(c_int) function tenfold_tensor_open(context, path, options, tensor) result(status)
        type(c_ptr), intent(in) :: context, options
        character(*), intent(in) :: path
        type(c_ptr), intent(out) :: tensor
        status = c_tensor_open(context, c_text(path), options, tensor)
    end function

    integer(c_int) function tenfold_tensor_write(tensor, path) result(status)
        type(c_ptr), intent(in) :: tensor
        character(*), intent(in) :: path
        status = c_tensor_write(tensor, c_text(path))
    end function

    function tenfold_tensor_storage(tensor) result(text)
        type(c_ptr), intent(in) :: tensor
        character(:), allocatable :: text
        text = tenfold_text(c_tensor_storage(tensor))
    end function

    integer(c_int) function tenfold_tensor_set_names(tensor, names) result(status)
        type(c_ptr), intent(in) :: tensor
        character(*), intent(in) :: names
        status = c_tensor_set_names(tensor, c_text(names))
    end function

    integer(c_int) function tenfold_table_describe(context, description, entries, model, options, report) result(status)
        type(c_ptr), intent(in) :: context, model, options
        character(*), intent(in) :: description
        integer(c_int64_t), intent(in) :: entries
        type(c_ptr), intent(out) :: report
        status = c_table_describe(context, c_text(description), entries, model, options, report)
    end function

    integer(c_int) function tenfold_tensor_uses_file(tensor, path) result(answer)
        type(c_ptr), intent(in) :: tensor
        character(*), intent(in) :: path
        answer = c_tensor_uses_file(tensor, c_text(path))
    end function

    integer(c_int) function tenfold_model_read(context, path, model) result(status)
        type(c_ptr), intent(in) :: context
        character(*), intent(in) :: path
        type(c_ptr), intent(out) :: model
        status = c_model_read(context, c_text(path), model)
    end function

    integer(c_int) function tenfold_model_write(model, path) result(status)
        type(c_ptr), intent(in) :: model
        character(*), intent(in) :: path
        status = c_model_write(model, c_text(path))
    end function

    integer(c_int) function tenfold_file_holds_model(context, path, options, holds_model) result(status)
        type(c_ptr), intent(in) :: context, options
        character(*), intent(in) :: path
        integer(c_int), intent(out) :: holds_model
        status = c_file_holds_model(context, c_text(path), options, holds_model)
    end function

    integer(c_int) function tenfold_file_check_output(context, path, for_model) result(status)
        type(c_ptr), intent(in) :: context
        character(*), intent(in) :: path
        integer(c_int), intent(in) :: for_model
        status = c_file_check_output(context, c_text(path), for_model)
    end function

    integer(c_int) function tenfold_estimate(context, path, kind, options, report) result(status)
        type(c_ptr), intent(in) :: context, options
        character(*), intent(in) :: path
        integer(c_int), intent(in) :: kind
        type(c_ptr), intent(out), optional :: report
        status = c_estimate(context, c_text(path), kind, options, report)
    end function

    integer(c_int) function tenfold_subtensor(tensor, slice, part) result(status)
        type(c_ptr), intent(in) :: tensor
        character(*), intent(in) :: slice
        type(c_ptr), intent(out) :: part
        status = c_subtensor(tensor, c_text(slice), part)
    end function
end module
