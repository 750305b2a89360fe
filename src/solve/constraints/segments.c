#include "solve/constraints/segments.h"

#include <math.h>
#include <string.h>

#include "dist/collectives.h"
#include "linalg/banded.h"

enum { REACH = 2 }; /* the rows on either side that a second difference ties a row to */

/* The joints' equations are twice as wide as a segment's, and the root solves them. Beyond about √(length / 2) segments
 * they would cost more than a shorter segment saves. */
static int64_t segments_in_part(int64_t length, int64_t parts, int64_t copies) {
    return max64(1, min64(copies, (int64_t)sqrt((double)length / 2) / parts));
}

segment segment_of(const split *rows) {
    int64_t each = segments_in_part(rows->length, rows->along.size, rows->across.size);
    segment own = {.rows = rows};
    for (int part = 0; part < rows->along.size; part++)
        for (int64_t copy = 0; copy < each; copy++) {
            int64_t offset = split_start_of(rows, part);
            int64_t held = split_start_of(rows, part + 1) - offset;
            int64_t first = even_split(held, each, copy);
            int64_t count = even_split(held, each, copy + 1) - first;
            int64_t later = rows->length - (offset + first + count);
            int64_t joints = later > 0 ? min64(REACH, count) : 0;
            if (part == rows->along.rank && copy == rows->across.rank && count > 0)
                own = (segment){rows,
                                first,
                                count,
                                min64(REACH, offset + first),
                                min64(REACH, later),
                                joints,
                                own.all_joints,
                                own.all_joints,
                                own.all_edges,
                                own.all_edges};
            own.all_joints += joints;
            own.all_edges += min64(2 * REACH, count);
        }
    return own;
}

static void copy_numbers(int64_t count, const double *from, double *to) {
    memcpy(to, from, (size_t)count * sizeof *to);
}

/* Each edge has one owner, so the sum copies it exactly. */
static void share(void *context, const double *x, double *copies, double *sums) {
    junction *j = context;
    const segment *own = &j->own;
    int64_t row = j->ties.row;
    int64_t count = QUADRATIC_SUMS + (x ? own->all_edges * row : 0);
    int64_t end = (own->lead + own->count) * row;
    int64_t outer = min64(REACH, own->count) * row;
    double *own_edges = j->edges + QUADRATIC_SUMS + own->edges_before * row;
    double *later_edges = own_edges + min64(2 * REACH, own->count) * row;
    memset(j->edges, 0, (size_t)count * sizeof *j->edges);
    copy_numbers(QUADRATIC_SUMS, sums, j->edges);
    if (x) copy_numbers(outer, x + j->ties.lead, own_edges);
    if (x) copy_numbers(outer, x + end - outer, later_edges - outer);
    if (j->status == TENFOLD_OK) j->status = team_total(own->rows->along.team, count, j->edges);
    if (j->status != TENFOLD_OK) memset(j->edges, 0, (size_t)count * sizeof *j->edges);
    copy_numbers(QUADRATIC_SUMS, j->edges, sums);
    if (x) copy_numbers(j->ties.lead, own_edges - j->ties.lead, copies);
    if (x) copy_numbers(j->ties.trail, later_edges, copies + end);
}

/* The equations are the matrix's band, the right-hand side, and the count of singular segments. */
static int64_t equations_length(int64_t unknowns, int64_t row) {
    return unknowns * (quadratic_joined_band(REACH * row) + 2) + 1;
}

static bool solve_whole(const banded_segment *all) {
    for (int64_t i = 0; i < all->size; i++)
        if (all->entries[i * (all->band + 1)] == 0) all->entries[i * (all->band + 1)] = 1;
    if (!banded_condense(all, NULL, NULL)) return false;
    banded_complete(all);
    return true;
}

/* On the root, so that neighbours agree on their joints to the last bit whatever their kernels. */
static tenfold_status sum_and_solve(const junction *j, bool is_singular) {
    team *crew = j->own.rows->along.team;
    banded_segment all = {j->own.all_joints * j->ties.row, quadratic_joined_band(REACH * j->ties.row),
                          .entries = j->equations, .x = j->solution};
    int64_t length = equations_length(all.size, j->ties.row);
    j->equations[length - 1] = is_singular;
    TRY(group_sum_to(&crew->all, 0, matrix_over(TENFOLD_FLOAT64, 1, length, j->equations)));
    copy_numbers(all.size + 1, j->equations + length - all.size - 1, j->solution);
    if (team_is_root(crew) && j->solution[all.size] == 0) j->solution[all.size] = !solve_whole(&all);
    memset(j->equations, 0, (size_t)length * sizeof *j->equations);
    return team_share(crew, (all.size + 1) * (int64_t)sizeof *j->solution, j->solution);
}

static const double *solve_joints(void *context, bool is_singular) {
    junction *j = context;
    if (j->status == TENFOLD_OK) j->status = sum_and_solve(j, is_singular);
    if (j->status != TENFOLD_OK || j->solution[j->own.all_joints * j->ties.row] != 0) return NULL;
    return j->solution + (j->own.joints_before - j->own.lead) * j->ties.row;
}

tenfold_status junction_create(pool *owner, const segment *own, int64_t row, junction *result) {
    int64_t unknowns = own->all_joints * row;
    int64_t before_lead = (own->joints_before - own->lead) * row;
    int64_t diagonals = quadratic_joined_band(REACH * row) + 1;
    int64_t size = (own->lead + own->count + own->trail) * row;
    junction j = {.own = *own};
    TRY(POOL_NEW(owner, QUADRATIC_SUMS + own->all_edges * row, &j.edges));
    TRY(POOL_NEW(owner, equations_length(unknowns, row), &j.equations));
    TRY(POOL_NEW(owner, unknowns + 1, &j.solution));
    j.ties = (quadratic_ties){.row = row,
                              .first_row = split_start(own->rows) + own->first - own->lead,
                              .lead = own->lead * row,
                              .trail = own->trail * row,
                              .joints = own->joints * row,
                              .joined = j.equations + before_lead * diagonals,
                              .joined_right = j.equations + unknowns * diagonals + before_lead,
                              .solve_joints = solve_joints,
                              .share = share,
                              .context = result};
    TRY(POOL_NEW(owner, quadratic_ties_workspace(size, REACH * row), &j.ties.workspace));
    *result = j;
    return TENFOLD_OK;
}

int64_t segment_most_rows(int64_t length, int64_t parts, int64_t copies) {
    return min64(length, ceil_div(ceil_div(length, parts), segments_in_part(length, parts, copies)) + 2 * REACH);
}

double junction_bytes(int64_t length, int64_t parts, int64_t copies, int64_t row) {
    int64_t joints = min64(length, REACH * parts * segments_in_part(length, parts, copies)) * row;
    int64_t workspace = quadratic_ties_workspace(segment_most_rows(length, parts, copies) * row, REACH * row);
    return (double)(equations_length(joints, row) + 3 * joints + workspace) * sizeof(double);
}
