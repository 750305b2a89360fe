/* A model beside a list of entries, whose box is this process's block on the model's layout. The work grows with the
 * entries and the factors, and not with the block. A large Tucker core must be whole here. All is local but
 * model_draw_misfits. */
#pragma once

#include "model/model.h"

/* A view of a model with just the rows that a box touches. */
model model_over_box(const model *m, const box *place);

/* Adds `scale` times the model's values to the list's. */
MUST_CHECK tenfold_status model_add_values(const model *m, double scale, const entry_list *list);
/* Adds `scale` times what entries_contract would give for the model's values in all of the block. */
MUST_CHECK tenfold_status model_contract(const model *m, double scale, const term_factors *with, int mode,
                                         matrix result);
/* Adds Re ⟨a, b⟩ over each of the block's slices in a mode to `by_slice`, unless it is NULL, and over all to `sum`. */
MUST_CHECK tenfold_status model_add_inner(const model *a, const model *b, int mode, double *by_slice, double *sum);

/* The model's squares in the places that are not listed, given those `inside` the list. They are true to eight digits
 * of their sum with `beside`. */
MUST_CHECK tenfold_status model_squares_outside(const model *m, const entry_list *x, double inside, double beside,
                                                double *outside);
/* Adds ‖x − model‖² over the listed entries, and unless the others are missing over those too, as zeros. It is true to
 * six digits, or to the rounding of the data. */
MUST_CHECK tenfold_status model_compare_listed(const model *m, const entry_list *x, bool unlisted_are_missing,
                                               double *squares);

typedef struct drawn_entry {
    double priority; /* 0 if there was none left to draw */
    int64_t index[MAX_ORDER];
} drawn_entry;

/* Draws so many of all the processes' entries, each with a chance in proportion to its squared error. No grid affects
 * the result. */
MUST_CHECK tenfold_status model_draw_misfits(const model *m, const entry_list *x, random_key key, int64_t count,
                                             drawn_entry *drawn);
