#include "base/text.h"

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *take_digits(const char *text, uint64_t *digits, int *count) {
    for (; *text >= '0' && *text <= '9'; text++, ++*count) *digits = 10 * *digits + (uint64_t)(*text - '0');
    return text;
}

/* A text that is all of the form 12.345 is a quotient of two numbers that a long double holds exactly. Rounding that
 * again gives the nearest double, unless it lies halfway between two. It is much quicker than strtod. */
static bool read_plain_decimal(const char *text, double *value, const char **end) {
    static const double powers[] = {1,    1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    const int most_digits = LDBL_MANT_DIG >= 64 ? 19 : 15;
    const char *first = text + (*text == '-');
    uint64_t digits = 0;
    int whole = 0;
    int decimals = 0;
    *end = take_digits(first, &digits, &whole);
    if (**end == '.') *end = take_digits(*end + 1, &digits, &decimals);
    int zeros = whole == 1 && *first == '0' ? 1 + (decimals > 0 ? (int)strspn(first + 2, "0") : 0) : 0;
    if (**end || whole == 0 || whole + decimals - zeros > most_digits || decimals >= COUNT_OF(powers)) return false;
    long double quotient = (long double)digits / powers[decimals];
    double rounded = (double)quotient;
    long double mirrored = quotient + (quotient - rounded);
    *value = *text == '-' ? -rounded : rounded;
    return quotient == rounded || (double)mirrored != mirrored;
}

double text_strtod(const char *text, char **end) {
    const char *plain_end = NULL;
    double quick = 0;
    if (read_plain_decimal(text, &quick, &plain_end)) {
        if (end) *end = (char *)plain_end;
        return quick;
    }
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

static char *put_digits(char *end, int64_t number) {
    if (number >= 10) end = put_digits(end, number / 10);
    *end = (char)('0' + number % 10);
    return end + 1;
}

/* Indices and counts are most of what is written, and snprintf is slow over them. */
char *text_put_real(char *end, double value) {
    if (value >= 0 && value < 0x1p53 && value == (double)(int64_t)value) return put_digits(end, (int64_t)value);
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t callers = uselocale(plain);
    end += snprintf(end, TEXT_OF_REAL_BYTES, "%.17g", isnan(value) ? NAN : value);
    uselocale(callers);
    freelocale(plain);
    return end;
}

static label join_sizes(int count, const int64_t *sizes, const char *separator) {
    label result = {"()"};
    size_t used = 0;
    for (int n = 0; n < count && used < sizeof result.text; n++)
        used +=
            (size_t)snprintf(result.text + used, sizeof result.text - used, "%s%" PRId64, n ? separator : "", sizes[n]);
    return result;
}

label shape_text(int order, const int64_t *shape) {
    return join_sizes(order, shape, "x");
}

label index_text(int order, const int64_t *index) {
    return join_sizes(order, index, ", ");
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
