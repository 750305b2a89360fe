#include "description/date_text.h"

#include <string.h>

#include "base/sizes.h"

/* In English, German, French, Spanish, Italian, Dutch and Portuguese, where these differ. */
static const char *const month_names[] = {"january januar jänner janvier enero gennaio januari janeiro",
                                          "february februar février febrero febbraio februari fevereiro",
                                          "march märz mrz mars marzo maart mrt março",
                                          "april avril abril aprile",
                                          "may mai mayo maggio mei maio",
                                          "june juni juin junio giugno junho",
                                          "july juli juillet julio luglio julho",
                                          "august août agosto augustus",
                                          "september septembre septiembre settembre setembro",
                                          "october oktober octobre octubre ottobre outubro",
                                          "november novembre noviembre novembro",
                                          "december dezember décembre diciembre dicembre dezembro"};
static const char *const weekday_names[] = {"monday", "tuesday",  "wednesday", "thursday",
                                            "friday", "saturday", "sunday"};

static bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

static char in_lower_case(char letter) {
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

static bool is_letter(char letter) {
    return letter & 0x80 || (in_lower_case(letter) >= 'a' && in_lower_case(letter) <= 'z');
}

/* Whether the word of that length begins one of the space-separated names, or with `is_whole` is one. */
static bool word_is_among(const char *word, size_t length, const char *names, bool is_whole) {
    for (; *names; names += strspn(names, " ")) {
        size_t own = strcspn(names, " ");
        size_t same = 0;
        while (same < length && same < own && in_lower_case(word[same]) == names[same]) same++;
        if (same == length && (!is_whole || own == length)) return true;
        names += own;
    }
    return false;
}

/* From 1, or 0 if it abbreviates none or several. */
static int number_of_name(const char *word, size_t length, int count, const char *const *names) {
    enum { SHORTEST_ABBREVIATION = 3 };
    int found = 0;
    for (int i = 0; length >= SHORTEST_ABBREVIATION && i < count; i++) {
        if (!word_is_among(word, length, names[i], false)) continue;
        if (found) return 0;
        found = i + 1;
    }
    return found;
}

static size_t word_length(const char *text) {
    size_t length = 0;
    while (is_letter(text[length])) length++;
    return length;
}

/* Moves past blanks and a word, if it is one of the space-separated `words`. */
static bool take_word(const char **text, const char *words) {
    const char *word = *text + strspn(*text, " ");
    size_t length = word_length(word);
    bool is_there = length > 0 && word_is_among(word, length, words, true);
    if (is_there) *text = word + length;
    return is_there;
}

static struct date_field take_number(const char **text) {
    enum { MOST_DIGITS = 9 };
    struct date_field number = {0};
    for (; is_digit(**text) && number.digits < MOST_DIGITS; ++*text, number.digits++)
        number.value = 10 * number.value + (**text - '0');
    return number;
}

/* How far the zone is ahead of Greenwich, from such as Z, +2, -06:00 or +0530. */
static instant take_zone(const char **text) {
    take_word(text, "z utc gmt");
    const char *sign = *text + strspn(*text, " ");
    if ((*sign != '+' && *sign != '-') || !is_digit(sign[1])) return 0;
    *text = sign + 1;
    struct date_field hours = take_number(text);
    int64_t minutes = hours.digits > 2 ? hours.value / 100 * 60 + hours.value % 100 : 60 * hours.value;
    if (**text == ':') ++*text, minutes += take_number(text).value;
    return (instant)(*sign == '-' ? -minutes : minutes) * MINUTE;
}

static bool take_time(const char **text, int64_t hours, date_text *spelt) {
    int64_t parts[2] = {0, 0};
    instant fraction = 0;
    for (int i = 0; i < COUNT_OF(parts) && **text == ':' && is_digit((*text)[1]); i++)
        ++*text, parts[i] = take_number(text).value;
    if (**text == '.')
        for (instant place = SECOND / 10; is_digit(*++*text); place /= 10) fraction += place * (**text - '0');
    bool is_afternoon = take_word(text, "pm");
    if (is_afternoon || take_word(text, "am")) hours = hours % 12 + (is_afternoon ? 12 : 0);
    bool is_first = !spelt->has_time;
    spelt->has_time = true;
    spelt->time = (instant)((60 * hours + parts[0]) * 60 + parts[1]) * SECOND + fraction - take_zone(text);
    return is_first && parts[0] < 60 && parts[1] <= 60;
}

static bool add_field(struct date_field field, const char *after, date_text *spelt) {
    if (spelt->count == MOST_DATE_FIELDS) return false;
    if (spelt->count == 0) spelt->separator = *after;
    spelt->fields[spelt->count++] = field;
    return true;
}

/* After a whole date, a bare number is the hour. */
static bool take_digits(const char **text, char before, date_text *spelt) {
    struct date_field number = take_number(text);
    bool is_hour = **text == ':' || (spelt->count == MOST_DATE_FIELDS && (before == ' ' || before == 'T'));
    if (is_hour) return take_time(text, number.value, spelt);
    take_word(text, "st nd rd th");
    return !is_digit(**text) && add_field(number, *text, spelt);
}

/* A quarter goes by its first month. */
static bool take_name(const char **text, date_text *spelt) {
    const char *word = *text;
    size_t length = word_length(word);
    int month = number_of_name(word, length, COUNT_OF(month_names), month_names);
    int weekday = number_of_name(word, length, COUNT_OF(weekday_names), weekday_names);
    if (length == 1 && *word == 'Q' && word[1] >= '1' && word[1] <= '4' && !is_digit(word[2]))
        month = 3 * (word[length++] - '1') + 1;
    *text += length;
    if (month) return add_field((struct date_field){month, 0}, *text, spelt);
    if (weekday) spelt->weekday = weekday;
    return weekday || (spelt->count == MOST_DATE_FIELDS && word_is_among(word, length, "t z utc gmt", true));
}

bool date_text_split(const char *text, date_text *result) {
    *result = (date_text){0};
    for (const char *next = text; *next; next += strspn(next, " ,./-")) {
        char before = (char)(next > text ? next[-1] : ' ');
        if (!(is_digit(*next) ? take_digits(&next, before, result) : is_letter(*next) && take_name(&next, result)))
            return false;
    }
    return result->count > 0 || result->has_time || result->weekday;
}

bool date_text_read(const date_text *spelt, const char *pattern, date *result) {
    enum { FIRST_YEAR_OF_TWO_DIGITS = 1950 };
    bool fits = (int)strlen(pattern) == spelt->count;
    *result = (date){2000, 1, spelt->count == 0 && spelt->weekday ? spelt->weekday : 1, spelt->time};
    for (int i = 0; fits && i < spelt->count; i++) {
        struct date_field field = spelt->fields[i];
        int64_t short_year = FIRST_YEAR_OF_TWO_DIGITS + (field.value + 100 - FIRST_YEAR_OF_TWO_DIGITS % 100) % 100;
        if (pattern[i] == 'y') result->year = field.digits == 2 ? short_year : field.value;
        if (pattern[i] == 'm') result->month = field.value;
        if (pattern[i] == 'd') result->day = field.value;
        fits = pattern[i] == 'y' ? field.digits == 2 || field.digits == 4
                                 : field.digits <= 2 && (field.digits > 0 || pattern[i] == 'm');
    }
    return fits;
}

/* Its year may have any number of digits. Ferret writes 15-JAN-1901. */
bool date_of_epoch(const char *text, date *result) {
    date_text spelt;
    if (!date_text_split(text + strspn(text, " "), &spelt) || spelt.count != MOST_DATE_FIELDS) return false;
    bool is_day_first = spelt.fields[1].digits == 0 && spelt.fields[0].digits <= 2;
    *result = (date){spelt.fields[is_day_first ? 2 : 0].value, spelt.fields[1].value,
                     spelt.fields[is_day_first ? 0 : 2].value, spelt.time};
    return true;
}
