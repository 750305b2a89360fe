#include "dist/memory.h"

#include <math.h>
#include <stdio.h>

#include "base/memory_limits.h"
#include "base/text.h"
#include "dist/collectives.h"

typedef struct demand {
    double bytes, later;
    memory_limits limits;
} demand;

/* What the node's processes that are under this limit want together. */
static double demand_under(const memory_limit *limit, int processes, const demand *demands) {
    double bytes = 0;
    for (const demand *other = demands; other < demands + processes; other++) {
        bool is_under = false;
        for (int i = 0; i < other->limits.count; i++)
            is_under |= other->limits.each[i].kind == limit->kind && other->limits.each[i].holder == limit->holder;
        if (is_under) bytes += other->bytes;
    }
    return bytes;
}

double memory_taken(const team *crew) {
    const double libraries = 6e6;
    const double for_a_thread = 2e6;
    return memory_resident() + libraries + for_a_thread * crew->cpu.threads;
}

void team_take_memory_option(team *crew, const tenfold_options *options) {
    if (option_given(options, "memory")) crew->memory_limit = option_bytes(options, "memory");
}

/* What is resident differs a little between runs and processes, and grows as files are opened. */
double memory_option_for(const team *crew, double bytes) {
    const double unsteady = 4e6;
    return ceil((bytes + memory_taken(crew) + unsteady) / 0x1p20);
}

/* The option's limit is each process's own. Under a ceiling, what fits there has been allowed for already, with the
 * libraries' share. */
static tenfold_status gather_demands(pool *owner, team *crew, double bytes, double later, demand **demands) {
    ceiling_make_room(bytes);
    bool has_computed = crew->spent->contract_seconds > 0;
    bool is_allowed = ceiling_advice() && bytes <= ceiling_room();
    demand own = {is_allowed ? 0 : bytes, later, limits_find("", has_computed ? 0 : crew->cpu.threads)};
    double room = fmax(crew->memory_limit - memory_taken(crew), ceiling_advice() ? ceiling_room() : 0);
    if (crew->memory_limit > 0) limits_add(&own.limits, LIMIT_OPTION, (uint64_t)crew->all.rank, room);
    TRY(POOL_NEW(owner, crew->node.size, demands));
    return group_gather(&crew->node, sizeof own, &own, *demands);
}

static void describe_shortage(const team *crew, const memory_limit *limit, double bytes, double later,
                              shortage *result) {
    static const char *const wordings[][2] = {
        [LIMIT_NODE] = {"on a node that can spare", "use more nodes"},
        [LIMIT_CGROUP] = {"on a node where the job's limit (its cgroup) leaves", "ask for more memory or more nodes"},
        [LIMIT_ULIMIT] = {"in a process whose ulimit leaves", "raise it or use more processes"},
        [LIMIT_OPTION] = {"in a process where --memory leaves", NULL}};
    char advice[sizeof(ceiling){0}.advice];
    snprintf(advice, sizeof advice, "%s would do is --memory %.0fM", later > 0 ? "what" : "the least that",
             memory_option_for(crew, bytes + later));
    if (ceiling_advice()) snprintf(advice, sizeof advice, "%s", ceiling_advice());
    result->names_least_limit = limit->kind == LIMIT_OPTION;
    snprintf(result->text, sizeof result->text, "needs %.16s of memory %s only %.16s; %s", bytes_text(bytes).text,
             wordings[limit->kind][0], bytes_text(limit->room).text,
             wordings[limit->kind][1] ? wordings[limit->kind][1] : advice);
}

static tenfold_status judge_demands(team *crew, const demand *demands, shortage *result) {
    double worst = 1;
    *result = (shortage){0};
    const memory_limits *own = &demands[crew->node.rank].limits;
    for (const memory_limit *limit = own->each; limit < own->each + own->count; limit++) {
        double wanted = demand_under(limit, crew->node.size, demands);
        if (!(wanted / limit->room > worst)) continue;
        worst = wanted / limit->room;
        describe_shortage(crew, limit, wanted, demands[crew->node.rank].later, result);
    }
    double first = *result->text ? (double)crew->all.rank : INFINITY;
    TRY(group_reduce(&crew->all, MPI_MIN, 1, &first));
    return isinf(first) ? TENFOLD_OK : group_broadcast(&crew->all, (int)first, sizeof *result, result);
}

static tenfold_status find_shortage(team *crew, double bytes, double later, shortage *result) {
    SCOPED_POOL(scratch);
    demand *demands = NULL;
    TRY(gather_demands(&scratch, crew, bytes, later, &demands));
    return judge_demands(crew, demands, result);
}

tenfold_status team_find_shortage(team *crew, double bytes, shortage *result) {
    return find_shortage(crew, bytes, 0, result);
}

static tenfold_status refuse_shortage(const shortage *found, const char *what) {
    return *found->text ? INVALID("%s %s", what, found->text) : TENFOLD_OK;
}

tenfold_status team_check_memory_ahead(team *crew, double bytes, double later, const char *what) {
    shortage found;
    TRY(find_shortage(crew, bytes, later, &found));
    return refuse_shortage(&found, what);
}

tenfold_status team_check_memory(team *crew, double bytes, const char *what) {
    return team_check_memory_ahead(crew, bytes, 0, what);
}

/* A cache that filled the node would leave none for the pages that are being read, or for other programs. Under a
 * ulimit it must leave the address space that aligning takes, and the arena of the thread that reads ahead. */
static double preferred_part(limit_kind kind, double share) {
    const double arena = 72 * 0x1p20;
    if (kind == LIMIT_OPTION) return share;
    return kind == LIMIT_ULIMIT ? 0.8 * (share - arena) : 0.85 * share;
}

static void advise(const team *crew, limit_kind kind, double most_bytes, ceiling *limit) {
    const char *plain = kind == LIMIT_OPTION ? "raise --memory" : "give the job more memory";
    if (kind != LIMIT_OPTION || most_bytes == 0)
        snprintf(limit->advice, sizeof limit->advice, "%s, or ask for a smaller model", plain);
    else
        snprintf(limit->advice, sizeof limit->advice,
                 "ask for a smaller model, or allow more: what would do for any data is --memory %.0fM",
                 memory_option_for(crew, most_bytes));
}

tenfold_status team_limit_memory(pool *owner, team *crew, memory_need need, const char *what, ceiling **result) {
    SCOPED_POOL(scratch);
    demand *demands = NULL;
    shortage found;
    double preferred = INFINITY;
    double most = INFINITY;
    TRY(POOL_NEW(owner, 1, result));
    TRY(gather_demands(&scratch, crew, need.least, 0, &demands));
    TRY(judge_demands(crew, demands, &found));
    TRY(refuse_shortage(&found, what));
    for (int i = 0; i < crew->node.size; i++) demands[i].bytes = 1; /* so that their sums count the processes */
    const memory_limits *own = &demands[crew->node.rank].limits;
    for (const memory_limit *limit = own->each; limit < own->each + own->count; limit++) {
        double sharers = demand_under(limit, crew->node.size, demands);
        preferred = fmin(preferred, preferred_part(limit->kind, limit->room / sharers));
        if (limit->room >= most) continue;
        most = limit->room;
        advise(crew, limit->kind, need.most, *result);
    }
    TRY(pool_defer(owner, ceiling_remove, *result));
    ceiling_raise(*result, preferred, most);
    return TENFOLD_OK;
}

tenfold_status team_find_spare_memory(team *crew, double *bytes) {
    SCOPED_POOL(scratch);
    ceiling *limit = NULL;
    TRY(team_limit_memory(&scratch, crew, (memory_need){0}, "the job", &limit));
    *bytes = fmax(0, ceiling_room());
    return group_reduce(&crew->all, MPI_MIN, 1, bytes);
}
