#include "api/handles.h"

const char *tenfold_version(void) {
    return TENFOLD_VERSION;
}

const char *tenfold_last_error(void) {
    return status_message();
}

static tenfold_status check_mpi(void) {
    int started = 0;
    int ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    return started && !ended ? TENFOLD_OK : INVALID("MPI is not running: call MPI_Init_thread first");
}

/* Only the main thread calls MPI, but an MPI that expects no other threads at all gets none unless they are asked for.
 */
static int threads_to_use(const tenfold_options *options) {
    int level = MPI_THREAD_SINGLE;
    MPI_Query_thread(&level);
    if (option_given(options, "threads")) return (int)option_integer(options, "threads");
    return level == MPI_THREAD_SINGLE ? 1 : 0;
}

tenfold_status tenfold_context_create(MPI_Comm communicator, const tenfold_options *options,
                                      tenfold_context **context) {
    IN_DEFAULT_ENVIRONMENT;
    SCOPED_POOL(memory);
    tenfold_context *made = NULL;
    REQUIRE(context);
    *context = NULL;
    TRY(check_mpi());
    if (communicator == MPI_COMM_NULL) return INVALID("the communicator is MPI_COMM_NULL");
    tenfold_status allocated = POOL_NEW(&memory, 1, &made);
    TRY(communicator_agree(communicator, allocated));
    TRY(allocated);
    TRY(team_create(communicator, threads_to_use(options), &made->team));
    made->team->usual_memory_limit = option_bytes(options, "memory");
    pool_adopt(&made->memory, &memory);
    *context = made;
    return TENFOLD_OK;
}

tenfold_status tenfold_context_create_fortran(MPI_Fint communicator, const tenfold_options *options,
                                              tenfold_context **context) {
    REQUIRE(context);
    *context = NULL;
    TRY(check_mpi());
    return tenfold_context_create(MPI_Comm_f2c(communicator), options, context);
}

tenfold_status tenfold_context_create_local(const tenfold_options *options, tenfold_context **context) {
    IN_DEFAULT_ENVIRONMENT;
    SCOPED_POOL(memory);
    tenfold_context *made = NULL;
    REQUIRE(context);
    *context = NULL;
    TRY(POOL_NEW(&memory, 1, &made));
    TRY(team_create_local(option_given(options, "threads") ? (int)option_integer(options, "threads") : 0, &made->team));
    made->team->usual_memory_limit = option_bytes(options, "memory");
    pool_adopt(&made->memory, &memory);
    *context = made;
    return TENFOLD_OK;
}

void tenfold_context_set_progress(tenfold_context *context, tenfold_progress_callback callback, void *user_data) {
    context->observer = (observer){callback, user_data};
}

void tenfold_context_set_reading_progress(tenfold_context *context, tenfold_reading_callback callback,
                                          void *user_data) {
    context->team->reading = (reading_meter){.callback = callback, .user_data = user_data};
}

void tenfold_context_free(tenfold_context *context) {
    if (!context) return;
    team_free(context->team);
    pool_release(&context->memory);
}
