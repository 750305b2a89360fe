/* Models of several parts, each of which is a CP model. They have the form of a CP model themselves, with the rows of
 * many factors stacked in one. A *stack* says where each begins. It is read from the "structure" of a description:
 *
 *     PARAFAC2   "lengths" of the slices, and "slices", the mode that counts them
 *     coupled    "modes", each with its "length"; and "parts", each with its "name", "description", "loss" and "unit",
 *                its "modes" by number, and for each the "rows" that it has of it, or null for all
 *
 * All is local. */
#pragma once

#include <jansson.h>

#include "linalg/selection.h"
#include "model/kind.h"

typedef struct stacked_part {
    selection rows; /* whose picks are of the stack's stretches */
    double unit;    /* by which its weights are multiplied, to be in the user's units */
} stacked_part;

typedef struct stack {
    int64_t count;
    const int64_t *starts; /* of each slice or mode, and then their end */
    int64_t part_count;
    stacked_part *parts; /* of a coupled model */
} stack;

static inline int64_t stack_length(const stack *of, int64_t stretch) {
    return of->starts[stretch + 1] - of->starts[stretch];
}

/* The first stretch that starts at or after a row. */
int64_t stack_first_from(const stack *of, int64_t row);

/* Of a coupled model: a part's own number for one of the modes, or NO_MODE; how many parts have it; and the first mode
 * that the most do. */
int stack_mode_in_part(const stack *of, int64_t part, int64_t mode);
int64_t stack_parts_with(const stack *of, int64_t mode);
int stack_most_shared(const stack *of);

/* Whether they have the same stretches, and their parts the same rows of them. */
bool stacks_are_alike(const stack *a, const stack *b);

static inline json_t *description_structure(const json_t *description) {
    return json_object_get(description, "structure");
}

static inline json_t *structure_part(const json_t *structure, int64_t number) {
    return json_array_get(json_object_get(structure, "parts"), (size_t)number);
}

/* Refuses a structure that is malformed, or that does not have so many rows in all. */
MUST_CHECK tenfold_status stack_read(pool *owner, const json_t *description, tenfold_kind kind, int64_t rows,
                                     stack **result);
