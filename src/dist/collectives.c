#include "dist/collectives.h"

#include <limits.h>
#include <string.h>

#include "base/json.h"
#include "dist/routine.h"

group group_of(team *crew, MPI_Comm communicator) {
    group result = {.team = crew, .communicator = communicator};
    MPI_Comm_size(communicator, &result.size);
    MPI_Comm_rank(communicator, &result.rank);
    return result;
}

group group_alone(team *crew) {
    return (group){.team = crew, .communicator = MPI_COMM_NULL, .size = 1};
}

static tenfold_status send(message m, void *data) {
    if (m.within.size == 1) return TENFOLD_OK;
    TRY(team_expect(m.within.team, &m));
    message_send(&m, data);
    return TENFOLD_OK;
}

/* For a message whose size or root differs between groups, so that the team could not tell whether it is the one on
 * record. */
static tenfold_status send_unrecorded(message m, void *data) {
    if (m.within.size == 1 || m.within.size == m.within.team->all.size) return send(m, data);
    TRY(team_agree(m.within.team, TENFOLD_OK));
    message_send(&m, data);
    return TENFOLD_OK;
}

static message sum_of_rows(const group *within, int64_t length, matrix a) {
    return (message){
        REDUCTION, *within, TO_ALL, MPI_SUM, dtype_is_single(a.type), a.rows, a.columns * dtype_parts(a.type), length};
}

tenfold_status group_sum(const group *within, matrix a) {
    return send(sum_of_rows(within, a.rows, a), a.data);
}

tenfold_status group_sum_rows(const group *within, int64_t length, matrix a) {
    return send(sum_of_rows(within, length, a), a.data);
}

static matrix as_reals(matrix wide) {
    int64_t parts = dtype_parts(wide.type);
    return (matrix){TENFOLD_FLOAT64, wide.rows, wide.columns * parts, wide.stride * parts, wide.data};
}

tenfold_status group_scatter_sum(const group *within, int64_t length, matrix a, matrix own) {
    message m = sum_of_rows(within, length, own);
    m.kind = SCATTERED_SUM;
    if (within->size == 1) {
        matrix_copy(own, a);
        return TENFOLD_OK;
    }
    TRY(team_expect(within->team, &m));
    message_scatter(&m, as_reals(a), as_reals(own));
    return TENFOLD_OK;
}

tenfold_status group_share_rows(const group *within, int64_t length, matrix a) {
    message m = {BROADCAST, *within, 0, MPI_SUM, false, a.rows, a.columns * dtype_bytes(a.type), length};
    return send(m, a.data);
}

tenfold_status group_sum_to(const group *within, int to, matrix a) {
    message m = sum_of_rows(within, a.rows, a);
    m.root = to;
    return send_unrecorded(m, a.data);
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

tenfold_status group_reduce(const group *within, MPI_Op op, int64_t count, double *values) {
    message m = message_of(REDUCTION, within, TO_ALL, count);
    m.op = op;
    return send(m, values);
}

tenfold_status group_broadcast(const group *within, int from, int64_t bytes, void *data) {
    return send_unrecorded(message_of(BROADCAST, within, from, bytes), data);
}

tenfold_status group_gather(const group *within, int64_t bytes, const void *own, void *all) {
    meter *spent = within->team->spent;
    TRY(team_agree(within->team, TENFOLD_OK));
    double began = clock_seconds();
    if (within->size == 1)
        memcpy(all, own, (size_t)bytes);
    else
        MPI_Allgather(own, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, within->communicator);
    spent->communicate_seconds += clock_seconds() - began;
    spent->bytes_sent += (double)bytes * (within->size - 1);
    return TENFOLD_OK;
}

tenfold_status group_gather_lists(pool *owner, const group *within, int64_t item_bytes, int64_t count, const void *own,
                                  int64_t *total, void *all) {
    SCOPED_POOL(scratch);
    int64_t *wide_counts = NULL;
    int *counts = NULL;
    int *starts = NULL;
    char *items = NULL;
    MPI_Datatype item = MPI_DATATYPE_NULL;
    TRY(POOL_NEW(&scratch, within->size, &wide_counts));
    TRY(POOL_NEW(&scratch, within->size, &counts));
    TRY(POOL_NEW(&scratch, within->size, &starts));
    TRY(group_gather(within, sizeof count, &count, wide_counts));
    *total = 0;
    for (int p = 0; p < within->size; *total += wide_counts[p++]) {
        starts[p] = (int)*total;
        counts[p] = (int)wide_counts[p];
    }
    if (*total > INT_MAX) return FAILED("a list of %g items is too long for one message", (double)*total);
    TRY(pool_allocate(owner, *total, item_bytes, &items));
    memcpy(all, (const void *)&items, sizeof items);
    if (within->size == 1 && count > 0) memcpy(items, own, (size_t)(count * item_bytes));
    if (within->size == 1) return TENFOLD_OK;
    TRY(team_agree(within->team, TENFOLD_OK));
    MPI_Type_contiguous((int)item_bytes, MPI_BYTE, &item);
    MPI_Type_commit(&item);
    MPI_Allgatherv(own, (int)count, item, items, counts, starts, item, within->communicator);
    MPI_Type_free(&item);
    within->team->spent->bytes_sent += (double)(count * item_bytes) * (within->size - 1);
    return TENFOLD_OK;
}

tenfold_status team_share_json(pool *owner, team *crew, json_t **value) {
    SCOPED_POOL(scratch);
    char *text = NULL;
    if (crew->all.size == 1) return TENFOLD_OK;
    if (team_is_root(crew)) TRY(json_to_text(&scratch, *value, &text));
    int64_t bytes = text ? (int64_t)strlen(text) + 1 : 0;
    TRY(team_share(crew, sizeof bytes, &bytes));
    if (!text) TRY(POOL_NEW(&scratch, bytes, &text));
    TRY(team_share(crew, bytes, text));
    return team_is_root(crew) ? TENFOLD_OK : json_own(owner, json_loads(text, 0, NULL), value);
}

/* A few bytes go with an agreement, as whole numbers to which the others add zeros. */
tenfold_status team_share(team *crew, int64_t bytes, void *data) {
    uint32_t words[AGREEMENT_NUMBERS] = {0};
    double numbers[AGREEMENT_NUMBERS];
    if (crew->all.size == 1 || bytes > (int64_t)sizeof words) return group_broadcast(&crew->all, 0, bytes, data);
    if (team_is_root(crew) && bytes > 0) memcpy(words, data, (size_t)bytes);
    for (int i = 0; i < AGREEMENT_NUMBERS; i++) numbers[i] = words[i];
    TRY(team_total(crew, AGREEMENT_NUMBERS, numbers));
    for (int i = 0; i < AGREEMENT_NUMBERS; i++) words[i] = (uint32_t)numbers[i];
    if (bytes > 0) memcpy(data, words, (size_t)bytes);
    return TENFOLD_OK;
}

tenfold_status team_share_matrix(team *crew, matrix dense) {
    return team_share(crew, dense.rows * dense.columns * dtype_bytes(dense.type), dense.data);
}

tenfold_status team_total(team *crew, int64_t count, double *values) {
    if (count > MOST_TOTAL_NUMBERS) return group_reduce(&crew->all, MPI_SUM, count, values);
    return team_send_total(crew, count, values);
}

tenfold_status team_any(team *crew, bool *flag) {
    double any = *flag;
    TRY(team_total(crew, 1, &any));
    *flag = any > 0;
    return TENFOLD_OK;
}

/* Copies the summands to `packed` or back, unless that is NULL, and returns the count of their real numbers. */
static int64_t pack(int count, const summand *parts, double *packed, bool is_back) {
    int64_t done = 0;
    for (const summand *part = parts; part < parts + count; part++)
        for (int64_t i = 0; i < part->values.rows; i++) {
            int64_t first = part->is_hermitian ? i : 0;
            int64_t numbers = (part->values.columns - first) * dtype_parts(part->values.type);
            void *row = matrix_at(part->values, i, first);
            if (packed)
                memcpy(is_back ? row : packed + done, is_back ? packed + done : row, (size_t)numbers * sizeof *packed);
            done += numbers;
        }
    return done;
}

/* By a total, or else as that message. */
static tenfold_status sum_packed(team *crew, const message *as, int count, const summand *parts) {
    SCOPED_POOL(scratch);
    int64_t numbers = pack(count, parts, NULL, false);
    double *packed = NULL;
    TRY(pool_allocate(&scratch, numbers, sizeof *packed, &packed));
    pack(count, parts, packed, false);
    TRY(as ? send(*as, packed) : team_total(crew, numbers, packed));
    pack(count, parts, packed, true);
    return TENFOLD_OK;
}

static void mirror_parts(int count, const summand *parts) {
    for (int k = 0; k < count; k++)
        if (parts[k].is_hermitian) matrix_mirror_upper(parts[k].values);
}

tenfold_status team_sum(team *crew, int count, const summand *parts) {
    if (crew->all.size > 1) TRY(sum_packed(crew, NULL, count, parts));
    mirror_parts(count, parts);
    return TENFOLD_OK;
}

tenfold_status group_sum_parts(const group *within, int64_t length, int count, const summand *parts) {
    int64_t in_all = length * as_reals(parts->values).columns + pack(count - 1, parts + 1, NULL, false);
    message m = sum_of_rows(within, in_all, matrix_over(TENFOLD_FLOAT64, pack(count, parts, NULL, false), 1, NULL));
    if (within->size > 1) TRY(sum_packed(within->team, &m, count, parts));
    mirror_parts(count, parts);
    return TENFOLD_OK;
}

static void pass_to_root(const group *all, int from, int64_t bytes, char *data) {
    for (int64_t done = 0; done < bytes; done += PIECE_BYTES) {
        int count = (int)min64(PIECE_BYTES, bytes - done);
        bool sends = all->rank == from;
        MPI_Sendrecv(sends ? data + done : NULL, sends ? count : 0, MPI_BYTE, sends ? 0 : MPI_PROC_NULL, 0,
                     sends ? NULL : data + done, sends ? 0 : count, MPI_BYTE, sends ? MPI_PROC_NULL : from, 0,
                     all->communicator, MPI_STATUS_IGNORE);
    }
}

/* After a failure the root goes on receiving, so that no process waits for it. */
tenfold_status team_hand_to_root(team *crew, int64_t bytes, const void *data, bytes_action *take, void *state) {
    SCOPED_POOL(scratch);
    int64_t *counts = NULL;
    int64_t most = 0;
    char *buffer = NULL;
    TRY(POOL_NEW(&scratch, crew->all.size, &counts));
    TRY(group_gather(&crew->all, sizeof bytes, &bytes, counts));
    for (int p = 1; team_is_root(crew) && p < crew->all.size; p++) most = max64(most, counts[p]);
    TRY(pool_allocate(&scratch, most, 1, (void *)&buffer));
    TRY(team_agree(crew, TENFOLD_OK));
    if (!team_is_root(crew)) pass_to_root(&crew->all, crew->all.rank, bytes, (char *)data);
    tenfold_status status = team_is_root(crew) ? take(state, bytes, data) : TENFOLD_OK;
    for (int p = 1; team_is_root(crew) && p < crew->all.size; p++) {
        pass_to_root(&crew->all, p, counts[p], buffer);
        if (status == TENFOLD_OK) status = take(state, counts[p], buffer);
    }
    return team_agree(crew, status);
}
