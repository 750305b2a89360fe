! Tenfold for Fortran 2018. Compile this file with your program, and link with `pkg-config --libs tenfold`.
! Generated from tenfold.h by scripts/dev/generate-bindings.
!
! The functions are those of tenfold.h, which says what each does. Handles are of type(c_ptr), and c_null_ptr stands for
! no options or no starting model. Texts are Fortran's, less their trailing blanks, and tenfold_text reads those in the
! types. An array or a result that is left out is NULL. Modes and indices count from 0, and matrices are in C order, so
! a factor is `factor(rank, length)`. tenfold_context_create takes the integer of `use mpi`, or comm%MPI_VAL.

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
        type(c_ptr) function c_method_at(command, index) bind(C, name="tenfold_method_at")
            import
            character(kind=c_char), intent(in) :: command(*)
            integer(c_int), value :: index
        end function
        integer(c_int) function c_options_set(options, name, value) bind(C, name="tenfold_options_set")
            import
            type(c_ptr), value :: options
            character(kind=c_char), intent(in) :: name(*)
            character(kind=c_char), intent(in) :: value(*)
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
            type(c_ptr), value :: context
            character(kind=c_char), intent(in) :: path(*)
            type(c_ptr), value :: options
            type(c_ptr), intent(out), optional :: tensor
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
        integer(c_int) function c_table_describe(context, description, entries, model, options, report) bind(C, &
                name="tenfold_table_describe")
            import
            type(c_ptr), value :: context
            character(kind=c_char), intent(in) :: description(*)
            integer(c_int64_t), value :: entries
            type(c_ptr), value :: model
            type(c_ptr), value :: options
            type(c_ptr), intent(out), optional :: report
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
            type(c_ptr), intent(out), optional :: model
        end function
        integer(c_int) function c_model_write(model, path) bind(C, name="tenfold_model_write")
            import
            type(c_ptr), value :: model
            character(kind=c_char), intent(in) :: path(*)
        end function
        integer(c_int) function c_file_holds_model(context, path, options, holds_model) bind(C, &
                name="tenfold_file_holds_model")
            import
            type(c_ptr), value :: context
            character(kind=c_char), intent(in) :: path(*)
            type(c_ptr), value :: options
            integer(c_int), intent(out), optional :: holds_model
        end function
        integer(c_int) function c_file_check_output(context, path, for_model) bind(C, &
                name="tenfold_file_check_output")
            import
            type(c_ptr), value :: context
            character(kind=c_char), intent(in) :: path(*)
            integer(c_int), value :: for_model
        end function
        integer(c_int) function c_is_archive(path) bind(C, name="tenfold_is_archive")
            import
            character(kind=c_char), intent(in) :: path(*)
        end function
        integer(c_int) function c_archive_files(context, count, paths, path, options, report) bind(C, &
                name="tenfold_archive_files")
            import
            type(c_ptr), value :: context
            integer(c_int64_t), value :: count
            type(c_ptr), intent(in), optional :: paths(*)
            character(kind=c_char), intent(in) :: path(*)
            type(c_ptr), value :: options
            type(c_ptr), intent(out), optional :: report
        end function
        integer(c_int) function c_archive_arrays(context, schema, callback, user_data, path, options, report) &
                bind(C, name="tenfold_archive_arrays")
            import
            type(c_ptr), value :: context
            character(kind=c_char), intent(in) :: schema(*)
            type(c_funptr), value :: callback
            type(c_ptr), value :: user_data
            character(kind=c_char), intent(in) :: path(*)
            type(c_ptr), value :: options
            type(c_ptr), intent(out), optional :: report
        end function
        integer(c_int) function c_archive_open(context, path, options, archive) bind(C, name="tenfold_archive_open")
            import
            type(c_ptr), value :: context
            character(kind=c_char), intent(in) :: path(*)
            type(c_ptr), value :: options
            type(c_ptr), intent(out), optional :: archive
        end function
        integer(c_int) function c_archive_read(archive, name, counts, indices, values) bind(C, &
                name="tenfold_archive_read")
            import
            type(c_ptr), value :: archive
            character(kind=c_char), intent(in) :: name(*)
            integer(c_int64_t), intent(in), optional :: counts(*)
            integer(c_int64_t), intent(in), optional :: indices(*)
            type(*), optional :: values(*)
        end function
        integer(c_int) function c_archive_restore(archive, path, options, report) bind(C, &
                name="tenfold_archive_restore")
            import
            type(c_ptr), value :: archive
            character(kind=c_char), intent(in) :: path(*)
            type(c_ptr), value :: options
            type(c_ptr), intent(out), optional :: report
        end function
        integer(c_int) function c_writer_open(context, path, options, writer) bind(C, name="tenfold_writer_open")
            import
            type(c_ptr), value :: context
            character(kind=c_char), intent(in) :: path(*)
            type(c_ptr), value :: options
            type(c_ptr), intent(out), optional :: writer
        end function
        integer(c_int) function c_writer_set_text(writer, variable, name, text) bind(C, &
                name="tenfold_writer_set_text")
            import
            type(c_ptr), value :: writer
            character(kind=c_char), intent(in) :: variable(*)
            character(kind=c_char), intent(in) :: name(*)
            character(kind=c_char), intent(in) :: text(*)
        end function
        integer(c_int) function c_writer_set_number(writer, variable, name, number) bind(C, &
                name="tenfold_writer_set_number")
            import
            type(c_ptr), value :: writer
            character(kind=c_char), intent(in) :: variable(*)
            character(kind=c_char), intent(in) :: name(*)
            real(c_double), value :: number
        end function
        integer(c_int) function c_writer_put(writer, name, dimensions, tensor) bind(C, name="tenfold_writer_put")
            import
            type(c_ptr), value :: writer
            character(kind=c_char), intent(in) :: name(*)
            character(kind=c_char), intent(in) :: dimensions(*)
            type(c_ptr), value :: tensor
        end function
        integer(c_int) function c_subtensor(tensor, slice, part) bind(C, name="tenfold_subtensor")
            import
            type(c_ptr), value :: tensor
            character(kind=c_char), intent(in) :: slice(*)
            type(c_ptr), intent(out), optional :: part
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
    integer(c_int), parameter :: TENFOLD_FLOAT32 = 0, TENFOLD_FLOAT64 = 1, TENFOLD_COMPLEX64 = 2, TENFOLD_COMPLEX128 &
            = 3
    integer(c_int), parameter :: TENFOLD_CP = 0, TENFOLD_TUCKER = 1, TENFOLD_BTD = 2, TENFOLD_LL1 = 3, &
            TENFOLD_COUPLED = 4, TENFOLD_PARAFAC2 = 5
    type, bind(C) :: tenfold_option_info
        type(c_ptr) :: name
        type(c_ptr) :: placeholder
        type(c_ptr) :: default_value
        type(c_ptr) :: commands
        type(c_ptr) :: help
    end type
    type, bind(C) :: tenfold_progress
        type(c_ptr) :: phase
        integer(c_int64_t) :: iteration
        integer(c_int64_t) :: max_iterations
        real(c_double) :: relative_error
        real(c_double) :: loss
        real(c_double) :: seconds
    end type
    type, bind(C) :: tenfold_reading
        integer(c_int64_t) :: pass
        real(c_double) :: bytes
        real(c_double) :: total_bytes
        real(c_double) :: seconds
    end type

    interface
        type(c_ptr) function tenfold_option_at(index) bind(C, name="tenfold_option_at")
            import
            integer(c_int), value :: index
        end function
        integer(c_int) function tenfold_options_create(options) bind(C, name="tenfold_options_create")
            import
            type(c_ptr), intent(out), optional :: options
        end function
        subroutine tenfold_options_free(options) bind(C, name="tenfold_options_free")
            import
            type(c_ptr), value :: options
        end subroutine
        integer(c_int) function tenfold_context_create(communicator, options, context) bind(C, &
                name="tenfold_context_create_fortran")
            import
            integer(c_int), value :: communicator
            type(c_ptr), value :: options
            type(c_ptr), intent(out), optional :: context
        end function
        integer(c_int) function tenfold_context_create_local(options, context) bind(C, &
                name="tenfold_context_create_local")
            import
            type(c_ptr), value :: options
            type(c_ptr), intent(out), optional :: context
        end function
        subroutine tenfold_context_set_progress(context, callback, user_data) bind(C, &
                name="tenfold_context_set_progress")
            import
            type(c_ptr), value :: context
            type(c_funptr), value :: callback
            type(c_ptr), value :: user_data
        end subroutine
        subroutine tenfold_context_set_reading_progress(context, callback, user_data) bind(C, &
                name="tenfold_context_set_reading_progress")
            import
            type(c_ptr), value :: context
            type(c_funptr), value :: callback
            type(c_ptr), value :: user_data
        end subroutine
        subroutine tenfold_context_free(context) bind(C, name="tenfold_context_free")
            import
            type(c_ptr), value :: context
        end subroutine
        subroutine tenfold_report_free(report) bind(C, name="tenfold_report_free")
            import
            type(c_ptr), value :: report
        end subroutine
        integer(c_int) function tenfold_tensor_create(context, dtype, order, shape, options, tensor) bind(C, &
                name="tenfold_tensor_create")
            import
            type(c_ptr), value :: context
            integer(c_int), value :: dtype
            integer(c_int), value :: order
            integer(c_int64_t), intent(in), optional :: shape(*)
            type(c_ptr), value :: options
            type(c_ptr), intent(out), optional :: tensor
        end function
        integer(c_int) function tenfold_tensor_lend(context, dtype, order, shape, offsets, extents, strides, data, &
                tensor) bind(C, name="tenfold_tensor_lend")
            import
            type(c_ptr), value :: context
            integer(c_int), value :: dtype
            integer(c_int), value :: order
            integer(c_int64_t), intent(in), optional :: shape(*)
            integer(c_int64_t), intent(in), optional :: offsets(*)
            integer(c_int64_t), intent(in), optional :: extents(*)
            integer(c_int64_t), intent(in), optional :: strides(*)
            type(c_ptr), value :: data
            type(c_ptr), intent(out), optional :: tensor
        end function
        integer(c_int) function tenfold_tensor_from_callback(context, dtype, order, shape, chunks, callback, &
                user_data, options, tensor) bind(C, name="tenfold_tensor_from_callback")
            import
            type(c_ptr), value :: context
            integer(c_int), value :: dtype
            integer(c_int), value :: order
            integer(c_int64_t), intent(in), optional :: shape(*)
            integer(c_int64_t), intent(in), optional :: chunks(*)
            type(c_funptr), value :: callback
            type(c_ptr), value :: user_data
            type(c_ptr), value :: options
            type(c_ptr), intent(out), optional :: tensor
        end function
        integer(c_int) function tenfold_tensor_from_entries(context, dtype, order, shape, count, indices, values, &
                options, tensor) bind(C, name="tenfold_tensor_from_entries")
            import
            type(c_ptr), value :: context
            integer(c_int), value :: dtype
            integer(c_int), value :: order
            integer(c_int64_t), intent(in), optional :: shape(*)
            integer(c_int64_t), value :: count
            integer(c_int64_t), intent(in), optional :: indices(*)
            type(*), intent(in), optional :: values(*)
            type(c_ptr), value :: options
            type(c_ptr), intent(out), optional :: tensor
        end function
        integer(c_int) function tenfold_tensor_read_to_fit(context, count, paths, kind, options, tensor) bind(C, &
                name="tenfold_tensor_read_to_fit")
            import
            type(c_ptr), value :: context
            integer(c_int64_t), value :: count
            type(c_ptr), intent(in), optional :: paths(*)
            integer(c_int), value :: kind
            type(c_ptr), value :: options
            type(c_ptr), intent(out), optional :: tensor
        end function
        integer(c_int) function tenfold_tensor_open_beside(context, count, paths, model, options, tensor) bind(C, &
                name="tenfold_tensor_open_beside")
            import
            type(c_ptr), value :: context
            integer(c_int64_t), value :: count
            type(c_ptr), intent(in), optional :: paths(*)
            type(c_ptr), value :: model
            type(c_ptr), value :: options
            type(c_ptr), intent(out), optional :: tensor
        end function
        integer(c_int) function tenfold_tensor_order(tensor) bind(C, name="tenfold_tensor_order")
            import
            type(c_ptr), value :: tensor
        end function
        type(c_ptr) function tenfold_tensor_shape(tensor) bind(C, name="tenfold_tensor_shape")
            import
            type(c_ptr), value :: tensor
        end function
        integer(c_int) function tenfold_tensor_dtype(tensor) bind(C, name="tenfold_tensor_dtype")
            import
            type(c_ptr), value :: tensor
        end function
        integer(c_int) function tenfold_tensor_set_slices(tensor, count, lengths) bind(C, &
                name="tenfold_tensor_set_slices")
            import
            type(c_ptr), value :: tensor
            integer(c_int64_t), value :: count
            integer(c_int64_t), intent(in), optional :: lengths(*)
        end function
        integer(c_int) function tenfold_tensor_couple(count, parts, tensor) bind(C, name="tenfold_tensor_couple")
            import
            integer(c_int64_t), value :: count
            type(c_ptr), intent(in), optional :: parts(*)
            type(c_ptr), intent(out), optional :: tensor
        end function
        subroutine tenfold_tensor_allow_overwrite(tensor) bind(C, name="tenfold_tensor_allow_overwrite")
            import
            type(c_ptr), value :: tensor
        end subroutine
        type(c_ptr) function tenfold_tensor_block(tensor, offsets, extents, strides) bind(C, &
                name="tenfold_tensor_block")
            import
            type(c_ptr), value :: tensor
            integer(c_int64_t), intent(out), optional :: offsets(*)
            integer(c_int64_t), intent(out), optional :: extents(*)
            integer(c_int64_t), intent(out), optional :: strides(*)
        end function
        integer(c_int) function tenfold_tensor_gather(tensor, offsets, extents, values) bind(C, &
                name="tenfold_tensor_gather")
            import
            type(c_ptr), value :: tensor
            integer(c_int64_t), intent(in), optional :: offsets(*)
            integer(c_int64_t), intent(in), optional :: extents(*)
            type(*), optional :: values(*)
        end function
        integer(c_int) function tenfold_tensor_describe(tensor, options, report) bind(C, &
                name="tenfold_tensor_describe")
            import
            type(c_ptr), value :: tensor
            type(c_ptr), value :: options
            type(c_ptr), intent(out), optional :: report
        end function
        subroutine tenfold_tensor_free(tensor) bind(C, name="tenfold_tensor_free")
            import
            type(c_ptr), value :: tensor
        end subroutine
        integer(c_int) function tenfold_model_create_cp(context, dtype, order, shape, rank, weights, factors, model) &
                bind(C, name="tenfold_model_create_cp")
            import
            type(c_ptr), value :: context
            integer(c_int), value :: dtype
            integer(c_int), value :: order
            integer(c_int64_t), intent(in), optional :: shape(*)
            integer(c_int64_t), value :: rank
            real(c_double), intent(in), optional :: weights(*)
            type(c_ptr), intent(in), optional :: factors(*)
            type(c_ptr), intent(out), optional :: model
        end function
        integer(c_int) function tenfold_model_create_terms(context, kind, dtype, order, shape, terms, ranks, cores, &
                factors, model) bind(C, name="tenfold_model_create_terms")
            import
            type(c_ptr), value :: context
            integer(c_int), value :: kind
            integer(c_int), value :: dtype
            integer(c_int), value :: order
            integer(c_int64_t), intent(in), optional :: shape(*)
            integer(c_int64_t), value :: terms
            integer(c_int64_t), intent(in), optional :: ranks(*)
            type(c_ptr), intent(in), optional :: cores(*)
            type(c_ptr), intent(in), optional :: factors(*)
            type(c_ptr), intent(out), optional :: model
        end function
        integer(c_int) function tenfold_model_kind(model) bind(C, name="tenfold_model_kind")
            import
            type(c_ptr), value :: model
        end function
        integer(c_int) function tenfold_model_order(model) bind(C, name="tenfold_model_order")
            import
            type(c_ptr), value :: model
        end function
        type(c_ptr) function tenfold_model_shape(model) bind(C, name="tenfold_model_shape")
            import
            type(c_ptr), value :: model
        end function
        integer(c_int) function tenfold_model_dtype(model) bind(C, name="tenfold_model_dtype")
            import
            type(c_ptr), value :: model
        end function
        integer(c_int64_t) function tenfold_model_terms(model) bind(C, name="tenfold_model_terms")
            import
            type(c_ptr), value :: model
        end function
        integer(c_int64_t) function tenfold_model_term_rank(model, term, mode) bind(C, &
                name="tenfold_model_term_rank")
            import
            type(c_ptr), value :: model
            integer(c_int64_t), value :: term
            integer(c_int), value :: mode
        end function
        type(c_ptr) function tenfold_model_weights(model) bind(C, name="tenfold_model_weights")
            import
            type(c_ptr), value :: model
        end function
        integer(c_int) function tenfold_model_factor(model, mode, values) bind(C, name="tenfold_model_factor")
            import
            type(c_ptr), value :: model
            integer(c_int), value :: mode
            type(*), optional :: values(*)
        end function
        integer(c_int) function tenfold_model_core(model, term, values) bind(C, name="tenfold_model_core")
            import
            type(c_ptr), value :: model
            integer(c_int64_t), value :: term
            type(*), optional :: values(*)
        end function
        integer(c_int) function tenfold_model_intervals(model, mode, lower, upper) bind(C, &
                name="tenfold_model_intervals")
            import
            type(c_ptr), value :: model
            integer(c_int), value :: mode
            type(*), optional :: lower(*)
            type(*), optional :: upper(*)
        end function
        integer(c_int) function tenfold_model_offset(model, shape, values) bind(C, name="tenfold_model_offset")
            import
            type(c_ptr), value :: model
            integer(c_int64_t), intent(out), optional :: shape(*)
            type(*), optional :: values(*)
        end function
        integer(c_int) function tenfold_model_scale(model, shape, values) bind(C, name="tenfold_model_scale")
            import
            type(c_ptr), value :: model
            integer(c_int64_t), intent(out), optional :: shape(*)
            real(c_double), intent(out), optional :: values(*)
        end function
        integer(c_int) function tenfold_model_unpack(model) bind(C, name="tenfold_model_unpack")
            import
            type(c_ptr), value :: model
        end function
        integer(c_int) function tenfold_model_describe(model, report) bind(C, name="tenfold_model_describe")
            import
            type(c_ptr), value :: model
            type(c_ptr), intent(out), optional :: report
        end function
        integer(c_int) function tenfold_model_meta(model, report) bind(C, name="tenfold_model_meta")
            import
            type(c_ptr), value :: model
            type(c_ptr), intent(out), optional :: report
        end function
        integer(c_int) function tenfold_model_reconstruct(model, options, tensor) bind(C, &
                name="tenfold_model_reconstruct")
            import
            type(c_ptr), value :: model
            type(c_ptr), value :: options
            type(c_ptr), intent(out), optional :: tensor
        end function
        integer(c_int) function tenfold_model_values(model, count, indices, values) bind(C, &
                name="tenfold_model_values")
            import
            type(c_ptr), value :: model
            integer(c_int64_t), value :: count
            integer(c_int64_t), intent(in), optional :: indices(*)
            type(*), optional :: values(*)
        end function
        integer(c_int) function tenfold_model_fill(model, tensor, report) bind(C, name="tenfold_model_fill")
            import
            type(c_ptr), value :: model
            type(c_ptr), value :: tensor
            type(c_ptr), intent(out), optional :: report
        end function
        integer(c_int) function tenfold_model_assess(model, tensor, options, report) bind(C, &
                name="tenfold_model_assess")
            import
            type(c_ptr), value :: model
            type(c_ptr), value :: tensor
            type(c_ptr), value :: options
            type(c_ptr), intent(out), optional :: report
        end function
        integer(c_int64_t) function tenfold_model_part_count(model) bind(C, name="tenfold_model_part_count")
            import
            type(c_ptr), value :: model
        end function
        integer(c_int) function tenfold_model_part(model, number, part) bind(C, name="tenfold_model_part")
            import
            type(c_ptr), value :: model
            integer(c_int64_t), value :: number
            type(c_ptr), intent(out), optional :: part
        end function
        integer(c_int) function tenfold_model_project(model, samples, options, projected, report) bind(C, &
                name="tenfold_model_project")
            import
            type(c_ptr), value :: model
            type(c_ptr), value :: samples
            type(c_ptr), value :: options
            type(c_ptr), intent(out), optional :: projected
            type(c_ptr), intent(out), optional :: report
        end function
        integer(c_int) function tenfold_model_match(a, b, options, report) bind(C, name="tenfold_model_match")
            import
            type(c_ptr), value :: a
            type(c_ptr), value :: b
            type(c_ptr), value :: options
            type(c_ptr), intent(out), optional :: report
        end function
        subroutine tenfold_model_free(model) bind(C, name="tenfold_model_free")
            import
            type(c_ptr), value :: model
        end subroutine
        integer(c_int) function tenfold_decompose(tensor, kind, options, start, model, report) bind(C, &
                name="tenfold_decompose")
            import
            type(c_ptr), value :: tensor
            integer(c_int), value :: kind
            type(c_ptr), value :: options
            type(c_ptr), value :: start
            type(c_ptr), intent(out), optional :: model
            type(c_ptr), intent(out), optional :: report
        end function
        integer(c_int) function tenfold_choose_rank(tensor, options, model, report) bind(C, &
                name="tenfold_choose_rank")
            import
            type(c_ptr), value :: tensor
            type(c_ptr), value :: options
            type(c_ptr), intent(out), optional :: model
            type(c_ptr), intent(out), optional :: report
        end function
        integer(c_int) function tenfold_generate(context, kind, options, tensor, truth) bind(C, &
                name="tenfold_generate")
            import
            type(c_ptr), value :: context
            integer(c_int), value :: kind
            type(c_ptr), value :: options
            type(c_ptr), intent(out), optional :: tensor
            type(c_ptr), intent(out), optional :: truth
        end function
        integer(c_int) function tenfold_estimate_files(context, count, paths, kind, options, report) bind(C, &
                name="tenfold_estimate_files")
            import
            type(c_ptr), value :: context
            integer(c_int64_t), value :: count
            type(c_ptr), intent(in), optional :: paths(*)
            integer(c_int), value :: kind
            type(c_ptr), value :: options
            type(c_ptr), intent(out), optional :: report
        end function
        integer(c_int) function tenfold_bench(context, kind, options, report) bind(C, name="tenfold_bench")
            import
            type(c_ptr), value :: context
            integer(c_int), value :: kind
            type(c_ptr), value :: options
            type(c_ptr), intent(out), optional :: report
        end function
        integer(c_int) function tenfold_archive_describe(archive, report) bind(C, name="tenfold_archive_describe")
            import
            type(c_ptr), value :: archive
            type(c_ptr), intent(out), optional :: report
        end function
        integer(c_int) function tenfold_archive_schema(archive, report) bind(C, name="tenfold_archive_schema")
            import
            type(c_ptr), value :: archive
            type(c_ptr), intent(out), optional :: report
        end function
        integer(c_int) function tenfold_archive_compare(archive, count, paths, options, report) bind(C, &
                name="tenfold_archive_compare")
            import
            type(c_ptr), value :: archive
            integer(c_int64_t), value :: count
            type(c_ptr), intent(in), optional :: paths(*)
            type(c_ptr), value :: options
            type(c_ptr), intent(out), optional :: report
        end function
        subroutine tenfold_archive_free(archive) bind(C, name="tenfold_archive_free")
            import
            type(c_ptr), value :: archive
        end subroutine
        integer(c_int) function tenfold_writer_end_step(writer, time) bind(C, name="tenfold_writer_end_step")
            import
            type(c_ptr), value :: writer
            real(c_double), value :: time
        end function
        integer(c_int) function tenfold_writer_flush(writer) bind(C, name="tenfold_writer_flush")
            import
            type(c_ptr), value :: writer
        end function
        integer(c_int) function tenfold_writer_rewind(writer, time) bind(C, name="tenfold_writer_rewind")
            import
            type(c_ptr), value :: writer
            real(c_double), value :: time
        end function
        integer(c_int) function tenfold_writer_close(writer, report) bind(C, name="tenfold_writer_close")
            import
            type(c_ptr), value :: writer
            type(c_ptr), intent(out), optional :: report
        end function
        integer(c_int) function tenfold_norm(tensor, p, norm) bind(C, name="tenfold_norm")
            import
            type(c_ptr), value :: tensor
            real(c_double), value :: p
            real(c_double), intent(out), optional :: norm
        end function
        integer(c_int) function tenfold_inner(a, b, product) bind(C, name="tenfold_inner")
            import
            type(c_ptr), value :: a
            type(c_ptr), value :: b
            real(c_double), intent(out), optional :: product(*)
        end function
        integer(c_int) function tenfold_hadamard(a, b, product) bind(C, name="tenfold_hadamard")
            import
            type(c_ptr), value :: a
            type(c_ptr), value :: b
            type(c_ptr), intent(out), optional :: product
        end function
        integer(c_int) function tenfold_outer(context, dtype, order, shape, vectors, product) bind(C, &
                name="tenfold_outer")
            import
            type(c_ptr), value :: context
            integer(c_int), value :: dtype
            integer(c_int), value :: order
            integer(c_int64_t), intent(in), optional :: shape(*)
            type(c_ptr), intent(in), optional :: vectors(*)
            type(c_ptr), intent(out), optional :: product
        end function
        integer(c_int) function tenfold_mode_product(tensor, mode, rows, matrix, product) bind(C, &
                name="tenfold_mode_product")
            import
            type(c_ptr), value :: tensor
            integer(c_int), value :: mode
            integer(c_int64_t), value :: rows
            type(*), intent(in), optional :: matrix(*)
            type(c_ptr), intent(out), optional :: product
        end function
        integer(c_int) function tenfold_mttkrp(tensor, mode, rank, factors, product) bind(C, name="tenfold_mttkrp")
            import
            type(c_ptr), value :: tensor
            integer(c_int), value :: mode
            integer(c_int64_t), value :: rank
            type(c_ptr), intent(in), optional :: factors(*)
            type(*), optional :: product(*)
        end function
        integer(c_int) function tenfold_unfold(tensor, mode, unfolding) bind(C, name="tenfold_unfold")
            import
            type(c_ptr), value :: tensor
            integer(c_int), value :: mode
            type(c_ptr), intent(out), optional :: unfolding
        end function
        integer(c_int) function tenfold_fold(unfolding, mode, order, shape, tensor) bind(C, name="tenfold_fold")
            import
            type(c_ptr), value :: unfolding
            integer(c_int), value :: mode
            integer(c_int), value :: order
            integer(c_int64_t), intent(in), optional :: shape(*)
            type(c_ptr), intent(out), optional :: tensor
        end function
        integer(c_int) function tenfold_kronecker(dtype, a_rows, a_columns, a, b_rows, b_columns, b, product) &
                bind(C, name="tenfold_kronecker")
            import
            integer(c_int), value :: dtype
            integer(c_int64_t), value :: a_rows
            integer(c_int64_t), value :: a_columns
            type(*), intent(in), optional :: a(*)
            integer(c_int64_t), value :: b_rows
            integer(c_int64_t), value :: b_columns
            type(*), intent(in), optional :: b(*)
            type(*), optional :: product(*)
        end function
        integer(c_int) function tenfold_khatri_rao(dtype, columns, a_rows, a, b_rows, b, product) bind(C, &
                name="tenfold_khatri_rao")
            import
            integer(c_int), value :: dtype
            integer(c_int64_t), value :: columns
            integer(c_int64_t), value :: a_rows
            type(*), intent(in), optional :: a(*)
            integer(c_int64_t), value :: b_rows
            type(*), intent(in), optional :: b(*)
            type(*), optional :: product(*)
        end function
        integer(c_int) function tenfold_pseudo_inverse(dtype, rows, columns, values, inverse) bind(C, &
                name="tenfold_pseudo_inverse")
            import
            integer(c_int), value :: dtype
            integer(c_int64_t), value :: rows
            integer(c_int64_t), value :: columns
            type(*), intent(in), optional :: values(*)
            type(*), optional :: inverse(*)
        end function
    end interface

    private :: c_length, c_text, c_version, c_formats, c_last_error, c_method_at, c_options_set, &
            c_options_set_number, c_options_get, c_report_json, c_report_number, c_report_text, c_report_length, &
            c_tensor_read, c_tensor_write, c_tensor_storage, c_tensor_set_names, c_table_describe, &
            c_tensor_uses_file, c_model_read, c_model_write, c_file_holds_model, c_file_check_output, c_is_archive, &
            c_archive_files, c_archive_arrays, c_archive_open, c_archive_read, c_archive_restore, c_writer_open, &
            c_writer_set_text, c_writer_set_number, c_writer_put, c_subtensor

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

    function tenfold_version() result(answer)
        character(:), allocatable :: answer
        answer = tenfold_text(c_version())
    end function

    function tenfold_formats() result(answer)
        character(:), allocatable :: answer
        answer = tenfold_text(c_formats())
    end function

    function tenfold_last_error() result(answer)
        character(:), allocatable :: answer
        answer = tenfold_text(c_last_error())
    end function

    function tenfold_method_at(command, index) result(answer)
        character(*), intent(in) :: command
        integer(c_int), value :: index
        character(:), allocatable :: answer
        answer = tenfold_text(c_method_at(c_text(command), index))
    end function

    function tenfold_options_set(options, name, value) result(answer)
        type(c_ptr), value :: options
        character(*), intent(in) :: name
        character(*), intent(in) :: value
        integer(c_int) :: answer
        answer = c_options_set(options, c_text(name), c_text(value))
    end function

    function tenfold_options_set_number(options, name, value) result(answer)
        type(c_ptr), value :: options
        character(*), intent(in) :: name
        real(c_double), value :: value
        integer(c_int) :: answer
        answer = c_options_set_number(options, c_text(name), value)
    end function

    function tenfold_options_get(options, name) result(answer)
        type(c_ptr), value :: options
        character(*), intent(in) :: name
        character(:), allocatable :: answer
        answer = tenfold_text(c_options_get(options, c_text(name)))
    end function

    function tenfold_report_json(report) result(answer)
        type(c_ptr), value :: report
        character(:), allocatable :: answer
        answer = tenfold_text(c_report_json(report))
    end function

    function tenfold_report_number(report, path) result(answer)
        type(c_ptr), value :: report
        character(*), intent(in) :: path
        real(c_double) :: answer
        answer = c_report_number(report, c_text(path))
    end function

    function tenfold_report_text(report, path) result(answer)
        type(c_ptr), value :: report
        character(*), intent(in) :: path
        character(:), allocatable :: answer
        answer = tenfold_text(c_report_text(report, c_text(path)))
    end function

    function tenfold_report_length(report, path) result(answer)
        type(c_ptr), value :: report
        character(*), intent(in) :: path
        integer(c_int64_t) :: answer
        answer = c_report_length(report, c_text(path))
    end function

    function tenfold_tensor_read(context, path, options, tensor) result(answer)
        type(c_ptr), value :: context
        character(*), intent(in) :: path
        type(c_ptr), value :: options
        type(c_ptr), intent(out), optional :: tensor
        integer(c_int) :: answer
        answer = c_tensor_read(context, c_text(path), options, tensor)
    end function

    function tenfold_tensor_write(tensor, path) result(answer)
        type(c_ptr), value :: tensor
        character(*), intent(in) :: path
        integer(c_int) :: answer
        answer = c_tensor_write(tensor, c_text(path))
    end function

    function tenfold_tensor_storage(tensor) result(answer)
        type(c_ptr), value :: tensor
        character(:), allocatable :: answer
        answer = tenfold_text(c_tensor_storage(tensor))
    end function

    function tenfold_tensor_set_names(tensor, names) result(answer)
        type(c_ptr), value :: tensor
        character(*), intent(in) :: names
        integer(c_int) :: answer
        answer = c_tensor_set_names(tensor, c_text(names))
    end function

    function tenfold_table_describe(context, description, entries, model, options, report) result(answer)
        type(c_ptr), value :: context
        character(*), intent(in) :: description
        integer(c_int64_t), value :: entries
        type(c_ptr), value :: model
        type(c_ptr), value :: options
        type(c_ptr), intent(out), optional :: report
        integer(c_int) :: answer
        answer = c_table_describe(context, c_text(description), entries, model, options, report)
    end function

    function tenfold_tensor_uses_file(tensor, path) result(answer)
        type(c_ptr), value :: tensor
        character(*), intent(in) :: path
        integer(c_int) :: answer
        answer = c_tensor_uses_file(tensor, c_text(path))
    end function

    function tenfold_model_read(context, path, model) result(answer)
        type(c_ptr), value :: context
        character(*), intent(in) :: path
        type(c_ptr), intent(out), optional :: model
        integer(c_int) :: answer
        answer = c_model_read(context, c_text(path), model)
    end function

    function tenfold_model_write(model, path) result(answer)
        type(c_ptr), value :: model
        character(*), intent(in) :: path
        integer(c_int) :: answer
        answer = c_model_write(model, c_text(path))
    end function

    function tenfold_file_holds_model(context, path, options, holds_model) result(answer)
        type(c_ptr), value :: context
        character(*), intent(in) :: path
        type(c_ptr), value :: options
        integer(c_int), intent(out), optional :: holds_model
        integer(c_int) :: answer
        answer = c_file_holds_model(context, c_text(path), options, holds_model)
    end function

    function tenfold_file_check_output(context, path, for_model) result(answer)
        type(c_ptr), value :: context
        character(*), intent(in) :: path
        integer(c_int), value :: for_model
        integer(c_int) :: answer
        answer = c_file_check_output(context, c_text(path), for_model)
    end function

    function tenfold_is_archive(path) result(answer)
        character(*), intent(in) :: path
        integer(c_int) :: answer
        answer = c_is_archive(c_text(path))
    end function

    function tenfold_archive_files(context, count, paths, path, options, report) result(answer)
        type(c_ptr), value :: context
        integer(c_int64_t), value :: count
        type(c_ptr), intent(in), optional :: paths(*)
        character(*), intent(in) :: path
        type(c_ptr), value :: options
        type(c_ptr), intent(out), optional :: report
        integer(c_int) :: answer
        answer = c_archive_files(context, count, paths, c_text(path), options, report)
    end function

    function tenfold_archive_arrays(context, schema, callback, user_data, path, options, report) result(answer)
        type(c_ptr), value :: context
        character(*), intent(in) :: schema
        type(c_funptr), value :: callback
        type(c_ptr), value :: user_data
        character(*), intent(in) :: path
        type(c_ptr), value :: options
        type(c_ptr), intent(out), optional :: report
        integer(c_int) :: answer
        answer = c_archive_arrays(context, c_text(schema), callback, user_data, c_text(path), options, report)
    end function

    function tenfold_archive_open(context, path, options, archive) result(answer)
        type(c_ptr), value :: context
        character(*), intent(in) :: path
        type(c_ptr), value :: options
        type(c_ptr), intent(out), optional :: archive
        integer(c_int) :: answer
        answer = c_archive_open(context, c_text(path), options, archive)
    end function

    function tenfold_archive_read(archive, name, counts, indices, values) result(answer)
        type(c_ptr), value :: archive
        character(*), intent(in) :: name
        integer(c_int64_t), intent(in), optional :: counts(*)
        integer(c_int64_t), intent(in), optional :: indices(*)
        type(*), optional :: values(*)
        integer(c_int) :: answer
        answer = c_archive_read(archive, c_text(name), counts, indices, values)
    end function

    function tenfold_archive_restore(archive, path, options, report) result(answer)
        type(c_ptr), value :: archive
        character(*), intent(in) :: path
        type(c_ptr), value :: options
        type(c_ptr), intent(out), optional :: report
        integer(c_int) :: answer
        answer = c_archive_restore(archive, c_text(path), options, report)
    end function

    function tenfold_writer_open(context, path, options, writer) result(answer)
        type(c_ptr), value :: context
        character(*), intent(in) :: path
        type(c_ptr), value :: options
        type(c_ptr), intent(out), optional :: writer
        integer(c_int) :: answer
        answer = c_writer_open(context, c_text(path), options, writer)
    end function

    function tenfold_writer_set_text(writer, variable, name, text) result(answer)
        type(c_ptr), value :: writer
        character(*), intent(in) :: variable
        character(*), intent(in) :: name
        character(*), intent(in) :: text
        integer(c_int) :: answer
        answer = c_writer_set_text(writer, c_text(variable), c_text(name), c_text(text))
    end function

    function tenfold_writer_set_number(writer, variable, name, number) result(answer)
        type(c_ptr), value :: writer
        character(*), intent(in) :: variable
        character(*), intent(in) :: name
        real(c_double), value :: number
        integer(c_int) :: answer
        answer = c_writer_set_number(writer, c_text(variable), c_text(name), number)
    end function

    function tenfold_writer_put(writer, name, dimensions, tensor) result(answer)
        type(c_ptr), value :: writer
        character(*), intent(in) :: name
        character(*), intent(in) :: dimensions
        type(c_ptr), value :: tensor
        integer(c_int) :: answer
        answer = c_writer_put(writer, c_text(name), c_text(dimensions), tensor)
    end function

    function tenfold_subtensor(tensor, slice, part) result(answer)
        type(c_ptr), value :: tensor
        character(*), intent(in) :: slice
        type(c_ptr), intent(out), optional :: part
        integer(c_int) :: answer
        answer = c_subtensor(tensor, c_text(slice), part)
    end function
end module
