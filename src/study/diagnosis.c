#include "study/diagnosis.h"

#include <inttypes.h>
#include <math.h>

#include "base/json.h"
#include "model/match.h"
#include "solve/driver/fit.h"
#include "solve/missing/determinacy.h"

typedef struct terms {
    const run *run;
    matrix products; /* of each with each */
    double norm;     /* of their sum */
} terms;

static double norm_of(const terms *all, int64_t j) {
    return sqrt(cabs(matrix_get(all->products, j, j)));
}

static bool has_collapsed(const terms *all, int64_t j) {
    return norm_of(all, j) <= dtype_epsilon(all->run->problem.data->type) * all->run->problem.data->norm;
}

/* Either the term dwarfs the whole model, or it matters and has a partner with which it sums to much less than either.
 */
static bool cancels(const terms *all, int64_t j) {
    const double dwarfing_ratio = 3;
    const double least_share = 0.1;
    const double most_left = 0.3; /* of the smaller one's squares: for equal norms, a cosine below −0.85 */
    if (norm_of(all, j) > dwarfing_ratio * all->norm) return true;
    for (int64_t k = 0; k < all->products.rows; k++) {
        double smaller = fmin(norm_of(all, j), norm_of(all, k));
        double together =
            pow(norm_of(all, j), 2) + pow(norm_of(all, k), 2) + 2 * creal(matrix_get(all->products, j, k));
        if (smaller > least_share * all->norm && together < most_left * smaller * smaller) return true;
    }
    return false;
}

/* Lists the terms that pass the test in the summary, and names the first few for a warning: "components 2, 5". `names`
 * is NULL if there are none. */
static tenfold_status list_terms(pool *owner, const terms *all, bool (*test)(const terms *, int64_t), const char *key,
                                 char **names) {
    enum { MOST_NAMED = 10 };
    int64_t *found = NULL;
    int64_t count = 0;
    *names = NULL;
    TRY(POOL_NEW(owner, all->products.rows, &found));
    for (int64_t j = 0; j < all->products.rows; j++)
        if (test(all, j)) found[count++] = j;
    if (count == 0) return TENFOLD_OK;
    TRY(pool_format(owner, names, "%s%s", kind_of(&all->run->best->model.size)->term_name, count > 1 ? "s" : ""));
    for (int64_t i = 0; i < min64(count, MOST_NAMED); i++)
        TRY(pool_format(owner, names, "%s%s %" PRId64, *names, i ? "," : "", found[i]));
    if (count > MOST_NAMED) TRY(pool_format(owner, names, "%s and %" PRId64 " more", *names, count - MOST_NAMED));
    return json_put(all->run->summary, key, json_of_sizes(count, found));
}

static tenfold_status warn_of_terms(run *r) {
    SCOPED_POOL(scratch);
    const kind_traits *kind = kind_of(&r->best->model.size);
    terms all = {.run = r};
    model shown;
    char *names = NULL;
    if (kind->has_one_term) return TENFOLD_OK;
    TRY(model_clone(&scratch, &r->best->model, &shown));
    TRY(model_normalise(&shown, r->limits));
    TRY(model_term_products(&scratch, &shown, &shown, &all.products));
    for (int64_t j = 0; j < all.products.rows; j++)
        for (int64_t k = 0; k < all.products.columns; k++) all.norm += creal(matrix_get(all.products, j, k));
    all.norm = sqrt(fmax(0, all.norm));
    TRY(list_terms(&scratch, &all, has_collapsed, "collapsed", &names));
    if (names)
        TRY(json_warn(r->summary, "%s collapsed to zero; try %s%s", names, kind->smaller,
                      r->plan->is_constrained ? ", weaker constraints or more --starts" : ""));
    TRY(list_terms(&scratch, &all, cancels, "degenerate", &names));
    if (!names) return TENFOLD_OK;
    const char *steadying = kind->steadying_constraints;
    return json_warn(r->summary,
                     "the fit is degenerate: large terms cancel each other, so %s may mean nothing alone; try %s%s%s",
                     names, kind->smaller, steadying ? ", or --constraint " : "", steadying ? steadying : "");
}

tenfold_status diagnose(run *r) {
    if (r->best->is_diagnosed) return TENFOLD_OK;
    TRY(warn_of_terms(r));
    if (!r->plan->by_accuracy) TRY(warn_of_gaps(r)); /* such a model claims nothing of the gaps */
    if (r->best->stop != STOP_MAX_ITERS || r->rules.tol == 0) return TENFOLD_OK;
    return json_warn(r->summary, "stopped at --max-iters %" PRId64 " before the error had settled",
                     r->rules.max_iterations);
}
