/* A solver's state, as checkpoints see it.
 *
 * A solver puts on a shelf whatever it could not cheaply compute again. A checkpoint saves all that is on the shelves,
 * and a resumed run replays the solver from its top: putting a thing on the shelf then fills it from the checkpoint.
 *
 *     if (!shelf_holds(on, "basis")) TRY(find_basis(&basis));
 *     TRY(keep_factor(on, "basis", &basis));
 *
 * The shelf holds views, so what is on it must be updated in place. The names are part of the checkpoint format. With
 * no checkpoint, all this does nothing. Keeping is collective. */
#pragma once

#include "io/archive.h"
#include "model/model.h"

/* All the shelves of a run. */
typedef struct store {
    const archive *saved; /* the checkpoint that is being resumed, or NULL */
    struct kept *newest;
    int count;
} store;

typedef struct shelf {
    store *store; /* NULL if the run has no checkpoint */
    pool *owner;  /* of whatever is put on the shelf */
    char prefix[NAME_CAPACITY / 2];
} shelf;

/* A list that grows in its shelf's pool. */
typedef struct series {
    double *values;
    int64_t count, capacity;
} series;

/* A shelf whose names begin with `name`. Its owner is the outer shelf's if `owner` is NULL, and also in a run
 * with a checkpoint, which is saved after the solver has returned. */
shelf shelf_within(const shelf *outer, const char *name, pool *owner);
/* Whether the checkpoint that is being resumed has something of that name. */
bool shelf_holds(const shelf *on, const char *name);

/* Numbers that are the same on every process. */
MUST_CHECK tenfold_status keep_numbers(const shelf *on, const char *name, int64_t count, double *values);
MUST_CHECK tenfold_status keep_series(const shelf *on, const char *name, series *list);
MUST_CHECK tenfold_status keep_factor(const shelf *on, const char *name, const factor *a);
/* On the run's team, or whole on every process. */
MUST_CHECK tenfold_status keep_tensor(const shelf *on, const char *name, const tensor *x);
MUST_CHECK tenfold_status keep_model(const shelf *on, const char *name, const model *m);

MUST_CHECK tenfold_status series_append(pool *owner, series *list, double value);
/* Appends up to all->count arrays. */
void store_add_arrays(const store *all, bool is_root, archive_contents *contents);
