/* Values of NetCDF's types as JSON, for attributes and small variables. They take one of three forms:
 *   "text"                                        letters in UTF-8
 *   {"type": "float32", "values": [1.5, "nan"]}   numbers or strings. A number that JSON lacks is written as a text
 *   {"type": "char", "count": 9, "item_bytes": 1, "code": "…"}   any others, by put_items and in hexadecimal
 * All is local. */
#pragma once

#include <jansson.h>

#include "base/encoding.h"
#include "description/items.h"

/* Of "int8" to "uint64", "float32" and "float64"; of kind 'S' for "char" and 'U' for "string"; else of no kind. */
encoding encoding_of_type(const char *type);

/* These makers return a new value, or NULL if memory ran out. */
json_t *json_of_items(const char *type, const items *values);
json_t *json_of_number(const char *type, double value);
json_t *json_of_hexadecimal(byte_reader bytes);

/* A list of order 1. Both refuse what no maker made. */
MUST_CHECK tenfold_status items_of_json(pool *owner, const json_t *typed, const char **type, items *result);
MUST_CHECK tenfold_status bytes_of_hexadecimal(pool *owner, const char *digits, byte_reader *result);

/* Letters or a single string; otherwise NULL. */
const char *typed_text(const json_t *typed);
