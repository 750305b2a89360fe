/* A series: sets of variables, such as files, whose steps follow each other. Each process opens them by itself. */
#pragma once

#include "archive/match.h"
#include "archive/writer.h"

typedef struct set_list {
    int64_t count;
    /* The set lasts as long as `owner`, and its schema may be changed. `stamp` changes when it does. Local. */
    tenfold_status (*open)(pool *owner, const void *state, int64_t number, variable_set *result, uint64_t *stamp);
    const char *const *names;
    const void *state;
} set_list;

/* `names` must outlast it. */
set_list set_list_of_files(int64_t count, const char *const *names);

/* Plain data. */
typedef struct series_part {
    int64_t number; /* in the list */
    int64_t first, steps;
    double earliest, latest; /* in the archive's units; NaN if it has no times */
    uint64_t stamp;
} series_part;

typedef struct set_series {
    team *team;
    set_list sets;
    const char *chosen; /* the variables, or NULL for all */
    json_t *index;
    target to;
    series_part *parts; /* in the order of their steps */
    int64_t steps;
    bool *needs_doubles; /* for each variable: some part has values that its form in the index cannot hold */

    pool open_memory;
    int64_t open_number;
    variable_set open;
} set_series;

/* Checks every set against an archive's index, or for NULL makes one from the first. It puts them in the order of their
 * times, unless the option "join" is given, and uses "dataset" and "append". `notes` gains warnings. Collective. */
MUST_CHECK tenfold_status series_open(pool *owner, team *crew, set_list sets, const tenfold_options *options,
                                      json_t *index, json_t *notes, set_series **result);
/* Its reads are local, and give items in the forms of the index. Steps that no part has are left as they are. */
feed series_feed(set_series *all);
/* Gives the present set, which stays open until another is asked for. Local. */
MUST_CHECK tenfold_status series_open_part(set_series *all, int64_t number, uint64_t *stamp);
/* A box of that set, in the index's form, and whether that holds it exactly. Local. */
MUST_CHECK tenfold_status series_read_box(pool *owner, const set_series *all, const char *name, const box *place,
                                          items *result, bool *is_exact);
