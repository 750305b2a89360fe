#include <stdio.h>
#include <string.h>

#include "api/handles.h"
#include "job/request.h"

const tenfold_option_info *tenfold_option_at(int index) {
    return index >= 0 && index < option_count ? &option_table[index].info : NULL;
}

const char *tenfold_method_at(const char *command, int index) {
    const solver *chosen = command ? solver_named(command) : NULL;
    return chosen ? solver_method_word(chosen, index) : NULL;
}

tenfold_status tenfold_options_create(tenfold_options **options) {
    pool memory = {0};
    REQUIRE(options);
    *options = NULL;
    TRY(POOL_NEW(&memory, 1, options));
    (*options)->memory = memory;
    return TENFOLD_OK;
}

tenfold_status tenfold_options_set(tenfold_options *options, const char *name, const char *value) {
    IN_DEFAULT_ENVIRONMENT;
    REQUIRE(options);
    REQUIRE(name);
    return options_set(options, name, value);
}

tenfold_status tenfold_options_set_number(tenfold_options *options, const char *name, double value) {
    IN_DEFAULT_ENVIRONMENT;
    char text[32];
    snprintf(text, sizeof text, "%.17g", value);
    char *comma = strchr(text, ','); /* the caller's locale may write one */
    if (comma) *comma = '.';
    return tenfold_options_set(options, name, text);
}

const char *tenfold_options_get(const tenfold_options *options, const char *name) {
    return name && option_given(options, name) ? option_text(options, name) : NULL;
}

void tenfold_options_free(tenfold_options *options) {
    if (options) pool_release(&options->memory);
}
