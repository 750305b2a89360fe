#include "solve/driver/solver.h"

#include "base/text.h"

tenfold_status solver_check_choice(const plan *job, const char *option, const char *words) {
    const char *value = option_text(job->options, option);
    if (text_has_word(words, value)) return TENFOLD_OK;
    return INVALID("%s has no --%s %s; it takes: %s", kind_name(job->size.kind), option, value, words);
}
