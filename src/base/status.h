/* Failures: a status that is returned, and a message that is kept for the calling thread.
 *
 * A function that fails returns at once, on its own process alone, and no caller swallows the failure: dist/team.h
 * says how the other processes learn of it. An outcome that a caller can recover from is a result, not a status. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "tenfold.h"

enum { MESSAGE_CAPACITY = 2048 };

#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Returns from the calling function if `call` fails. Scoped pools are released on the way out. */
#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        tenfold_status tried_status = (call);                                                                          \
        if (tried_status != TENFOLD_OK) return tried_status;                                                           \
    } while (0)

/* What a caller may need to know of a failure beside its status. */
typedef enum failure_cause { CAUSE_OTHER, CAUSE_MEMORY } failure_cause;

/* Bad usage or bad input: `return INVALID("rank %d ...", rank);` */
#define INVALID(...) (status_set_cause(CAUSE_OTHER), status_set_message(__VA_ARGS__), TENFOLD_INVALID)
/* The run failed on the way. */
#define FAILED(...) (status_set_cause(CAUSE_OTHER), status_set_message(__VA_ARGS__), TENFOLD_FAILED)
/* The same for lack of memory. The format goes on from the words "out of memory". */
#define OUT_OF_MEMORY(...)                                                                                             \
    (status_set_cause(CAUSE_MEMORY), status_set_message("out of memory" __VA_ARGS__), TENFOLD_FAILED)

/* The arguments may include status_message(), to say where an earlier failure happened. */
void status_set_message(const char *format, ...) PRINTF_LIKE(1);
const char *status_message(void);
void status_set_cause(failure_cause latest);
failure_cause status_cause(void);

/* Returns `status`. If it is a failure, puts "subject: " in front of its message. */
static inline tenfold_status status_about(const char *subject, tenfold_status status) {
    if (status != TENFOLD_OK) status_set_message("%s: %s", subject, status_message());
    return status;
}

/* Carries a failure out of a parallel region, where each thread has its own message. All zero is none. */
typedef struct first_failure {
    tenfold_status status;
    failure_cause cause;
    char message[MESSAGE_CAPACITY];
} first_failure;

void failure_note(first_failure *first, tenfold_status status);
/* After the region: returns its status, with its message. */
MUST_CHECK tenfold_status failure_raise(const first_failure *first);
