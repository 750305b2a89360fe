#include "solve/solver.h"

#include <string.h>

#include "base/text.h"

const solver *solver_of(const char *command, tenfold_kind kind) {
    if (strcmp(command, "rank") == 0) return &rank_solver;
    if (kind == TENFOLD_CP) return &cp_solver;
    return kind == TENFOLD_TUCKER ? &tucker_solver : &btd_solver;
}

request request_of_run(const run *r, tenfold_kind kind) {
    const tensor *x = &r->data.x;
    return (request){kind, r->options, x->local.type, x->layout.order, x->layout.shape, r->start != NULL};
}

tenfold_status request_check(pool *owner, const char *command, const request *job, model_size *size) {
    TRY(options_check_for(job->options, command));
    if (option_given(job->options, "checkpoint-every") && !option_given(job->options, "checkpoint"))
        return INVALID("--checkpoint-every needs --checkpoint");
    if (option_is(job->options, "init", "purest") && job->kind != TENFOLD_LL1)
        return INVALID("--init purest is for ll1");
    return solver_of(command, job->kind)->check(owner, job, size);
}

tenfold_status request_check_choice(const request *job, const char *option, const char *words) {
    const char *value = option_text(job->options, option);
    if (text_has_word(words, value)) return TENFOLD_OK;
    return INVALID("%s has no --%s %s; it takes: %s", kind_name(job->kind), option, value, words);
}

bool init_is_file(const tenfold_options *options) {
    return !text_has_word("auto random svd algebraic purest", option_text(options, "init"));
}
