#include "description/part_options.h"

#include <inttypes.h>
#include <string.h>

#include "base/json.h"
#include "description/mode_options.h"

#define OPTIONS_OF_A_PART                                                                                              \
    "loss weights weights-dataset center centre scale standardize standardise ridge dataset modes dates "              \
    "missing-value "                                                                                                   \
    "shape dtype order index-base unlisted storage grid"

tenfold_status structure_find_mode(const json_t *structure, const char *text, int *mode) {
    int count = (int)json_array_size(json_object_get(structure, "modes"));
    for (*mode = 0; *mode < count; (*mode)++) {
        const char *key = json_text_at(description_mode(structure, *mode), "key");
        if (key && strcmp(key, text) == 0) return TENFOLD_OK;
    }
    return described_find_mode((described){count, NULL, structure}, text, mode);
}

/* Each setting is PART:NAME=VALUE. A value may have commas, so a setting ends only where the next one begins. */
static tenfold_status apply_settings(pool *owner, const char *given, int64_t part, int64_t count,
                                     tenfold_options *result) {
    tenfold_options *own = NULL;
    char *rest = NULL;
    TRY(options_copy(owner, NULL, &own));
    TRY(pool_format(owner, &rest, "%s", given));
    while (rest) {
        char *setting = rest;
        int64_t number = -1;
        do rest = strchr(rest + (*rest != 0), ',');
        while (rest && !(strspn(rest + 1, "0123456789") > 0 && rest[1 + strspn(rest + 1, "0123456789")] == ':'));
        if (rest) *rest++ = '\0';
        char *of = strsep(&setting, ":");
        char *name = strsep(&setting, "=");
        if (!setting || !text_to_integer(of, &number))
            return INVALID("each setting is PART:OPTION=VALUE, as in 1:loss=poisson");
        if (number < 0 || number >= count)
            return INVALID("there is no part %" PRId64 "; they are 0 to %" PRId64, number, count - 1);
        if (!text_has_word(OPTIONS_OF_A_PART, name)) return INVALID("'%s' is not one of: " OPTIONS_OF_A_PART, name);
        if (number == part) TRY(options_set(own, name, setting));
    }
    for (int i = 0; i < option_count; i++)
        if (own->values[i]) result->values[i] = own->values[i];
    return TENFOLD_OK;
}

/* Each item is a mode, or for `is_prefix` may begin with one and a colon. */
static tenfold_status renumber(pool *owner, const json_t *structure, int64_t part, bool is_prefix, bool is_own,
                               const char **list) {
    const json_t *modes = json_object_get(json_array_get(json_object_get(structure, "parts"), (size_t)part), "modes");
    char *items = NULL;
    char *kept = NULL;
    TRY(pool_format(owner, &items, "%s", *list));
    while (items) {
        char *item = strsep(&items, ",");
        char *colon = is_prefix ? strrchr(item, ':') : NULL;
        size_t own = 0;
        int mode = 0;
        if (colon) *colon = '\0';
        if (colon || !is_prefix) {
            TRY(structure_find_mode(structure, text_trim(item), &mode));
            while (own < json_array_size(modes) && json_integer_value(json_array_get(modes, own)) != mode) own++;
            if (own == json_array_size(modes) && is_own)
                return INVALID("part %" PRId64
                               " does not have the mode %s; the numbers here count the modes of all the parts",
                               part, item);
            if (own == json_array_size(modes)) continue;
            TRY(pool_format(owner, &item, "%zu%s%s", own, colon ? ":" : "", colon ? colon + 1 : ""));
        }
        TRY(pool_format(owner, &kept, "%s%s%s", kept ? kept : "", kept ? "," : "", item));
    }
    *list = kept;
    return TENFOLD_OK;
}

tenfold_status options_of_part(pool *owner, const tenfold_options *options, const json_t *structure, int64_t part,
                               int64_t count, tenfold_options *result) {
    *result = options_with(options, "files", NULL);
    if (option_given(options, "for-part"))
        TRY(status_about("--for-part", apply_settings(owner, option_text(options, "for-part"), part, count, result)));
    for (int i = 0; structure && i < option_count; i++) {
        const option_row *row = &option_table[i];
        bool is_prefix = strcmp(row->info.name, "constraint") == 0;
        char *subject = NULL;
        if (!text_has_word(row->info.commands, "cp")) result->values[i] = NULL;
        if (!result->values[i] || (row->type != OPTION_MODES && !is_prefix)) continue;
        TRY(pool_format(owner, &subject, "--%s", row->info.name));
        TRY(status_about(subject, renumber(owner, structure, part, is_prefix, result->values[i] != options->values[i],
                                           &result->values[i])));
    }
    return TENFOLD_OK;
}
