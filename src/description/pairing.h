/* Which index of one mode each index of another is, by their labels. */
#pragma once

#include "description/description.h"
#include "description/units.h"

/* A clause for a message, such as "has the label 15, which the model lacks". Empty where there is no fault. */
typedef struct mismatch {
    char text[512];
} mismatch;

typedef struct pairing {
    mismatch fault;
    int64_t *places;  /* in the known mode, or −1; NULL if the units or calendars do not go together */
    bool is_identity; /* the two have the same labels in the same order */
} pairing;

/* Both modes have labels. Names and whole numbers pair exactly, other numbers within a small share of their spacing,
 * and times as instants, however they are spelt. `owner_of_known` is for the message. */
MUST_CHECK tenfold_status labels_pair(pool *owner, const json_t *mode, const json_t *known, const char *owner_of_known,
                                      pairing *result);
/* The same for modes that have no labels, by an auxiliary coordinate that both have. With none, `result` stays. */
MUST_CHECK tenfold_status auxiliaries_pair(pool *owner, described x, int mode, described known, int known_mode,
                                           const char *owner_of_known, pairing *result);

/* Takes each of the two modes' numbers to a common unit: to instants, or else to the known one's. */
mismatch modes_find_common_unit(const json_t *mode, const json_t *known, const char *owner_of_known, conversion *own,
                                conversion *of_known);
/* A label's exact value in that unit, or NaN for a text. */
long double label_value(const json_t *one, conversion by);
/* Instants for labels that are dates with a year, in the calendar `in`, and otherwise NaN. */
MUST_CHECK tenfold_status mode_read_dates(const json_t *mode, calendar in, instant *instants);
