#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/printable.h"

static _Thread_local char message[MESSAGE_CAPACITY];
static _Thread_local failure_cause cause;

void status_set_message(const char *format, ...) {
    char formatted[MESSAGE_CAPACITY] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(formatted, sizeof formatted, format, arguments);
    va_end(arguments);
    printable_copy(formatted, sizeof message, message);
}

const char *status_message(void) {
    return message;
}

void status_set_cause(failure_cause latest) {
    cause = latest;
}

failure_cause status_cause(void) {
    return cause;
}

void failure_note(first_failure *first, tenfold_status status) {
    if (status == TENFOLD_OK) return;
#pragma omp critical
    if (first->status == TENFOLD_OK) {
        first->status = status;
        first->cause = status_cause();
        snprintf(first->message, sizeof first->message, "%s", status_message());
    }
}

tenfold_status failure_raise(const first_failure *first) {
    if (first->status == TENFOLD_OK) return TENFOLD_OK;
    status_set_cause(first->cause);
    status_set_message("%s", first->message);
    return first->status;
}
