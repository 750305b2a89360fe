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
    size_t length = strspn(cell, "0123456789+-.,eE");
    if (cell[length] || length >= sizeof respelled) return false;
    memcpy(respelled, cell, length + 1);
    char *comma = strchr(respelled, ',');
    if (comma) *comma = '.';
    if (!text_to_real(respelled, value)) return false;
    seen->point |= strchr(cell, '.') != NULL;
    seen->comma |= comma != NULL;
    seen->sure_comma |= comma && !could_part_thousands(cell);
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
