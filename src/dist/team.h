/* The processes that work together, and their collectives.
 *
 * Errors are collective by construction. A process that fails just returns, and every public call ends with an
 * agreement. The others receive its status and message in place of a collective (see routine.h), and return too. Two
 * rules follow:
 *   - All the team's processes call each collective together, even one that runs within groups.
 *   - MPI itself is called only after team_agree, with nothing between them that may fail. */
#pragma once

#include <mpi.h>

#include "base/meter.h"
#include "base/pool.h"
#include "dist/reading.h"
#include "dist/work.h"
#include "kernels/contract.h"
#include "linalg/matrix.h"

/* The largest message of an exchange, and the size of its buffers. */
enum { PIECE_BYTES = 4 << 20 };

/* Some of a team's processes. With a size of 1 it needs no communicator. */
typedef struct group {
    struct team *team;
    MPI_Comm communicator;
    int size, rank;
} group;

typedef struct team {
    group all;
    group node;        /* the processes that share this one's memory */
    struct team *solo; /* this process as a team of its own, for problems too small to distribute */
    engine cpu;
    int least_threads; /* that any of them has, for sizes that must be the same everywhere */
    meter *spent;
    work_counter work;
    reading_meter reading;
    double memory_limit;                      /* the option "memory" of the present call, or 0 */
    double usual_memory_limit;                /* that of the context, for a call that is given none */
    bool may_start_threads;                   /* as far as MPI is concerned */
    tenfold_status agreed;                    /* a failure that every process already knows of */
    int64_t collectives;                      /* of the present call, which tell whose failure came first */
    struct routine *routine;                  /* that is under way, or NULL */
    enum { UNTESTED, ALIKE, MIXED } rounding; /* see alike.h */
    uint64_t digest;                          /* of what should be the same on every process; each total compares it */
    void *buffer;                             /* of PIECE_BYTES, so that no message needs an allocation */
    struct grid *grids;                       /* those in use: see grid.h */
    pool memory;
} team;

/* Collective. A `threads` of 0 takes this process's share of the cores. */
MUST_CHECK tenfold_status team_create(MPI_Comm communicator, int threads, team **result);
/* The same for this process alone, which then never calls MPI. Local. */
MUST_CHECK tenfold_status team_create_local(int threads, team **result);
void team_free(team *crew);

/* A team of this process alone. It calls no MPI and shares nothing, so any thread may use it. Local. */
MUST_CHECK tenfold_status team_create_private(pool *owner, team **result);

static inline bool team_is_root(const team *crew) {
    return crew->all.rank == 0;
}

/* Returns the status of the process that failed first, or the lowest of those, and takes over its message. Never OK if
 * `local` is not. */
MUST_CHECK tenfold_status team_agree(team *crew, tenfold_status local);
/* The closing agreement of a public call, after which the team works again. */
MUST_CHECK tenfold_status team_conclude(team *crew, tenfold_status local);
/* As team_agree, for processes that have no team yet. */
MUST_CHECK tenfold_status communicator_agree(MPI_Comm communicator, tenfold_status local);
/* As communicator_agree, where the first failure is that of the process which has made the fewest `collectives`. */
MUST_CHECK tenfold_status communicator_agree_on_first(MPI_Comm communicator, tenfold_status local, int64_t collectives);

/* Mixes bytes into a digest. */
uint64_t digest_of(uint64_t digest, int64_t bytes, const void *data);
