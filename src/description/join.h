/* Several pieces, such as files, as one tensor. They are joined along a mode of theirs, or stacked along a new one. */
#pragma once

#include "description/description.h"

typedef struct piece {
    described x;
    const char *name; /* for messages */
} piece;

/* The mode along which a second piece goes on from a first: their time if that differs, or else their record mode.
 * NO_MODE if they lie side by side, as the members of an ensemble do. */
MUST_CHECK tenfold_status join_choose_mode(piece first, piece second, int *mode);

/* Refuses a piece that differs from the first in its modes, but for the indices of `mode`, which may be NO_MODE. The
 * words follow the piece's name. */
MUST_CHECK tenfold_status join_check(piece first, described x, int mode);
/* The same for variables of one file. Those on staggered grids have other coordinates, which `notes` gets a warning of.
 */
MUST_CHECK tenfold_status join_check_variable(piece first, piece next, json_t *notes);

/* What a piece has of the mode that the pieces make: `mode`, or for NO_MODE its single time. May be NULL. */
json_t *join_part(const json_t *description, int mode);

/* Whether a mode has numbers that are times. */
bool mode_is_time(const json_t *mode);

typedef struct joining {
    const json_t *parts;  /* an array of what each piece has of the mode, with null for nothing */
    const json_t *briefs; /* and one of descriptions with only their "variables", "scalars" and "companions" */
    const char *const *names;
    bool is_stacked;
    bool is_asked_for;    /* the user named the mode, so times may overlap */
    bool names_variables; /* their names mean something, as in NetCDF */
} joining;

/* Makes that mode. `sequence` receives the pieces' numbers in their new order, which is that of time if there is one.
 * Stacked pieces that have no times of their own are labelled by their names. */
MUST_CHECK tenfold_status join(pool *owner, joining given, json_t *notes, int64_t *sequence, json_t **mode);
/* Gives `whole` the variables, which must be the same in all pieces, or with `are_stacked` all differ. */
MUST_CHECK tenfold_status join_variables(joining given, bool are_stacked, json_t *whole);
/* Gives it the scalar coordinates that all pieces share. */
MUST_CHECK tenfold_status join_scalars(joining given, json_t *whole);
