/* The one form in which a model is handed to the user. All functions keep the tensor that it stands for, and are
 * collective. */
#pragma once

#include "model/model.h"

/* What a solver's constraints do not let the normal form change. All zero allows everything. */
typedef struct form_limits {
    bool keep_order;          /* of CP's components */
    unsigned keep_phases;     /* one bit for each CP mode whose columns keep their signs */
    bool keep_bases;          /* block terms' columns are scaled to unit norm, and not made orthogonal */
    bool fixes_tucker_phases; /* as CP's are, in all modes */
} form_limits;

/* CP gets unit columns and descending weights ≥ 0. In each column the first entry of largest magnitude is real and
 * positive, but for the first mode whose phases may change, which takes what is left. The other kinds get columns
 * that are orthonormal within each term. */
MUST_CHECK tenfold_status model_normalise(const model *m, form_limits limits);

/* Scales the columns to unit norm and no more, which brings a model of any scaling into range. */
MUST_CHECK tenfold_status model_unit_columns(const model *m);
