#include "dist/grid.h"

#include <string.h>

#include "dist/collectives.h"

/* The bounds of one uneven partition. Each process frees its own copy when it likes. */
typedef struct uneven_cut {
    struct uneven_cut *next;
    pool memory;
    int holders;
    int64_t *bounds[MAX_ORDER];
} uneven_cut;

/* Every process has the same list of these. */
typedef struct grid {
    struct grid *next;
    pool memory;
    int holders;
    partition places; /* with no bounds */
    group along[MAX_ORDER], across[MAX_ORDER];
    uneven_cut *cuts;
} grid;

static group split_team(team *crew, int64_t colour, int64_t key) {
    MPI_Comm communicator = MPI_COMM_NULL;
    MPI_Comm_split(crew->all.communicator, (int)colour, (int)key, &communicator);
    return group_of(crew, communicator);
}

static void make_communicators(team *crew, grid *made) {
    const partition *cut = &made->places;
    int64_t cell = cut->cells ? cut->cells[crew->all.rank] : crew->all.rank;
    int64_t stride = 1;
    for (int n = cut->order - 1; n >= 0; stride *= cut->parts[n--]) {
        int64_t part = cell / stride % cut->parts[n];
        int64_t line = cell - part * stride;
        made->along[n] = cut->parts[n] == 1 ? group_alone(crew) : split_team(crew, line, part);
        if (cut->parts[n] == 1)
            made->across[n] = crew->all;
        else
            made->across[n] = cut->parts[n] == crew->all.size ? group_alone(crew) : split_team(crew, part, line);
    }
}

static tenfold_status copy_numbers(pool *owner, int64_t count, const int64_t *numbers, int64_t **copy) {
    TRY(POOL_NEW(owner, count, copy));
    memcpy(*copy, numbers, (size_t)count * sizeof *numbers);
    return TENFOLD_OK;
}

static tenfold_status add_grid(team *crew, const partition *cut) {
    SCOPED_POOL(memory);
    grid *made = NULL;
    TRY(POOL_NEW(&memory, 1, &made));
    *made = (grid){.next = crew->grids, .places.order = cut->order};
    memcpy(made->places.parts, cut->parts, sizeof cut->parts);
    if (cut->cells) TRY(copy_numbers(&memory, crew->all.size, cut->cells, &made->places.cells));
    TRY(team_agree(crew, TENFOLD_OK));
    make_communicators(crew, made);
    pool_adopt(&made->memory, &memory);
    crew->grids = made;
    return TENFOLD_OK;
}

static tenfold_status add_cut(grid *home, const partition *cut) {
    SCOPED_POOL(memory);
    uneven_cut *made = NULL;
    TRY(POOL_NEW(&memory, 1, &made));
    for (int n = 0; n < cut->order; n++)
        if (cut->bounds[n]) TRY(copy_numbers(&memory, cut->parts[n] + 1, cut->bounds[n], &made->bounds[n]));
    pool_adopt(&made->memory, &memory);
    made->next = home->cuts;
    home->cuts = made;
    return TENFOLD_OK;
}

static grid *find_grid(const team *crew, const partition *cut) {
    grid *found = crew->grids;
    while (found && !partitions_share_grid(&found->places, cut, crew->all.size)) found = found->next;
    return found;
}

tenfold_status grid_connect(const partition *cut, layout *on) {
    bool is_even = !cut->bounds[0];
    if (!find_grid(on->team, cut)) TRY(add_grid(on->team, cut));
    grid *home = find_grid(on->team, cut);
    if (!is_even) TRY(add_cut(home, cut));
    for (int n = 0; n < on->order; n++)
        on->modes[n] = (split){on->shape[n], is_even ? NULL : home->cuts->bounds[n], home->along[n], home->across[n]};
    return TENFOLD_OK;
}

static bool uses_communicators(const layout *on, const grid *of) {
    for (int n = 0; n < on->order; n++)
        for (int m = 0; on->modes[n].along.size > 1 && m < of->places.order; m++)
            if (on->modes[n].along.communicator == of->along[m].communicator) return true;
    return false;
}

static bool uses_bounds(const layout *on, const uneven_cut *of) {
    for (int n = 0; n < on->order; n++)
        for (int m = 0; on->modes[n].bounds && m < MAX_ORDER; m++)
            if (on->modes[n].bounds == of->bounds[m]) return true;
    return false;
}

static void let_go(void *holders) {
    --*(int *)holders;
}

static tenfold_status hold(pool *owner, int *holders) {
    ++*holders;
    return pool_defer(owner, let_go, holders);
}

tenfold_status grid_hold(pool *owner, const layout *on) {
    for (grid *each = on->team->grids; each; each = each->next) {
        if (uses_communicators(on, each)) TRY(hold(owner, &each->holders));
        for (uneven_cut *cut = each->cuts; cut; cut = cut->next)
            if (uses_bounds(on, cut)) TRY(hold(owner, &cut->holders));
    }
    return TENFOLD_OK;
}

/* Both unlink what they free. */
static void free_cut(uneven_cut **link) {
    uneven_cut *cut = *link;
    *link = cut->next;
    pool_release(&cut->memory);
}

static void free_grid(grid **link) {
    grid *old = *link;
    *link = old->next;
    for (int n = 0; n < old->places.order; n++) {
        if (old->along[n].size == 1) continue;
        if (old->across[n].size > 1) MPI_Comm_free(&old->across[n].communicator);
        MPI_Comm_free(&old->along[n].communicator);
    }
    while (old->cuts) free_cut(&old->cuts);
    pool_release(&old->memory);
}

static void free_unheld_cuts(grid *home) {
    for (uneven_cut **link = &home->cuts; *link;) {
        if ((*link)->holders == 0)
            free_cut(link);
        else
            link = &(*link)->next;
    }
}

/* A bit for each of the next grids, as far as the bits go. */
static uint64_t find_held(const team *crew, grid *next) {
    uint64_t held = 0;
    for (uint64_t bit = 1; bit && next; bit <<= 1, next = next->next) {
        free_unheld_cuts(next);
        if (next->holders > 0 || next->cuts) held |= bit;
    }
    if (crew->all.size > 1) MPI_Allreduce(MPI_IN_PLACE, &held, 1, MPI_UINT64_T, MPI_BOR, crew->all.communicator);
    return held;
}

void grids_free_unheld(team *crew) {
    for (grid **link = &crew->grids; *link;) {
        uint64_t held = find_held(crew, *link);
        for (uint64_t bit = 1; bit && *link; bit <<= 1) {
            if (held & bit)
                link = &(*link)->next;
            else
                free_grid(link);
        }
    }
}

void grids_free_all(team *crew) {
    while (crew->grids) free_grid(&crew->grids);
}
