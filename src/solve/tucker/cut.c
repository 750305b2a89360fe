#include "solve/tucker/cut.h"

#include <math.h>
#include <string.h>

#include "dist/collectives.h"
#include "dist/exchange.h"
#include "kernels/elements.h"

enum { MOST_CELLS = 1 << 18 };

/* The ranks that one round tries in a mode: `count` of them, `step` apart, up to `highest`. A cell of the round's table
 * sums the squares of the core's entries that a candidate keeps and the one before it does not. */
typedef struct ladder {
    int64_t highest, step, count;
} ladder;

typedef struct corner_search {
    const model *m;
    const int64_t *lengths;
    double slack;
    ladder ladders[MAX_ORDER];
    int64_t cells[MAX_ORDER + 1]; /* of the table's modes from this one on */
    int64_t trial[MAX_ORDER], best[MAX_ORDER];
    double least_storage, least_loss;
} corner_search;

static int64_t rung(const ladder *l, int64_t index) {
    return l->highest - (l->count - 1 - index) * l->step;
}

/* The first candidate that keeps this index, or -1. */
static int64_t rung_keeping(const ladder *l, int64_t index) {
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): it supposes a tensor with no modes
    return index >= l->highest ? -1 : max64(0, l->count - 1 - (l->highest - 1 - index) / l->step);
}

/* Adds the part of the core at `data` to the table, whose last number is for what every candidate cuts off. */
static void tabulate(const corner_search *s, const block *core, int axis, const void *data, int64_t cell,
                     double *table) {
    int order = core->box.order;
    int mode = axis_mode(core->storage, order, axis);
    const ladder *l = &s->ladders[mode];
    for (int64_t i = 0, run = 1; i < core->box.extent[mode]; i += run) {
        const void *part = dtype_advance(core->type, data, i * core->stride[mode]);
        int64_t index = rung_keeping(l, core->box.start[mode] + i);
        int64_t inner_cell = index < 0 ? s->cells[0] : cell + index * s->cells[mode + 1];
        if (index >= 0 && axis < order - 1) {
            tabulate(s, core, axis + 1, part, inner_cell, table);
            continue;
        }
        run = core->box.extent[mode] - i;
        if (index >= 0) run = min64(run, rung(l, index) - core->box.start[mode] - i);
        table[inner_cell] += elements(core->type)->squares(run * core->stride[mode], part);
    }
}

static void consider_trial(corner_search *s, double loss) {
    const layout *on = &s->m->layout;
    double storage = (double)size_product(on->order, s->trial);
    for (int n = 0; n < on->order; n++) storage += (double)s->lengths[n] * (double)s->trial[n];
    if (storage > s->least_storage || (storage == s->least_storage && loss >= s->least_loss)) return;
    s->least_storage = storage;
    s->least_loss = loss;
    memcpy(s->best, s->trial, sizeof s->best);
}

/* Tries every candidate from `mode` on. `table` is summed over what the earlier modes keep, and `loss` is what they cut
 * off. Losses are only ever added, since a difference of sums would lose the small ones. */
static void explore(corner_search *s, int mode, const double *table, double loss, double *workspace) {
    if (mode == s->m->layout.order) {
        consider_trial(s, loss);
        return;
    }
    const ladder *l = &s->ladders[mode];
    int64_t slab = s->cells[mode + 1];
    double *losses = workspace;
    double *kept = workspace + l->count;
    for (int64_t index = l->count - 1; index >= 0; index--) {
        losses[index] = loss;
        for (int64_t k = 0; k < slab; k++) loss += table[index * slab + k];
    }
    memset(kept, 0, (size_t)slab * sizeof *kept);
    for (int64_t index = 0; index < l->count; index++) {
        for (int64_t k = 0; k < slab; k++) kept[k] += table[index * slab + k];
        s->trial[mode] = rung(l, index);
        if (losses[index] <= s->slack) explore(s, mode + 1, kept, losses[index], kept + slab);
    }
}

static tenfold_status search_ladders(corner_search *s) {
    SCOPED_POOL(scratch);
    int order = s->m->layout.order;
    tensor core = model_core(s->m, 0);
    double *table = NULL;
    double *workspace = NULL;
    int64_t workspace_length = 0;
    s->cells[order] = 1;
    for (int n = order - 1; n >= 0; n--) {
        s->cells[n] = s->cells[n + 1] * s->ladders[n].count;
        workspace_length += s->ladders[n].count + s->cells[n + 1];
    }
    TRY(POOL_NEW(&scratch, s->cells[0] + 1, &table));
    TRY(POOL_NEW(&scratch, workspace_length, &workspace));
    if (box_size(&core.local.box) > 0) tabulate(s, &core.local, 0, core.local.data, 0, table);
    TRY(team_total(core.layout.team, s->cells[0] + 1, table));
    explore(s, 0, table, table[s->cells[0]], workspace);
    return team_share(s->m->layout.team, sizeof s->best, s->best);
}

/* Adds candidates around the best ranks so far while the table has room, to each mode in turn from `first` on. Mode n's
 * lie steps[n] apart. */
static void build_ladders(corner_search *s, const int64_t *steps, int first) {
    int order = s->m->layout.order;
    int64_t cells = 1;
    for (int n = 0; n < order; n++) s->ladders[n] = (ladder){s->best[n], steps[n], 1};
    for (int turn = first, idle = 0; idle < order; turn = (turn + 1) % order) {
        ladder *l = &s->ladders[turn];
        bool can_fall = rung(l, 0) > l->step;
        bool can_rise = l->highest + l->step <= s->m->size.ranks[turn];
        idle++;
        if (!(can_fall || can_rise) || cells / l->count * (l->count + 1) > MOST_CELLS) continue;
        if (can_rise && (!can_fall || l->count % 2 == 0)) l->highest += l->step;
        cells = cells / l->count * (l->count + 1);
        l->count++;
        idle = 0;
    }
}

/* A core that fits the table has all its corners tried in one round. A larger one is searched coarsely, and then ever
 * more finely around the best corner, until that stays the same. */
tenfold_status cut_choose(const model *m, const int64_t *lengths, double slack, int64_t *ranks) {
    enum { STEPS_SPANNED = 4 }; /* of the round before, by a finer one */
    int order = m->layout.order;
    size_t bytes = (size_t)order * sizeof *ranks;
    bool is_exhaustive = size_product(order, m->size.ranks) <= MOST_CELLS;
    int64_t rungs = max64(2, (int64_t)pow(MOST_CELLS, 1.0 / order));
    int64_t steps[MAX_ORDER];
    corner_search s = {.m = m, .lengths = lengths, .slack = slack, .least_storage = INFINITY};
    memcpy(s.best, m->size.ranks, bytes);
    for (int n = 0; n < order; n++) steps[n] = is_exhaustive ? 1 : ceil_div(m->size.ranks[n], rungs);
    for (int round = 0;; round++) {
        bool is_fine = size_product(order, steps) == 1;
        memcpy(ranks, s.best, bytes);
        build_ladders(&s, steps, round % order);
        TRY(search_ladders(&s));
        if (is_exhaustive || (is_fine && memcmp(ranks, s.best, bytes) == 0)) break;
        for (int n = 0; n < order; n++) steps[n] = ceil_div(steps[n], max64(2, rungs / STEPS_SPANNED));
    }
    memcpy(ranks, s.best, bytes);
    return TENFOLD_OK;
}

tenfold_status cut_model(pool *owner, const model *m, const int64_t *ranks, model *result) {
    model cut;
    TRY(model_create(owner, &TUCKER_SIZE(ranks), m->type, &m->layout, &cut));
    for (int n = 0; n < m->layout.order; n++)
        matrix_copy(cut.factors[n].local, matrix_columns(m->factors[n].local, 0, ranks[n]));
    TRY(exchange(&model_core(m, 0).layout.team->all, m->cores, cut.cores));
    *result = cut;
    return TENFOLD_OK;
}
