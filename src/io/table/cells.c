#include "io/table/cells.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

static bool could_part_thousands(const char *cell) {
    static const char digits[] = "0123456789";
    cell += *cell == '-' || *cell == '+';
    size_t before = strspn(cell, digits);
    if (before < 1 || before > 3 || *cell == '0' || cell[before] != ',') return false;
    return strspn(cell + before + 1, digits) == 3 && !cell[before + 4];
}

bool cell_to_number(const char *cell, decimal_signs *seen, double *value) {
    char respelled[400];
    bool has_point = false;
    bool has_comma = false;
    size_t length = 0;
    for (; cell[length]; length++) {
        char letter = cell[length];
        bool is_digit = letter >= '0' && letter <= '9';
        if (length + 1 == sizeof respelled || (!is_digit && !strchr("+-.,eE", letter))) return false;
        has_point |= letter == '.';
        has_comma |= letter == ',';
        respelled[length] = (char)(letter == ',' ? '.' : letter);
    }
    respelled[length] = '\0';
    if (!text_to_real(respelled, value)) return false;
    seen->point |= has_point;
    seen->comma |= has_comma;
    seen->sure_comma |= has_comma && !could_part_thousands(cell);
    return true;
}

bool cell_to_value(const char *cell, decimal_signs *seen, double *value) {
    if (cell_to_number(cell, seen, value)) return true;
    *value = NAN;
    return !*cell || text_has_word("NA na N/A n/a #N/A #NA <NA> NaN nan NAN -nan -NaN NULL null None", cell);
}

/* Semicolons part the cells just where the comma is the decimal sign. */
bool decimal_signs_are_clear(decimal_signs seen, char delimiter) {
    return !seen.comma || (!seen.point && (seen.sure_comma || delimiter == ';'));
}

tenfold_status decimal_signs_check(decimal_signs seen, char delimiter, const char *title) {
    if (decimal_signs_are_clear(seen, delimiter)) return TENFOLD_OK;
    return INVALID("the commas in %s could part thousands or decimals; save it without thousands separators, and with "
                   "decimal points",
                   title);
}
