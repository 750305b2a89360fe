/* A solver's state, in the named sections that a checkpoint has for it.
 *
 * A solver puts in a section whatever it could not cheaply compute again. A checkpoint saves all that is in the
 * sections, and a resumed run replays the solver from its top: putting a thing in the section then fills it from the
 * checkpoint.
 *
 *     if (!section_holds(on, "basis")) TRY(find_basis(&basis));
 *     TRY(keep_factor(on, "basis", &basis));
 *
 * The section holds views, so what is in it must be updated in place. The names are part of the checkpoint format. With
 * no checkpoint, all this does nothing. Keeping is collective. */
#pragma once

#include "io/container.h"
#include "model/model.h"

/* All the sections of a run. */
typedef struct store {
    const container *saved; /* the checkpoint that is being resumed, or NULL */
    struct kept *newest;
    int count;
} store;

typedef struct section {
    store *store; /* NULL if the run has no checkpoint */
    pool *owner;  /* of whatever is put in the section */
    char prefix[NAME_CAPACITY / 2];
} section;

/* A list that grows in its section's pool. */
typedef struct series {
    double *values;
    int64_t count, capacity;
} series;

/* A section whose names begin with `name`. Its owner is the outer section's if `owner` is NULL, and also in a run
 * with a checkpoint, which is saved after the solver has returned. */
section section_within(const section *outer, const char *name, pool *owner);
/* Whether the checkpoint that is being resumed has something of that name. */
bool section_holds(const section *on, const char *name);

/* Numbers that are the same on every process. */
MUST_CHECK tenfold_status keep_numbers(const section *on, const char *name, int64_t count, double *values);
MUST_CHECK tenfold_status keep_series(const section *on, const char *name, series *list);
MUST_CHECK tenfold_status keep_factor(const section *on, const char *name, const factor *a);
MUST_CHECK tenfold_status keep_model(const section *on, const char *name, const model *m);

/* Takes out all that was put in the section, which may be all zero. Local. */
void section_forget(const section *on);

/* Numbers that were in the list stay where they are too, as long as the pool lasts. */
MUST_CHECK tenfold_status series_extend(pool *owner, series *list, int64_t count, const double *values);

static inline MUST_CHECK tenfold_status series_append(pool *owner, series *list, double value) {
    return series_extend(owner, list, 1, &value);
}
/* Appends up to all->count arrays. */
void store_add_arrays(const store *all, bool is_root, container_contents *contents);
