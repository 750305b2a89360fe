#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

double text_strtod(const char *text, char **end) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    double value = strtod_l(text, end, plain);
    freelocale(plain);
    return value;
}

bool text_to_integer(const char *text, int64_t *value) {
    return text_to_integers(text, "", 1, value) == 1;
}

bool text_to_real(const char *text, double *value) {
    char *end = NULL;
    *value = text_strtod(text, &end);
    return end != text && *end == '\0' && isfinite(*value);
}

bool text_to_bytes(const char *text, double *bytes) {
    static const char prefixes[] = "KMGTkmgt";
    char *unit = NULL;
    *bytes = text_strtod(text, &unit);
    if (unit == text) return false;
    unit += strspn(unit, " ");
    const char *prefix = *unit ? strchr(prefixes, *unit) : NULL;
    if (prefix) *bytes = ldexp(*bytes, 10 * (1 + (int)(prefix - prefixes) % 4));
    if (prefix) unit += strcasecmp(unit + 1, "iB") == 0 ? 2 : 1;
    return isfinite(*bytes) && (!*unit || strcasecmp(unit, "B") == 0);
}

int text_to_integers(const char *text, const char *separators, int capacity, int64_t *values) {
    for (int count = 0; count < capacity; count++) {
        char *end = NULL;
        errno = 0;
        values[count] = strtoll(text, &end, 10);
        if (end == text || errno != 0) return -1;
        end += strspn(end, " ");
        if (*end == '\0') return count + 1;
        if (!strchr(separators, *end)) return -1;
        text = end + 1;
    }
    return -1;
}

char *text_trim(char *text) {
    text += strspn(text, " ");
    for (size_t end = strlen(text); end > 0 && text[end - 1] == ' '; end--) text[end - 1] = '\0';
    return text;
}

bool text_has_word(const char *words, const char *word) {
    while (*words) {
        size_t length = strcspn(words, " ");
        if (length == strlen(word) && strncmp(words, word, length) == 0) return true;
        words += length + strspn(words + length, " ");
    }
    return false;
}

tenfold_status text_quote_for_shell(pool *owner, const char *text, char **result) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@%";
    if (*text && !text[strspn(text, plain)]) return pool_format(owner, result, "%s", text);
    TRY(POOL_NEW(owner, 4 * (int64_t)strlen(text) + 3, result));
    char *end = *result;
    *end++ = '\'';
    for (; *text; text++) {
        if (*text == '\'') end = stpcpy(end, "'\\'");
        *end++ = *text;
    }
    *end = '\'';
    return TENFOLD_OK;
}

label shape_text(int order, const int64_t *shape) {
    label result = {"()"};
    size_t used = 0;
    for (int n = 0; n < order && used < sizeof result.text; n++)
        used += (size_t)snprintf(result.text + used, sizeof result.text - used, "%s%" PRId64, n ? "x" : "", shape[n]);
    return result;
}

label bytes_text(double bytes) {
    static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB", "PB", "EB"};
    int unit = 0;
    for (; bytes >= 999.5 && unit + 1 < COUNT_OF(units); unit++) bytes /= 1000;
    label result = {""};
    snprintf(result.text, sizeof result.text, "%.3g %s", bytes, units[unit]);
    return result;
}

label numbered_text(const char *stem, int64_t number) {
    label result = {""};
    snprintf(result.text, sizeof result.text, "%s_%" PRId64, stem, number);
    return result;
}
