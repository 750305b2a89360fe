#include "solve/driver/prior.h"

#include <math.h>

double problem_load(const problem *posed, const model_size *size) {
    const layout *on = &posed->data->layout;
    double numbers = 0;
    for (int64_t term = 0; term < size->terms; term++) {
        double core = 1;
        for (int n = 0; n < on->order; n++) {
            double rank = (double)term_rank_of(size, on->order, term, n);
            if (!posed->constraints.modes[n].fixed) numbers += rank * ((double)on->shape[n] - rank);
            core *= rank;
        }
        numbers += core;
    }
    return numbers / data_observed(posed->data);
}

/* μ / p, over the share of the spread that the fit leaves and over the load on the gaps. Toward the slices' means that
 * is 1, which is Zellner's g-prior. Toward a regularised fit the pull can be far stronger. On seven real tensors with
 * entries, fibres and bands hidden, the held-out error was least for μ / p of 1 to 4 times that share, and nearly
 * flat there. Below a load of a tenth the data need ever less of it. */
static double pull_for(const prior *held, double load) {
    const double informed_pull = 2;
    const double full_load = 0.1;
    if (held->is_firm) return informed_pull;
    return held->is_informed ? informed_pull * fmin(1, load / full_load) : fmin(1, load);
}

prior_strength prior_strength_for(const problem *posed, const model_size *size) {
    const double most_load = 0.8; /* beyond which the residual says nothing of the noise */
    /* As a share of the spread, in that case. From 0.1 to 1 the fills were alike, and at 0.01 a tenth worse. */
    const double assumed_noise = 0.25;
    const dataset *data = posed->data;
    const prior *held = &posed->prior;
    double observed = data_observed_share(data);
    prior_strength strength = {.ridge = held->ridge * observed};
    if (!held->centre) return strength;
    double load = problem_load(posed, size);
    /* The residual has lost the share `load` of the noise to the model. */
    strength.precision = pull_for(held, (1 - observed) * load) * observed / held->spread / (1 - fmin(load, most_load));
    if (load > most_load) strength.least_error = assumed_noise * held->spread / (data->norm * data->norm);
    return strength;
}
