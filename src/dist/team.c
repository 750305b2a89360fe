#include "dist/team.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "dist/collectives.h"
#include "dist/cores.h"
#include "dist/grid.h"

tenfold_status communicator_agree_on_first(MPI_Comm communicator, tenfold_status local, int64_t collectives) {
    struct {
        double collectives;
        int rank;
    } first = {local == TENFOLD_OK ? INFINITY : (double)collectives, 0};
    MPI_Comm_rank(communicator, &first.rank);
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_DOUBLE_INT, MPI_MINLOC, communicator);
    if (isinf(first.collectives)) return local;
    struct {
        tenfold_status status;
        failure_cause cause;
        char message[MESSAGE_CAPACITY];
    } failure = {local, status_cause(), ""};
    snprintf(failure.message, sizeof failure.message, "%s", status_message());
    MPI_Bcast(&failure, sizeof failure, MPI_BYTE, first.rank, communicator);
    status_set_cause(failure.cause);
    status_set_message("%s", failure.message);
    return failure.status;
}

tenfold_status communicator_agree(MPI_Comm communicator, tenfold_status local) {
    return communicator_agree_on_first(communicator, local, 0);
}

uint64_t digest_of(uint64_t digest, int64_t bytes, const void *data) {
    for (int64_t done = 0; done < bytes; done += (int64_t)sizeof digest) {
        uint64_t word = 0;
        memcpy(&word, (const char *)data + done, (size_t)min64(sizeof word, bytes - done));
        digest = (digest ^ digest >> 32U ^ word) * 0x9e3779b97f4a7c15U + 1;
    }
    return digest;
}

tenfold_status team_conclude(team *crew, tenfold_status local) {
    tenfold_status status = team_agree(crew, local);
    crew->agreed = TENFOLD_OK;
    crew->collectives = 0;
    crew->digest = 0;
    crew->memory_limit = 0;
    crew->reading.is_active = false;
    return status;
}

typedef struct team_storage {
    team crew, solo;
    meter spent;
} team_storage;

static tenfold_status prepare_locally(pool *memory, int size, team_storage **storage) {
    const char *kernel = getenv("TENFOLD_KERNEL");
    TRY(POOL_NEW(memory, 1, storage));
    TRY(pool_allocate(memory, size > 1 ? PIECE_BYTES : 0, 1, &(*storage)->crew.buffer));
    return status_about("TENFOLD_KERNEL", kernel_find(kernel && *kernel ? kernel : NULL, &(*storage)->crew.cpu.kernel));
}

static void make_solo(team *solo, engine cpu, meter *spent) {
    group alone = group_alone(solo);
    *solo = (team){.all = alone, .node = alone, .solo = solo, .cpu = cpu, .least_threads = cpu.threads, .spent = spent};
}

tenfold_status team_create_private(pool *owner, team **result) {
    team_storage *storage = NULL;
    engine cpu = {.threads = 1};
    TRY(POOL_NEW(owner, 1, &storage));
    TRY(kernel_find(NULL, &cpu.kernel));
    make_solo(&storage->solo, cpu, &storage->spent);
    *result = &storage->solo;
    return pool_enclose(owner, &storage->solo.memory);
}

static team *complete_team(pool *memory, team_storage *storage) {
    team *crew = &storage->crew;
    crew->spent = &storage->spent;
    crew->solo = &storage->solo;
    make_solo(crew->solo, crew->cpu, crew->spent);
    pool_adopt(&crew->memory, memory);
    return crew;
}

tenfold_status team_create(MPI_Comm communicator, int threads, team **result) {
    SCOPED_POOL(memory);
    team_storage *storage = NULL;
    int size = 0;
    MPI_Comm_size(communicator, &size);
    tenfold_status prepared = prepare_locally(&memory, size, &storage);
    TRY(communicator_agree(communicator, prepared));
    TRY(prepared);

    team *crew = &storage->crew;
    MPI_Comm all = MPI_COMM_NULL;
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_dup(communicator, &all);
    MPI_Comm_set_errhandler(all, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    crew->all = group_of(crew, all);
    crew->node = group_of(crew, node);
    int share = share_of_cores(&crew->node);
    crew->cpu.threads = threads > 0 ? threads : share;
    MPI_Allreduce(&crew->cpu.threads, &crew->least_threads, 1, MPI_INT, MPI_MIN, all);
    int level = MPI_THREAD_SINGLE;
    MPI_Query_thread(&level);
    crew->may_start_threads = level != MPI_THREAD_SINGLE;
    *result = complete_team(&memory, storage);
    return TENFOLD_OK;
}

tenfold_status team_create_local(int threads, team **result) {
    SCOPED_POOL(memory);
    team_storage *storage = NULL;
    TRY(prepare_locally(&memory, 1, &storage));
    team *crew = &storage->crew;
    crew->all = crew->node = group_alone(crew);
    crew->least_threads = crew->cpu.threads = threads > 0 ? threads : share_of_cores(&crew->node);
    crew->may_start_threads = true;
    *result = complete_team(&memory, storage);
    return TENFOLD_OK;
}

void team_free(team *crew) {
    if (!crew) return;
    grids_free_all(crew);
    grids_free_all(crew->solo);
    if (crew->all.communicator != MPI_COMM_NULL) {
        MPI_Comm_free(&crew->node.communicator);
        MPI_Comm_free(&crew->all.communicator);
    }
    pool_release(&crew->solo->memory);
    pool_release(&crew->memory);
}
