#include "solve/driver/solver.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"

/* The solver's words for the methods that take all of `needs`. */
static label words_for(const plan *job, unsigned needs, const char *separator) {
    label words = {""};
    const char *latest = NULL;
    for (const method_row *row = job->solver->methods; row->word; row++) {
        size_t used = strlen(words.text);
        if ((row->method->takes & needs) != needs || (latest && strcmp(latest, row->word) == 0)) continue;
        snprintf(words.text + used, sizeof words.text - used, "%s%s", latest ? separator : "", row->word);
        latest = row->word;
    }
    return words;
}

const char *solver_method_word(const solver *chosen, int index) {
    for (const method_row *row = chosen->methods; row->word; row++) {
        bool is_new = row == chosen->methods || strcmp(row->word, row[-1].word) != 0;
        if (is_new && index-- == 0) return row->word;
    }
    return NULL;
}

const method *plan_method_for(const plan *job, unsigned needs) {
    for (const method_row *row = job->solver->methods; row->word; row++)
        if (strcmp(row->word, job->method_name) == 0 && (row->method->takes & needs) == needs) return row->method;
    return NULL;
}

static unsigned needs_of(const plan *job) {
    return plan_has_constraints(job) ? TAKES_CONSTRAINTS : 0;
}

tenfold_status plan_choose_method(plan *job) {
    const char *name = kind_name(job->size.kind);
    if (!plan_method_for(job, 0))
        return INVALID("%s has no --method %s; it takes: %s", name, job->method_name, words_for(job, 0, " ").text);
    if (!job->has_start && !text_has_word(job->solver->inits, job->init_name))
        return INVALID("%s has no --init %s; it takes: %s", name, job->init_name, job->solver->inits);
    if (job->learning_rate > 0 && !plan_method_for(job, TAKES_LEARNING_RATE)) {
        label words = words_for(job, TAKES_LEARNING_RATE, " or ");
        return *words.text ? INVALID("--learning-rate is for --method %s, not %s", words.text, job->method_name)
                           : INVALID("%s takes no --learning-rate", name);
    }
    job->method = plan_method_for(job, needs_of(job));
    if (job->method) return TENFOLD_OK;
    const char *option = job->is_constrained ? "constraint" : "fix";
    label able = words_for(job, TAKES_CONSTRAINTS, " and ");
    return *able.text ? INVALID("--method %s cannot honour --%s; %s can", job->method_name, option, able.text)
                      : INVALID("%s takes no --%s", name, option);
}

tenfold_status run_choose_method(const run *r, const method **result) {
    const dataset *data = r->problem.data;
    unsigned needs = needs_of(r->plan) | (data->missing ? TAKES_GAPS : 0);
    *result = data->missing && !data_suits_filling(data) ? plan_method_for(r->plan, needs | SUITS_FEW_ENTRIES) : NULL;
    if (!*result) *result = plan_method_for(r->plan, needs);
    if (*result) return TENFOLD_OK;
    return INVALID("%s cannot fit a tensor with missing entries; %s can", r->plan->method_name,
                   words_for(r->plan, needs, " and ").text);
}

tenfold_status plan_resized(pool *owner, const plan *job, model_size size, plan **result) {
    TRY(POOL_NEW(owner, 2, result));
    plan *copy = *result;
    *copy = *job;
    copy->size = size;
    if (!job->plain) return TENFOLD_OK;
    copy->plain = copy + 1;
    *copy->plain = *job->plain;
    copy->plain->size = size;
    return TENFOLD_OK;
}
