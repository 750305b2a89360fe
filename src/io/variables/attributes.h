/* The numbers in a variable's attributes. */
#pragma once

#include "io/variables/schema.h"

/* A variable whose conventions are being read. The header gets the flaws and notes. */
typedef struct packed_variable {
    const json_t *entry;
    encoding stored;
    array_header *array;
} packed_variable;

typedef struct attribute {
    size_t count; /* 0 if it is absent */
    bool has_numbers, is_real, is_single;
    double values[MOST_MARKS - 1];
} attribute;

MUST_CHECK tenfold_status attribute_numbers(const packed_variable *of, const char *name, attribute *result);
/* Whether the variable's type holds each of the numbers exactly, as it must for them to be compared with its own. */
bool attribute_is_storable(const packed_variable *of, const attribute *numbers);
void note_unstorable(const packed_variable *of, const char *name);
