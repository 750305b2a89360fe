/* Collectives of any size, within groups. Each is called by the whole team: see team.h. The processes of a group get
 * the same sum to the last bit, as MPI requires, so decisions may rest on a sum over the team. */
#pragma once

#include <jansson.h>

#include "dist/team.h"

group group_of(team *crew, MPI_Comm communicator);
group group_alone(team *crew);

/* Sums a dense matrix of any type in place. It has the same size in every group. */
MUST_CHECK tenfold_status group_sum(const group *within, matrix a);
/* The same for each group's own rows of a matrix that has `length` rows in all. */
MUST_CHECK tenfold_status group_sum_rows(const group *within, int64_t length, matrix a);
/* Sums such rows of a wide matrix, and leaves in `own` the process's share of the columns. All shares have as many, so
 * the last may end in zeros. */
MUST_CHECK tenfold_status group_scatter_sum(const group *within, int64_t length, matrix a, matrix own);
/* Gives a group the first process's copy of such rows. */
MUST_CHECK tenfold_status group_share_rows(const group *within, int64_t length, matrix a);

/* Sums a dense matrix on the process of rank `to` alone. What the others hold afterwards is undefined. */
MUST_CHECK tenfold_status group_sum_to(const group *within, int to, matrix a);
/* The same for the upper triangle of a square matrix. The lower one is lost. */
MUST_CHECK tenfold_status group_sum_triangle_to(const group *within, int to, matrix square);
/* Combines `values` in place by MPI_SUM, MPI_MAX or MPI_MIN. */
MUST_CHECK tenfold_status group_reduce(const group *within, MPI_Op op, int64_t count, double *values);
MUST_CHECK tenfold_status group_broadcast(const group *within, int from, int64_t bytes, void *data);
/* `all` receives `bytes` from each process, in the order of their ranks. For messages under 2 GB. */
MUST_CHECK tenfold_status group_gather(const group *within, int64_t bytes, const void *own, void *all);
/* The same for any number of items from each, under 2^31 in all. `all` is the address of a pointer. */
MUST_CHECK tenfold_status group_gather_lists(pool *owner, const group *within, int64_t item_bytes, int64_t count,
                                             const void *own, int64_t *total, void *all);

/* Hands each process's bytes to the root in turn, which never holds more than its own and one other's. */
typedef tenfold_status bytes_action(void *state, int64_t bytes, const void *data);
MUST_CHECK tenfold_status team_hand_to_root(team *crew, int64_t bytes, const void *data, bytes_action *take,
                                            void *state);

/* Gives every process the root's JSON value, in place of NULL. */
MUST_CHECK tenfold_status team_share_json(pool *owner, team *crew, json_t **value);
/* Gives every process the root's value: a decision, or a result that rounding can change wholesale. */
MUST_CHECK tenfold_status team_share(team *crew, int64_t bytes, void *data);
MUST_CHECK tenfold_status team_share_matrix(team *crew, matrix dense);
/* Sums over the team. */
MUST_CHECK tenfold_status team_total(team *crew, int64_t count, double *values);
/* Whether `*flag` was set on any process. */
MUST_CHECK tenfold_status team_any(team *crew, bool *flag);

/* A wide matrix to be summed. Of a Hermitian one only the upper triangle is read and sent. */
typedef struct summand {
    matrix values;
    bool is_hermitian;
} summand;

static inline summand summand_of_numbers(int64_t count, double *values) {
    return (summand){matrix_over(TENFOLD_FLOAT64, 1, count, values), false};
}

/* Sums several over the team, in one message. */
MUST_CHECK tenfold_status team_sum(team *crew, int count, const summand *parts);
/* The same within groups. The first part is a group's own rows of a matrix that has `length` rows in all. */
MUST_CHECK tenfold_status group_sum_parts(const group *within, int64_t length, int count, const summand *parts);
