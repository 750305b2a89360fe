#include "dist/message.h"

#include <string.h>

#include "base/sizes.h"

bool messages_match(const message *a, const message *b) {
    return a->kind == b->kind && a->within.communicator == b->within.communicator && a->root == b->root &&
           a->op == b->op && a->is_single == b->is_single && a->width == b->width && a->length == b->length;
}

/* `bytes` is what the best algorithm sends, with those that are at home already. */
static void account(const group *within, double began, double bytes) {
    within->team->spent->communicate_seconds += clock_seconds() - began;
    within->team->spent->bytes_sent += bytes * (within->size - 1) / within->size;
}

/* Before 4.2, MPICH crashes in a reduction in place to any root but 0. */
static bool reduces_to_all(const message *m) {
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 40200000
    return m->root != 0;
#else
    return m->root == TO_ALL;
#endif
}

/* Open MPI 4.1 sends a sum of this size whole at every level of a tree, if the group has 64 to 255 processes. In
 * slices, 16 kB on 128 took under a third of the time on the simulated network. */
static bool is_summed_in_slices(const message *m, int64_t bytes) {
    int64_t processes = m->within.size;
    return m->root == TO_ALL && m->op == MPI_SUM && processes >= 64 && processes < 256 && bytes >= 128 * processes &&
           bytes <= 128 << 10;
}

/* Each process sums one slice, and all gather them. The piece may be the start of the team's buffer. */
static void sum_in_slices(const group *within, MPI_Datatype real, size_t item, void *piece, int count) {
    int slice = (int)ceil_div(count, within->size);
    char *padded = (char *)within->team->buffer + PIECE_BYTES / 2;
    char *own = padded + (size_t)(slice * within->size) * item;
    memset(own - (size_t)within->size * item, 0, (size_t)within->size * item);
    memcpy(padded, piece, (size_t)count * item);
    MPI_Reduce_scatter_block(padded, own, slice, real, MPI_SUM, within->communicator);
    MPI_Allgather(own, slice, real, padded, slice, real, within->communicator);
    memcpy(piece, padded, (size_t)count * item);
}

static void send_piece(const message *m, void *piece, int count) {
    MPI_Datatype real = m->is_single ? MPI_FLOAT : MPI_DOUBLE;
    size_t item = m->is_single ? sizeof(float) : sizeof(double);
    MPI_Comm communicator = m->within.communicator;
    if (m->kind == BROADCAST)
        MPI_Bcast(piece, count, MPI_BYTE, m->root, communicator);
    else if (is_summed_in_slices(m, count * (int64_t)item))
        sum_in_slices(&m->within, real, item, piece, count);
    else if (reduces_to_all(m))
        MPI_Allreduce(MPI_IN_PLACE, piece, count, real, m->op, communicator);
    else if (m->root == m->within.rank)
        MPI_Reduce(MPI_IN_PLACE, piece, count, real, m->op, m->root, communicator);
    else
        MPI_Reduce(piece, NULL, count, real, m->op, m->root, communicator);
}

/* In pieces, since MPI counts in int and allocates buffers as large as its messages. */
void message_send(const message *m, void *data) {
    int64_t item = m->kind == BROADCAST ? 1 : m->is_single ? sizeof(float) : sizeof(double);
    int64_t bytes = m->rows * m->width * item;
    double began = clock_seconds();
    if (m->kind == SCATTERED_SUM) {
        matrix nothing = matrix_over(TENFOLD_FLOAT64, 0, 0, NULL);
        message_scatter(m, nothing, nothing);
        return;
    }
    for (int64_t done = 0; done < bytes; done += PIECE_BYTES) {
        int64_t size = min64(bytes - done, PIECE_BYTES);
        send_piece(m, data ? (char *)data + done : memset(m->within.team->buffer, 0, (size_t)size), (int)(size / item));
    }
    account(&m->within, began, (double)bytes * (m->root == TO_ALL ? 2 : 1));
}

/* The terms of one process lie together in the buffer. Its columns may be few, so the loops are written out. */
static void scatter_piece(const message *m, matrix all, matrix own, int64_t row, int64_t column, matrix piece) {
    int64_t count = piece.rows * piece.columns;
    double *terms = piece.data;
    for (int64_t i = 0; i < piece.rows; i++) {
        const double *from = all.columns ? matrix_at(all, row + i, 0) : NULL;
        for (int64_t rank = 0, first = column; rank < m->within.size; rank++, first += m->width)
            for (int64_t j = 0; j < piece.columns; j++)
                terms[rank * count + i * piece.columns + j] = from && first + j < all.columns ? from[first + j] : 0;
    }
    piece.data = terms + m->within.size * count;
    MPI_Reduce_scatter_block(terms, piece.data, (int)count, MPI_DOUBLE, MPI_SUM, m->within.communicator);
    if (own.columns) matrix_copy(matrix_columns(matrix_rows(own, row, piece.rows), column, piece.columns), piece);
}

void message_scatter(const message *m, matrix all, matrix own) {
    int64_t most = PIECE_BYTES / (int64_t)sizeof(double) / (m->within.size + 1);
    int64_t columns = min64(m->width, most);
    int64_t rows = most / columns;
    double began = clock_seconds();
    for (int64_t row = 0; row < m->rows; row += rows)
        for (int64_t column = 0; column < m->width; column += columns)
            scatter_piece(m, all, own, row, column,
                          matrix_over(TENFOLD_FLOAT64, min64(rows, m->rows - row), min64(columns, m->width - column),
                                      m->within.team->buffer));
    account(&m->within, began, (double)(m->rows * m->width * m->within.size) * sizeof(double));
}
