#include "description/mode_options.h"

#include <inttypes.h>
#include <string.h>

#include "base/json.h"

tenfold_status described_find_mode(described x, const char *text, int *mode) {
    SCOPED_POOL(scratch);
    int64_t number = 0;
    char *known = "";
    bool is_number = text_to_integer(text, &number);
    if (!is_number) number = -1;
    for (int n = 0; n < x.order && !is_number; n++) {
        const char *name = json_text_at(description_mode(x.description, n), "name");
        if (!name) continue;
        TRY(pool_format(&scratch, &known, "%s%s %d %.60s", known, *known ? "," : "", n, name));
        if (strcmp(name, text) != 0) continue;
        if (number >= 0)
            return INVALID("modes %" PRId64 " and %d are both called '%s'; give a number", number, n, text);
        number = n;
    }
    *mode = (int)number;
    if (number >= 0 && number < x.order) return TENFOLD_OK;
    if (is_number) return INVALID("there is no mode %" PRId64 "; the tensor's modes are 0 to %d", number, x.order - 1);
    if (*known) return INVALID("no mode is called '%s'; the modes are%s", text, known);
    return INVALID("'%s' is not a mode's number, and the tensor's modes have no names", text);
}

/* Each item is a mode. With `is_prefix`, only what stands before a colon is. */
static tenfold_status number_list(pool *owner, described x, bool is_prefix, const char **list) {
    char *items = NULL;
    char *numbered = "";
    TRY(pool_format(owner, &items, "%s", *list));
    for (const char *comma = ""; items; comma = ",") {
        char *item = strsep(&items, ",");
        char *colon = is_prefix ? strrchr(item, ':') : NULL;
        int64_t unused = 0;
        int mode = 0;
        if (colon) *colon = '\0';
        bool stays = is_prefix && (!colon || text_to_integer(item, &unused));
        if (!stays) TRY(described_find_mode(x, text_trim(item), &mode));
        if (!stays) TRY(pool_format(owner, &item, "%d", mode));
        TRY(pool_format(owner, &numbered, "%s%s%s%s%s", numbered, comma, item, colon ? ":" : "",
                        colon ? colon + 1 : ""));
    }
    *list = numbered;
    return TENFOLD_OK;
}

tenfold_status options_number_modes(pool *owner, described x, const tenfold_options *options, tenfold_options *result) {
    *result = (tenfold_options){0};
    for (int i = 0; options && i < option_count; i++) {
        const char *name = option_table[i].info.name;
        bool is_prefix = strcmp(name, "constraint") == 0;
        bool lists_modes = option_table[i].type == OPTION_MODES && strcmp(name, "join") != 0; /* that is of the files */
        int64_t unused[MAX_ORDER];
        char *subject = NULL;
        result->values[i] = options->values[i];
        if (!options->values[i] || !(lists_modes || is_prefix)) continue;
        TRY(pool_format(owner, &subject, "--%s", name));
        if (strcmp(name, "fix") == 0 && option_sizes(options, name, unused) > 0) continue; /* as 0x1, too */
        TRY(status_about(subject, number_list(owner, x, is_prefix, &result->values[i])));
    }
    return TENFOLD_OK;
}

unsigned option_modes(const tenfold_options *options, const char *name) {
    int64_t listed[MAX_ORDER];
    unsigned modes = 0;
    for (int i = option_sizes(options, name, listed) - 1; i >= 0; i--)
        if (listed[i] >= 0 && listed[i] < MAX_ORDER) modes |= 1U << listed[i];
    return modes;
}

int option_mode(const tenfold_options *options, const char *name) {
    unsigned modes = option_modes(options, name);
    return modes ? __builtin_ctz(modes) : NO_MODE;
}
