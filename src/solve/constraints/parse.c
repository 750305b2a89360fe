#include "solve/constraints/parse.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

static const double default_weight = 0.1;
static const double largest_weight = 1e9; /* beyond it the data's part of the equations drowns in rounding */

/* One [MODE:]KIND[=WEIGHT]. */
typedef struct clause {
    int first_mode, end_mode;
    const char *kind;
    double weight;
    bool names_mode;
} clause;

static tenfold_status check_mode(const plan *job, int64_t mode) {
    if (mode >= 0 && mode < job->order) return TENFOLD_OK;
    return INVALID("there is no mode %" PRId64 "; the tensor's modes are 0 to %d", mode, job->order - 1);
}

/* Cuts `text` up. */
static tenfold_status read_clause(const plan *job, char *text, clause *result) {
    char *weight = text;
    char *kind = strsep(&weight, "=");
    char *mode = strchr(kind, ':') ? strsep(&kind, ":") : NULL;
    *result = (clause){0, job->order, text_trim(kind), default_weight, mode != NULL};
    if (!text_has_word(ALL_CONSTRAINTS, result->kind))
        return INVALID("'%s' is not one of: %s", result->kind, ALL_CONSTRAINTS);
    const char *kinds = job->solver->constraints;
    if (!*kinds) return INVALID("%s takes no constraint; ll1 takes nonneg", kind_name(job->size.kind));
    if (!text_has_word(kinds, result->kind)) return INVALID("%s takes only: %s", kind_name(job->size.kind), kinds);
    if (weight && !text_has_word("sparse smooth", result->kind)) return INVALID("%s takes no weight", result->kind);
    if (weight &&
        !(text_to_real(text_trim(weight), &result->weight) && result->weight >= 0 && result->weight <= largest_weight))
        return INVALID("the weight must be a number from 0 to %g", largest_weight);
    if (!mode) return TENFOLD_OK;
    int64_t number = 0;
    if (!text_to_integer(mode, &number)) return INVALID("'%s' is not a mode's number", mode);
    TRY(check_mode(job, number));
    result->first_mode = (int)number;
    result->end_mode = (int)number + 1;
    return TENFOLD_OK;
}

static tenfold_status set_weight(const clause *asked, int mode, double *weight) {
    if (*weight > 0 && *weight != asked->weight)
        return INVALID("mode %d is already %s with a weight of %g", mode, asked->kind, *weight);
    *weight = asked->weight;
    return TENFOLD_OK;
}

static tenfold_status check_combination(const plan *job, const mode_constraint *on, int mode) {
    const char *shape = on->nonneg ? "nonneg" : on->unimodal ? "unimodal" : NULL;
    const char *rival = shape ? shape : on->sparse > 0 ? "sparse" : on->smooth > 0 ? "smooth" : NULL;
    if (shape && dtype_is_complex(job->type))
        return INVALID("complex numbers have no %s, and the tensor is %s", on->nonneg ? "sign" : "order",
                       dtype_name(job->type));
    return on->orthogonal && rival ? INVALID("mode %d cannot be both orthogonal and %s", mode, rival) : TENFOLD_OK;
}

static tenfold_status add_clause(const plan *job, char *text, constraints *all) {
    clause asked;
    TRY(read_clause(job, text, &asked));
    bool smooth = strcmp(asked.kind, "smooth") == 0;
    bool applies = !smooth;
    for (int n = asked.first_mode; n < asked.end_mode; n++) {
        mode_constraint *on = &all->modes[n];
        on->nonneg |= strcmp(asked.kind, "nonneg") == 0;
        on->unimodal |= strcmp(asked.kind, "unimodal") == 0;
        on->orthogonal |= strcmp(asked.kind, "orthogonal") == 0;
        if (strcmp(asked.kind, "sparse") == 0) TRY(set_weight(&asked, n, &on->sparse));
        if (smooth && job->shape[n] >= 3) TRY(set_weight(&asked, n, &on->smooth));
        applies |= job->shape[n] >= 3;
        TRY(check_combination(job, on, n));
    }
    all->has_nonneg_core |= kind_of(&job->size)->has_one_term && !asked.names_mode;
    return applies ? TENFOLD_OK : INVALID("second differences need a mode of at least 3 entries");
}

tenfold_status constraints_parse(plan *job) {
    SCOPED_POOL(scratch);
    char *rest = NULL;
    int64_t fixed[MAX_ORDER];
    constraints *result = &job->constraints;
    if (job->is_constrained) TRY(pool_format(&scratch, &rest, "%s", option_text(job->options, "constraint")));
    while (rest) {
        char *text = strsep(&rest, ",");
        char *subject = NULL;
        TRY(pool_format(&scratch, &subject, "--constraint %.100s", text));
        TRY(status_about(subject, add_clause(job, text, result)));
    }
    for (int n = 0; n < job->order; n++)
        if (result->modes[n].unimodal && result->modes[n].sparse > 0 && !result->modes[n].nonneg)
            return INVALID("--constraint: mode %d can be both unimodal and sparse only if it is nonneg too", n);
    for (int i = option_sizes(job->options, "fix", fixed) - 1; i >= 0; i--) {
        TRY(status_about("--fix", check_mode(job, fixed[i])));
        if (!job->has_start) return INVALID("--fix needs a model to keep factors of; name its file with --init");
        result->modes[fixed[i]].fixed = true;
    }
    return TENFOLD_OK;
}
