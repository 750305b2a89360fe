#include "dist/collectives.h"

#include <string.h>

#include "base/sizes.h"

group group_of(team *crew, MPI_Comm communicator) {
    group result = {.team = crew, .communicator = communicator};
    MPI_Comm_size(communicator, &result.size);
    MPI_Comm_rank(communicator, &result.rank);
    return result;
}

group group_alone(team *crew) {
    return (group){.team = crew, .communicator = MPI_COMM_NULL, .size = 1};
}

/* `rounds` is how often the best algorithm sends each byte that is not at home already: twice in an allreduce. */
static void account(const group *within, double began, double rounds, int64_t bytes) {
    within->team->spent->communicate_seconds += clock_seconds() - began;
    within->team->spent->bytes_sent += rounds * (double)bytes * (within->size - 1) / within->size;
}

enum { TO_ALL = -1 };

/* In pieces, since MPI counts in int and allocates buffers as large as its messages. */
static tenfold_status reduce(const group *within, int to, MPI_Op op, bool is_single, int64_t count, void *values) {
    TRY(team_agree(within->team, TENFOLD_OK));
    if (within->size == 1) return TENFOLD_OK;
    double began = clock_seconds();
    MPI_Datatype real = is_single ? MPI_FLOAT : MPI_DOUBLE;
    int64_t bytes = is_single ? sizeof(float) : sizeof(double);
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 40200000
    if (to > 0) to = TO_ALL; /* before 4.2, MPICH crashes in a reduction in place to any root but 0 */
#endif
    for (int64_t done = 0; done < count; done += PIECE_BYTES / bytes) {
        void *piece = (char *)values + done * bytes;
        int length = (int)min64(count - done, PIECE_BYTES / bytes);
        if (to == TO_ALL)
            MPI_Allreduce(MPI_IN_PLACE, piece, length, real, op, within->communicator);
        else if (to == within->rank)
            MPI_Reduce(MPI_IN_PLACE, piece, length, real, op, to, within->communicator);
        else
            MPI_Reduce(piece, NULL, length, real, op, to, within->communicator);
    }
    account(within, began, to == TO_ALL ? 2 : 1, count * bytes);
    return TENFOLD_OK;
}

tenfold_status group_reduce(const group *within, MPI_Op op, int64_t count, double *values) {
    return reduce(within, TO_ALL, op, false, count, values);
}

tenfold_status group_sum_to(const group *within, int to, matrix a) {
    return reduce(within, to, MPI_SUM, dtype_is_single(a.type), a.rows * a.columns * dtype_parts(a.type), a.data);
}

/* Where the part of a row from the diagonal on goes, when these parts are packed one after the other. */
static void *packed_row(matrix square, int64_t i) {
    return dtype_advance(square.type, square.data, i * square.rows - i * (i - 1) / 2);
}

tenfold_status group_sum_triangle_to(const group *within, int to, matrix square) {
    int64_t n = square.rows;
    int64_t bytes = dtype_bytes(square.type);
    for (int64_t i = 1; i < n; i++) memmove(packed_row(square, i), matrix_at(square, i, i), (size_t)((n - i) * bytes));
    TRY(group_sum_to(within, to, matrix_over(square.type, 1, n * (n + 1) / 2, square.data)));
    for (int64_t i = n - 1; i > 0 && within->rank == to; i--)
        memmove(matrix_at(square, i, i), packed_row(square, i), (size_t)((n - i) * bytes));
    return TENFOLD_OK;
}

tenfold_status group_sum(const group *within, matrix a) {
    return group_sum_to(within, TO_ALL, a);
}

static void broadcast(const group *within, int from, int64_t bytes, void *data) {
    if (within->size == 1) return;
    double began = clock_seconds();
    for (int64_t done = 0; done < bytes; done += PIECE_BYTES)
        MPI_Bcast((char *)data + done, (int)min64(bytes - done, PIECE_BYTES), MPI_BYTE, from, within->communicator);
    account(within, began, 1, bytes);
}

tenfold_status group_broadcast(const group *within, int from, int64_t bytes, void *data) {
    TRY(team_agree(within->team, TENFOLD_OK));
    broadcast(within, from, bytes, data);
    return TENFOLD_OK;
}

tenfold_status group_gather(const group *within, int64_t bytes, const void *own, void *all) {
    TRY(team_agree(within->team, TENFOLD_OK));
    double began = clock_seconds();
    if (within->size == 1)
        memcpy(all, own, (size_t)bytes);
    else
        MPI_Allgather(own, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, within->communicator);
    account(within, began, 1, bytes * within->size);
    return TENFOLD_OK;
}

tenfold_status team_share(team *crew, int64_t bytes, void *data) {
    return group_broadcast(&crew->all, 0, bytes, data);
}

tenfold_status team_share_matrix(team *crew, matrix dense) {
    return team_share(crew, dense.rows * dense.columns * dtype_bytes(dense.type), dense.data);
}

tenfold_status team_total(team *crew, int64_t count, double *values) {
    TRY(reduce(&crew->all, 0, MPI_SUM, false, count, values));
    broadcast(&crew->all, 0, count * (int64_t)sizeof *values, values); /* nothing can have failed since */
    return TENFOLD_OK;
}

tenfold_status team_any(team *crew, bool *flag) {
    double any = *flag;
    TRY(group_reduce(&crew->all, MPI_MAX, 1, &any));
    *flag = any > 0;
    return TENFOLD_OK;
}
