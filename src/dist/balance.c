/* Every process gets the same sample of the entries. On each of the likely grids, one mode at a time is cut as well as
 * the other modes' cuts allow (Nicol, "Rectilinear partitioning of irregular data parallel computations", 1994). */
#include "dist/balance.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "dist/collectives.h"
#include "dist/grid_choice.h"

/* A thousand entries tell a process's load to within 3%. */
enum { SAMPLES_FOR_A_PROCESS = 1024, LEAST_SAMPLES = 1 << 15, MOST_SAMPLES = 1 << 20 };
enum { LIKELY_GRIDS = 24, ROUNDS = 2 };
/* In a CP sweep at rank 16, solving and summing a factor's row measured about as long as six entries. */
static const double ROW_COST = 6;
/* Beyond this part of its share, a process's entries count tenfold: they set the memory that every node must have. */
static const double FAIR_LOAD = 1.15;

typedef struct sampled_index {
    int32_t index, entry;
} sampled_index;

typedef struct balancer {
    box whole;
    int64_t processes, samples;
    double listed;
    sampled_index *by_mode[MAX_ORDER]; /* ascending */
    int64_t *cells;                    /* where each sampled entry is on the grid, in C order */
    int64_t *loads, *load_parts;       /* by cell; a load counts only for the part that it was last raised in */
    partition cut;
} balancer;

static int compare_indices(const void *a, const void *b) {
    return ((const sampled_index *)a)->index - ((const sampled_index *)b)->index;
}

/* One entry at random from each run, since a file's order may repeat with any period. */
static tenfold_status gather_sample(pool *owner, team *crew, const entry_list *own, balancer *b) {
    SCOPED_POOL(scratch);
    random_key key = random_branch(random_stream(0, "sample"), crew->all.rank);
    double total = (double)own->count;
    TRY(team_total(crew, 1, &total));
    int64_t wanted = min64(MOST_SAMPLES, max64(LEAST_SAMPLES, SAMPLES_FOR_A_PROCESS * b->processes));
    int64_t run = max64(1, ceil_div((int64_t)total, wanted));
    sampled_index *picked = NULL;
    TRY(POOL_NEW(&scratch, own->count / run, &picked));
    for (int n = 0; n < own->box.order; n++) {
        for (int64_t i = 0; i < own->count / run; i++)
            picked[i].index = own->index[n][i * run + (int64_t)(random_uniform(key, i) * (double)run) % run];
        TRY(group_gather_lists(owner, &crew->all, sizeof *picked, own->count / run, picked, &b->samples,
                               (void *)&b->by_mode[n]));
        for (int64_t i = 0; i < b->samples; i++) b->by_mode[n][i].entry = (int32_t)i;
        qsort(b->by_mode[n], (size_t)b->samples, sizeof *picked, compare_indices);
    }
    return TENFOLD_OK;
}

/* Adds the entries of one index to a part's cells, and returns the fullest of those. */
static int64_t add_index(const balancer *b, const sampled_index *first, const sampled_index *end, int64_t part) {
    int64_t fullest = 0;
    for (const sampled_index *one = first; one < end; one++) {
        int64_t cell = b->cells[one->entry];
        b->loads[cell] = b->load_parts[cell] == part ? b->loads[cell] + 1 : 1;
        b->load_parts[cell] = part;
        fullest = max64(fullest, b->loads[cell]);
    }
    return fullest;
}

/* Gives each part as many indices as keep its cells within the limit, and at least one. False if that takes too many
 * parts. The cells must not count this mode. */
static bool cut_within(const balancer *b, int mode, int64_t limit) {
    const sampled_index *start = b->by_mode[mode];
    const sampled_index *last = start + b->samples;
    int64_t *bounds = b->cut.bounds[mode];
    int64_t part = 0;
    for (int64_t cell = 0; cell < b->processes; cell++) b->load_parts[cell] = -1;
    for (const sampled_index *first = start, *end = start; first < last; first = end) {
        while (end < last && end->index == first->index) end++;
        if (add_index(b, first, end, part) <= limit || first == start) continue;
        if (++part == b->cut.parts[mode]) return false;
        bounds[part] = first->index;
        add_index(b, first, end, part);
    }
    while (part < b->cut.parts[mode]) bounds[++part] = b->whole.extent[mode];
    return true;
}

/* Adds a mode's parts to the sampled entries' cells, or with a sign of −1 takes them out. */
static void count_mode(const balancer *b, int mode, int64_t sign) {
    int64_t stride = size_product(b->cut.order - mode - 1, b->cut.parts + mode + 1);
    for (int64_t i = 0, part = 0; i < b->samples; i++) {
        while (b->by_mode[mode][i].index >= b->cut.bounds[mode][part + 1]) part++;
        b->cells[b->by_mode[mode][i].entry] += sign * part * stride;
    }
}

static void cut_mode(const balancer *b, int mode) {
    int64_t too_low = b->samples / b->processes - 1;
    int64_t enough = b->samples;
    while (enough - too_low > 1 + enough / 256) {
        int64_t middle = (too_low + enough) / 2;
        *(cut_within(b, mode, middle) ? &enough : &too_low) = middle;
    }
    cut_within(b, mode, enough);
    count_mode(b, mode, 1);
}

/* Returns the busiest process's entries. */
static double cut_grid(balancer *b, const int64_t *parts) {
    int64_t fullest = 0;
    memcpy(b->cut.parts, parts, sizeof b->cut.parts);
    memset(b->cells, 0, (size_t)b->samples * sizeof *b->cells);
    for (int round = 0; round < ROUNDS; round++)
        for (int n = 0; n < b->cut.order; n++) {
            b->cut.bounds[n][parts[n]] = b->whole.extent[n];
            if (parts[n] == 1) continue;
            if (round > 0) count_mode(b, n, -1);
            cut_mode(b, n);
        }
    memset(b->loads, 0, (size_t)b->processes * sizeof *b->loads);
    for (int64_t i = 0; i < b->samples; i++) fullest = max64(fullest, ++b->loads[b->cells[i]]);
    return b->listed * (double)fullest / (double)max64(1, b->samples);
}

static double cost_of_grid(balancer *b, const int64_t *parts) {
    double busiest = cut_grid(b, parts);
    double cost = busiest + 9 * fmax(0, busiest - FAIR_LOAD * b->listed / (double)b->processes);
    for (int n = 0; n < b->cut.order; n++) {
        int64_t rows = 0;
        for (int64_t p = 0; p < parts[n]; p++) rows = max64(rows, b->cut.bounds[n][p + 1] - b->cut.bounds[n][p]);
        cost += ROW_COST * (double)rows;
    }
    return cost;
}

typedef struct candidate {
    int64_t parts[MAX_ORDER];
    double rows; /* of a process, in even parts */
} candidate;

/* Keeps the grids with the fewest rows in `likely`, which ascends. */
static void list_grids(const box *whole, candidate trial, int mode, int64_t left, candidate *likely) {
    if (trial.rows >= likely[LIKELY_GRIDS - 1].rows) return;
    if (mode == whole->order) {
        int place = LIKELY_GRIDS - 1;
        for (; place > 0 && likely[place - 1].rows > trial.rows; place--) likely[place] = likely[place - 1];
        likely[place] = trial;
        return;
    }
    for (int64_t small = 1; small * small <= left; small++)
        for (int side = 0; left % small == 0 && side < 1 + (small * small < left); side++) {
            candidate next = trial;
            next.parts[mode] = side ? small : left / small;
            next.rows += (double)whole->extent[mode] / (double)next.parts[mode];
            if (mode < whole->order - 1 || next.parts[mode] == left)
                list_grids(whole, next, mode + 1, left / next.parts[mode], likely);
        }
}

/* Where the modes' indices go together, as along a diagonal, only a grid that cuts a single mode is balanced. */
static tenfold_status choose_grid(team *crew, balancer *b, int64_t *parts) {
    int order = b->whole.order;
    candidate grids[LIKELY_GRIDS + MAX_ORDER] = {0};
    double costs[LIKELY_GRIDS + MAX_ORDER] = {0};
    int best = 0;
    for (int i = 0; i < LIKELY_GRIDS; i++) grids[i].rows = INFINITY;
    list_grids(&b->whole, (candidate){0}, 0, b->processes, grids);
    for (int cut = 0; cut < order; cut++)
        for (int n = 0; n < order; n++) grids[LIKELY_GRIDS + cut].parts[n] = n == cut ? b->processes : 1;
    for (int i = crew->all.rank; i < LIKELY_GRIDS + order; i += crew->all.size)
        costs[i] = isinf(grids[i].rows) ? INFINITY : cost_of_grid(b, grids[i].parts);
    TRY(group_reduce(&crew->all, MPI_MAX, LIKELY_GRIDS + order, costs));
    for (int i = 1; i < LIKELY_GRIDS + order; i++) best = costs[i] < costs[best] ? i : best;
    memcpy(parts, grids[best].parts, sizeof grids[best].parts);
    return TENFOLD_OK;
}

tenfold_status partition_balance(pool *owner, team *crew, const tenfold_options *options, int64_t processes,
                                 const entry_list *own, double listed, balanced_partition *result) {
    SCOPED_POOL(scratch);
    int order = own->box.order;
    int64_t parts[MAX_ORDER] = {0};
    bool is_settled = option_given(options, "grid") || processes == 1;
    balancer b = {own->box, processes, .listed = listed, .cut.order = order};
    if (is_settled) TRY(grid_choose(options, processes, (grid_problem){order, own->box.extent, C_ORDER, NULL}, parts));
    if (processes > 1) TRY(gather_sample(&scratch, crew, own, &b));
    TRY(POOL_NEW(&scratch, b.samples, &b.cells));
    TRY(POOL_NEW(&scratch, processes, &b.loads));
    TRY(POOL_NEW(&scratch, processes, &b.load_parts));
    for (int n = 0; n < order; n++) TRY(POOL_NEW(owner, processes + 1, &b.cut.bounds[n]));
    if (!is_settled) TRY(choose_grid(crew, &b, parts));
    result->busiest = fmax(cut_grid(&b, parts), listed / (double)processes);
    result->cut = b.cut;
    return TENFOLD_OK;
}
