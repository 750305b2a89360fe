#include "dist/memory.h"

#include <math.h>
#include <stdio.h>

#include "base/memory_limits.h"
#include "base/text.h"
#include "dist/collectives.h"

typedef struct demand {
    double bytes;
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
    return memory_resident() + 6e6 + 2e6 * crew->cpu.threads;
}

/* The option's limit is each process's own. */
static tenfold_status gather_demands(pool *owner, team *crew, double bytes, demand **demands) {
    ceiling_make_room(bytes);
    bool has_computed = crew->spent->contract_seconds > 0;
    demand own = {bytes, limits_find("", has_computed ? 0 : crew->cpu.threads)};
    if (crew->memory_limit > 0)
        limits_add(&own.limits, LIMIT_OPTION, (uint64_t)crew->all.rank, crew->memory_limit - memory_taken(crew));
    TRY(POOL_NEW(owner, crew->node.size, demands));
    return group_gather(&crew->node, sizeof own, &own, *demands);
}

static void describe_shortage(const team *crew, const memory_limit *limit, double bytes, shortage *result) {
    static const char *const wordings[][2] = {
        [LIMIT_NODE] = {"on a node that can spare", "use more nodes"},
        [LIMIT_CGROUP] = {"on a node where the job's limit (its cgroup) leaves", "ask for more memory or more nodes"},
        [LIMIT_ULIMIT] = {"in a process whose ulimit leaves", "raise it or use more processes"},
        [LIMIT_OPTION] = {"in a process where --memory leaves", NULL}};
    /* What is resident differs a little between runs and processes, and grows as files are opened. */
    const double unsteady = 4e6;
    double enough = bytes + memory_taken(crew) + unsteady;
    char advice[60];
    snprintf(advice, sizeof advice, "the least that would do is --memory %.0fM", ceil(enough / 0x1p20));
    snprintf(result->text, sizeof result->text, "needs %.16s of memory %s only %.16s; %s", bytes_text(bytes).text,
             wordings[limit->kind][0], bytes_text(limit->room).text,
             wordings[limit->kind][1] ? wordings[limit->kind][1] : advice);
}

static tenfold_status judge_demands(team *crew, const demand *demands, shortage *result) {
    double worst = 1;
    *result = (shortage){""};
    const memory_limits *own = &demands[crew->node.rank].limits;
    for (const memory_limit *limit = own->each; limit < own->each + own->count; limit++) {
        double wanted = demand_under(limit, crew->node.size, demands);
        if (!(wanted / limit->room > worst)) continue;
        worst = wanted / limit->room;
        describe_shortage(crew, limit, wanted, result);
    }
    double first = *result->text ? (double)crew->all.rank : INFINITY;
    TRY(group_reduce(&crew->all, MPI_MIN, 1, &first));
    return isinf(first) ? TENFOLD_OK : group_broadcast(&crew->all, (int)first, sizeof *result, result);
}

tenfold_status team_find_shortage(team *crew, double bytes, shortage *result) {
    SCOPED_POOL(scratch);
    demand *demands = NULL;
    TRY(gather_demands(&scratch, crew, bytes, &demands));
    return judge_demands(crew, demands, result);
}

static tenfold_status refuse_shortage(const shortage *found, const char *what) {
    return *found->text ? INVALID("%s %s", what, found->text) : TENFOLD_OK;
}

tenfold_status team_check_memory(team *crew, double bytes, const char *what) {
    shortage found;
    TRY(team_find_shortage(crew, bytes, &found));
    return refuse_shortage(&found, what);
}

/* A cache that filled the node would leave none for the pages that are being read, or for other programs. Under a
 * ulimit it must leave the address space that aligning takes, and the arena of the thread that reads ahead. */
static double preferred_part(limit_kind kind, double share) {
    const double arena = 72 * 0x1p20;
    if (kind == LIMIT_OPTION) return share;
    return kind == LIMIT_ULIMIT ? 0.8 * (share - arena) : 0.85 * share;
}

tenfold_status team_limit_memory(pool *owner, team *crew, double bytes, const char *what, ceiling **result) {
    SCOPED_POOL(scratch);
    demand *demands = NULL;
    shortage found;
    double preferred = INFINITY;
    double most = INFINITY;
    TRY(POOL_NEW(owner, 1, result));
    TRY(gather_demands(&scratch, crew, bytes, &demands));
    TRY(judge_demands(crew, demands, &found));
    TRY(refuse_shortage(&found, what));
    for (int i = 0; i < crew->node.size; i++) demands[i].bytes = 1; /* so that their sums count the processes */
    const memory_limits *own = &demands[crew->node.rank].limits;
    for (const memory_limit *limit = own->each; limit < own->each + own->count; limit++) {
        double sharers = demand_under(limit, crew->node.size, demands);
        preferred = fmin(preferred, preferred_part(limit->kind, limit->room / sharers));
        if (limit->room >= most) continue;
        most = limit->room;
        (*result)->advice = limit->kind == LIMIT_OPTION ? "raise --memory, or ask for a smaller model"
                                                        : "give the job more memory, or ask for a smaller model";
    }
    TRY(pool_defer(owner, ceiling_remove, *result));
    ceiling_raise(*result, preferred, most);
    return TENFOLD_OK;
}
