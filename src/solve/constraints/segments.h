/* A smooth factor's rows in segments, one for each process, and the messages that tie their programs together.
 *
 * The processes that hold the same rows divide them, so no row has to move. A segment may have any length, or none. */
#pragma once

#include "dist/layout.h"
#include "linalg/quadratic.h"

/* This process's. All are counts of rows. */
typedef struct segment {
    const split *rows;
    int64_t first, count;        /* of its own, among the local ones */
    int64_t lead, trail, joints; /* see quadratic_ties */
    int64_t joints_before, all_joints;
    int64_t edges_before, all_edges; /* the rows that other segments have copies of: two at either end */
} segment;

segment segment_of(const split *rows);

/* The segment's side of the messages. */
typedef struct junction {
    quadratic_ties ties;
    tenfold_status status; /* of the first collective that failed, after which the program ends without more */
    segment own;
    double *edges, *equations, *solution;
} junction;

/* For a program with `row` unknowns in each row. It must stay where it is. Local, but the program is then collective.
 */
MUST_CHECK tenfold_status junction_create(pool *owner, const segment *own, int64_t row, junction *result);

/* The most rows that a segment holds, and what its junction takes, where even parts have so many copies each. */
int64_t segment_most_rows(int64_t length, int64_t parts, int64_t copies);
double junction_bytes(int64_t length, int64_t parts, int64_t copies, int64_t row);
