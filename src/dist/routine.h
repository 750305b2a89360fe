/* How the processes learn of a failure, and how repeated work does without agreements.
 *
 * A *total* is a sum over the whole team that also counts the processes that have failed. An *agreement* is a total of
 * a fixed, small size, so a process that has failed can join it without knowing what the others are doing. As a rule
 * every other collective is preceded by one.
 *
 * A *routine* is work that makes the same collectives each time, such as a sweep. The team records them, and from then
 * on sends them with no agreement. A process that fails keeps to the record, with zeros for its data, as far as the
 * next total. So do all processes if the work takes another turn, and it has agreements until it is back on the record.
 */
#pragma once

#include "dist/message.h"

typedef struct routine routine;

/* With nothing recorded. Local. */
MUST_CHECK tenfold_status routine_create(pool *owner, team *crew, routine **result);

/* Makes a collective call as a routine, and gives its status. The processes must have agreed, with nothing since that
 * could fail, unless the routine has never run. Routines do not nest. Until the next total the call's results may lack
 * the share of a process that has failed. */
#define AS_ROUTINE(record, call) (routine_begin(record), routine_end(record, call))
void routine_begin(routine *record);
MUST_CHECK tenfold_status routine_end(routine *record, tenfold_status status);

/* For the collectives. Returns once all the processes that the message is for will send it. */
MUST_CHECK tenfold_status team_expect(team *crew, const message *next);

/* A total lies in the team's buffer, and ends with three numbers of its own. */
enum { AGREEMENT_NUMBERS = 29, MOST_TOTAL_NUMBERS = PIECE_BYTES / sizeof(double) - 3 };
/* Sums numbers in place. Up to AGREEMENT_NUMBERS of them, this is an agreement. */
MUST_CHECK tenfold_status team_send_total(team *crew, int64_t count, double *values);
