/* How a model meets a tensor, or another model. Whatever puts the two side by side calls `align`, and then moves the
 * model, which is small, by the selection. */
#pragma once

#include "base/options.h"
#include "description/description.h"
#include "linalg/selection.h"

typedef struct alignment_rules {
    bool by_position;        /* whatever the names and labels say */
    unsigned free_modes;     /* of the tensor: those that may have other indices than the model's */
    bool compares_values;    /* so the two must be in the same units */
    const char *model_title; /* for messages; NULL is "the model" */
} alignment_rules;

/* By the options "by-position", "fix", which leaves the other modes free, and else "along", which names the model's
 * mode that is. */
MUST_CHECK tenfold_status alignment_rules_of(const tenfold_options *options, described model, described x,
                                             alignment_rules *result);

typedef struct alignment {
    /* In a free mode whose labels do not pair, it goes by position, or selects nothing if the lengths differ. */
    selection of_model;
    unsigned paired_by_label, unpaired; /* the tensor's modes. The latter are free, and surely have other indices */
} alignment;

/* Pairs modes by name, and indices by label, wherever both sides have them. The tensor may have only some of the
 * model's labels. Refuses what cannot be paired, in words that follow the tensor's name. A doubt goes to the "warnings"
 * of `notes`. */
MUST_CHECK tenfold_status align(pool *owner, described model, described x, alignment_rules rules, json_t *notes,
                                alignment *result);
/* Its first step alone: the model's mode for each of the tensor's. */
MUST_CHECK tenfold_status align_modes(described model, described x, alignment_rules rules, int *modes);
