/* How CP's sweeps treat missing entries. All is collective.
 *
 * Filling the gaps with a model F and fitting the result gains only the observed share p of the way in a sweep. Where
 * the observed entries are many and scattered, they hold very nearly p times the whole tensor's normal equations. A
 * bold sweep trusts that, and solves Aₙ (p Vₙ) = Mₙ − (1 − p) Mₙ(F), which has the same fixed points. A careful sweep
 * leaves the gaps out of its equations, or fills them plainly. */
#pragma once

#include "solve/cp/system.h"

typedef struct gap_rule {
    dataset *data;
    double chances;  /* sweeps are bold until this many have failed; a number, as checkpoints hold it */
    bool leaves_out; /* in a careful sweep */
} gap_rule;

MUST_CHECK tenfold_status gap_rule_choose(dataset *data, const model *m, gap_rule *result);
/* Readies the data for a bold or a careful sweep, but for their filling. A tree must forget what it holds. */
void gap_rule_prepare(const gap_rule *rule, bool is_bold);

/* Turns the mode's Mₙ and Vₙ, just built from a tensor whose gaps hold `filling`, into those of a bold sweep. */
MUST_CHECK tenfold_status gap_rule_embolden(const gap_rule *rule, const model *filling, int mode, cp_system *s);
/* What a bold sweep from `filling` to `m` must take off the squared objective, if its trust was well placed. */
MUST_CHECK tenfold_status gap_rule_least_gain(const gap_rule *rule, const model *filling, const model *m, double *gain);
