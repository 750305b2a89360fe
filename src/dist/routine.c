#include "dist/routine.h"

#include <string.h>

#include "base/sizes.h"

/* The numbers that end every total. */
enum { FAILURES, DIGESTS, SQUARED_DIGESTS, TRAILER_LENGTH };
/* Work that has more is so long that agreements add little. */
enum { MOST_MESSAGES = 256, NOWHERE = -1 };

typedef struct message_list {
    message *messages;
    int count;
} message_list;

struct routine {
    team *team;
    message_list expected, made;
    int place;       /* of the next message among the expected, or NOWHERE */
    bool has_turned; /* the present run has left the record */
    int misses;      /* runs in a row that did */
};

tenfold_status routine_create(pool *owner, team *crew, routine **result) {
    int64_t capacity = crew->all.size > 1 ? MOST_MESSAGES : 0;
    TRY(POOL_NEW(owner, 1, result));
    (*result)->team = crew;
    TRY(pool_allocate(owner, capacity, sizeof(message), &(*result)->expected.messages));
    return pool_allocate(owner, capacity, sizeof(message), &(*result)->made.messages);
}

/* P Σ d² = (Σ d)² only if all the digests are equal. They are so short that the sums are exact. */
static bool digests_agree(const team *crew, const double *trailer) {
    __extension__ unsigned __int128 sum = (uint64_t)trailer[DIGESTS], squares = (uint64_t)trailer[SQUARED_DIGESTS];
    return squares * (unsigned)crew->all.size == sum * sum;
}

/* `values` may be NULL, for zeros. */
static tenfold_status send_total(team *crew, const message *total, int64_t count, double *values,
                                 tenfold_status local) {
    double *numbers = memset(crew->buffer, 0, (size_t)total->width * sizeof *numbers);
    double *trailer = numbers + total->width - TRAILER_LENGTH;
    double digest = (double)(crew->digest >> 48U);
    if (values) memcpy(numbers, values, (size_t)count * sizeof *values);
    memcpy(trailer, (double[]){local != TENFOLD_OK, digest, digest * digest}, TRAILER_LENGTH * sizeof *trailer);
    message_send(total, numbers);
    if (values) memcpy(values, numbers, (size_t)count * sizeof *values);
    if (trailer[FAILURES] > 0)
        crew->agreed = communicator_agree_on_first(crew->all.communicator, local, crew->collectives);
    else if (!digests_agree(crew, trailer))
        crew->agreed = FAILED("the processes round differently, although they seemed alike; set TENFOLD_MIXED_NODES=1");
    return crew->agreed;
}

/* Keeps to the record as far as the next total, where a process that has failed would stop too. */
static tenfold_status leave_record(team *crew, tenfold_status local) {
    routine *record = crew->routine;
    int place = record ? record->place : NOWHERE;
    if (place == NOWHERE) return TENFOLD_OK;
    record->place = NOWHERE;
    record->has_turned = true;
    crew->digest = digest_of(crew->digest, sizeof place, &place); /* a check that all leave at the same place */
    for (int i = place; i < record->expected.count; i++) {
        const message *next = &record->expected.messages[i];
        if (next->kind == TOTAL) return send_total(crew, next, 0, NULL, local);
        message_send(next, NULL);
    }
    return TENFOLD_OK;
}

static message total_of(const team *crew, int64_t count) {
    return message_of(TOTAL, &crew->all, TO_ALL, max64(count, AGREEMENT_NUMBERS) + TRAILER_LENGTH);
}

static bool is_expected(const routine *record, const message *next) {
    return record && record->place != NOWHERE && record->place < record->expected.count &&
           messages_match(next, &record->expected.messages[record->place]);
}

static int only_place_of(const message_list *expected, const message *next) {
    int place = NOWHERE;
    for (int i = 0; i < expected->count; i++) {
        if (!messages_match(next, &expected->messages[i])) continue;
        if (place != NOWHERE) return NOWHERE;
        place = i;
    }
    return place;
}

/* After an agreement all know which message comes, so they can take up the record again where it has that one. */
static tenfold_status agree_before(team *crew, const message *next) {
    message agreement = total_of(crew, 0);
    TRY(leave_record(crew, TENFOLD_OK));
    if (messages_match(next, &agreement)) return TENFOLD_OK;
    TRY(send_total(crew, &agreement, 0, NULL, TENFOLD_OK));
    if (crew->routine) crew->routine->place = only_place_of(&crew->routine->expected, next);
    return TENFOLD_OK;
}

tenfold_status team_expect(team *crew, const message *next) {
    routine *record = crew->routine;
    TRY(crew->agreed);
    if (!is_expected(record, next)) TRY(agree_before(crew, next));
    crew->collectives++;
    if (record && record->place != NOWHERE) record->place++;
    if (record && record->made.count < MOST_MESSAGES) record->made.messages[record->made.count++] = *next;
    return TENFOLD_OK;
}

tenfold_status team_send_total(team *crew, int64_t count, double *values) {
    message total = total_of(crew, count);
    if (crew->all.size == 1) return TENFOLD_OK;
    TRY(team_expect(crew, &total));
    return send_total(crew, &total, count, values, TENFOLD_OK);
}

tenfold_status team_agree(team *crew, tenfold_status local) {
    message agreement = total_of(crew, 0);
    if (crew->all.size == 1) return local;
    if (local == TENFOLD_OK) return team_send_total(crew, 0, NULL);
    TRY(crew->agreed);
    TRY(leave_record(crew, local));
    return send_total(crew, &agreement, 0, NULL, local);
}

void routine_begin(routine *record) {
    record->team->routine = record;
    record->made.count = record->place = 0;
    record->has_turned = false;
}

/* One run that takes another turn, as for a poll or a longer line search, does not replace the record. */
static void learn(routine *record) {
    record->misses = record->has_turned ? record->misses + 1 : 0;
    if (record->misses < 2 && record->expected.count > 0) return;
    message_list latest = record->made;
    record->made = record->expected;
    record->expected = latest;
    record->misses = 1;
}

/* Any other status than a failure is the same on every process. */
tenfold_status routine_end(routine *record, tenfold_status status) {
    team *crew = record->team;
    bool is_cut_short = record->place < record->expected.count;
    if (status == TENFOLD_FAILED || status == TENFOLD_INVALID)
        status = team_agree(crew, status);
    else if (is_cut_short && leave_record(crew, TENFOLD_OK) != TENFOLD_OK)
        status = crew->agreed;
    learn(record);
    crew->routine = NULL;
    return status;
}
