/* A grid's cost is two products and a sum, each with a term for every mode. Dynamic programming over the divisors of
 * the process count gives the least that each of the three can be, and these bound a search for the least total. */
#include "dist/grid_choice.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"

/* In passes over one entry for one column of the factors. A factor row is updated, and summed if others share it. An
 * entry is inflated far more slowly than it is contracted, but once for all the columns and sweeps. */
enum { ROW_COST = 50, SHARED_ROW_COST = 150, DECODING_COST = 4 };

/* The busiest process's share of some modes. */
typedef struct load {
    double entries, decoded, rows;
} load;

static load combined(load a, load b) {
    return (load){a.entries * b.entries, a.decoded * b.decoded, a.rows + b.rows};
}

static bool is_within(load a, load b) {
    return a.entries <= b.entries && a.decoded <= b.decoded && a.rows <= b.rows;
}

/* The most indices in the chunks that one part touches. The first parts are the longest, and so many of them meet the
 * chunks in nearly every way that the others do. */
static int64_t most_decoded(int64_t length, int64_t chunk, int64_t parts) {
    enum { PARTS_TRIED = 256 };
    int64_t most = 0;
    for (int64_t part = 0; part < min64(min64(parts, length), PARTS_TRIED); part++) {
        int64_t start = even_split(length, parts, part) / chunk * chunk;
        int64_t end = ceil_div(even_split(length, parts, part + 1), chunk) * chunk;
        most = max64(most, min64(end, length) - start);
    }
    return most;
}

static load load_of_mode(const grid_problem *tensor, int mode, int64_t parts, int64_t processes) {
    int64_t length = tensor->shape[mode];
    double extent = (double)ceil_div(length, parts);
    return (load){extent, tensor->chunk ? (double)most_decoded(length, tensor->chunk[mode], parts) : 0,
                  extent * (ROW_COST + SHARED_ROW_COST * (1 - (double)parts / (double)processes))};
}

/* A load with which the search has been at some place. */
typedef struct visit {
    load before;
    const struct visit *earlier;
} visit;

/* An axis, and one of the divisors. */
typedef struct place {
    load own;            /* of that axis in so many parts */
    load least;          /* of the axes from that one on, over so many processes; each term by itself */
    const visit *visits; /* with so many processes left */
} place;

typedef struct grid_search {
    pool *memory;
    grid_problem tensor;
    int count;
    int64_t *divisors; /* falling */
    place *places;
    int64_t trial[MAX_ORDER];
    int64_t *best;
    double cost_to_beat;
} grid_search;

static place *place_at(const grid_search *search, int axis, int divisor) {
    return &search->places[axis * search->count + divisor];
}

static tenfold_status list_divisors(grid_search *search, int64_t processes) {
    for (int64_t d = 1; d * d <= processes; d++) search->count += processes % d ? 0 : 1 + (d * d < processes);
    TRY(POOL_NEW(search->memory, search->count, &search->divisors));
    for (int64_t d = 1, found = 0; d * d <= processes; d++) {
        if (processes % d) continue;
        search->divisors[found++] = processes / d;
        search->divisors[search->count - found] = d;
    }
    return TENFOLD_OK;
}

/* Goes through the ways to give an axis some of the processes that are left, from the most parts to the fewest. */
typedef struct division {
    int left, parts, rest; /* divisors, by their place in the list */
} division;

static division divisions_of(const grid_search *search, int left) {
    return (division){left, left - 1, search->count - 1};
}

static bool next_division(const grid_search *search, division *way) {
    const int64_t *divisors = search->divisors;
    do way->parts++;
    while (way->parts < search->count && divisors[way->left] % divisors[way->parts] != 0);
    if (way->parts == search->count) return false;
    while (divisors[way->rest] * divisors[way->parts] < divisors[way->left]) way->rest--;
    return true;
}

static load least_with(const grid_search *search, int axis, division way) {
    return combined(place_at(search, axis, way.parts)->own, place_at(search, axis + 1, way.rest)->least);
}

static load find_least(const grid_search *search, int axis, int left) {
    if (axis == search->tensor.order - 1) return place_at(search, axis, left)->own;
    load least = {INFINITY, INFINITY, INFINITY};
    for (division way = divisions_of(search, left); next_division(search, &way);) {
        load other = least_with(search, axis, way);
        least = (load){fmin(least.entries, other.entries), fmin(least.decoded, other.decoded),
                       fmin(least.rows, other.rows)};
    }
    return least;
}

static tenfold_status tabulate(grid_search *search) {
    const grid_problem *tensor = &search->tensor;
    TRY(POOL_NEW(search->memory, (int64_t)tensor->order * search->count, &search->places));
    for (int axis = tensor->order - 1; axis >= 0; axis--) {
        int mode = axis_mode(tensor->storage, tensor->order, axis);
        for (int i = search->count - 1; i >= 0; i--) {
            place_at(search, axis, i)->own = load_of_mode(tensor, mode, search->divisors[i], search->divisors[0]);
            place_at(search, axis, i)->least = find_least(search, axis, i);
        }
    }
    return TENFOLD_OK;
}

static double cost_of_load(load whole) {
    return whole.entries + DECODING_COST * whole.decoded + whole.rows;
}

/* That of the grid which follows the lowest bound at each axis. It spares the search the many that are worse. */
static double greedy_cost(const grid_search *search) {
    load before = {1, 1, 0};
    int left = 0;
    for (int axis = 0; axis < search->tensor.order - 1; axis++) {
        division chosen = {0};
        double lowest = INFINITY;
        for (division way = divisions_of(search, left); next_division(search, &way);) {
            double bound = cost_of_load(combined(before, least_with(search, axis, way)));
            if (bound < lowest) chosen = way;
            lowest = fmin(lowest, bound);
        }
        before = combined(before, place_at(search, axis, chosen.parts)->own);
        left = chosen.rest;
    }
    return cost_of_load(combined(before, place_at(search, search->tensor.order - 1, left)->own));
}

/* Costs that differ by less are equal but for rounding. */
static const double TIE = 1e-12;

/* Slow axes are tried with the most parts first and win ties, since their blocks lie in a file in long runs. */
static tenfold_status search_from(grid_search *search, int axis, int left, load before) {
    place *here = place_at(search, axis, left);
    int mode = axis_mode(search->tensor.storage, search->tensor.order, axis);
    double bound = cost_of_load(combined(before, here->least));
    if (bound >= search->cost_to_beat) return TENFOLD_OK;
    if (axis == search->tensor.order - 1) {
        search->trial[mode] = search->divisors[left];
        search->cost_to_beat = bound * (1 - TIE);
        memcpy(search->best, search->trial, (size_t)search->tensor.order * sizeof *search->trial);
        return TENFOLD_OK;
    }
    for (const visit *other = here->visits; other; other = other->earlier)
        if (is_within(other->before, before)) return TENFOLD_OK;
    visit *latest = NULL;
    TRY(POOL_NEW(search->memory, 1, &latest));
    *latest = (visit){before, here->visits};
    here->visits = latest;
    for (division way = divisions_of(search, left); next_division(search, &way);) {
        search->trial[mode] = search->divisors[way.parts];
        TRY(search_from(search, axis + 1, way.rest, combined(before, place_at(search, axis, way.parts)->own)));
    }
    return TENFOLD_OK;
}

static tenfold_status find_best(int64_t processes, grid_problem tensor, int64_t *parts) {
    SCOPED_POOL(scratch);
    if (tensor.chunk && size_product(tensor.order, tensor.chunk) == 1) tensor.chunk = NULL;
    grid_search search = {&scratch, tensor, .best = parts};
    TRY(list_divisors(&search, processes));
    TRY(tabulate(&search));
    search.cost_to_beat = greedy_cost(&search) * (1 + TIE);
    return search_from(&search, 0, 0, (load){1, 1, 0});
}

tenfold_status grid_choose(const tenfold_options *options, int64_t processes, grid_problem tensor, int64_t *parts) {
    int given = option_sizes(options, "grid", parts);
    if (given == 0) return find_best(processes, tensor, parts);
    if (given != tensor.order)
        return INVALID("--grid %s has %d modes, but the tensor has %d", shape_text(given, parts).text, given,
                       tensor.order);
    if (size_product(given, parts) != processes)
        return INVALID("--grid %s is for %" PRId64 " processes, but the run has %" PRId64,
                       shape_text(given, parts).text, size_product(given, parts), processes);
    return TENFOLD_OK;
}
