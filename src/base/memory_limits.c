#include "base/memory_limits.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sizes.h"

/* Address space that each thread maps and hardly touches: its stack, its arena of malloc, and the buffer of OpenBLAS,
 * which tries for ever if it cannot have one. */
static const double mapped_by_a_thread = (8 + 64 + 129) * 0x1p20;

typedef struct cgroup_version {
    const char *controller; /* as it stands in /proc/self/cgroup */
    const char *mount, *limit, *usage;
    const char *cache[2]; /* the lines of memory.stat that count the page cache, which gives way to allocations */
} cgroup_version;

static const cgroup_version cgroup_versions[] = {
    {"memory",
     "/sys/fs/cgroup/memory",
     "memory.limit_in_bytes",
     "memory.usage_in_bytes",
     {"total_active_file ", "total_inactive_file "}},
    {"", "/sys/fs/cgroup", "memory.max", "memory.current", {"active_file ", "inactive_file "}},
};

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : NULL;
}

/* The number that follows `key` at the start of a line. */
static double number_in(const char *folder, const char *name, const char *key, double otherwise) {
    FILE *file = open_in(folder, name);
    if (!file) return otherwise;
    double number = otherwise;
    char line[256];
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) != 0) continue;
        char *end = NULL;
        long long found = strtoll(line + strlen(key), &end, 10);
        if (end != line + strlen(key)) number = (double)found;
        break;
    }
    fclose(file);
    return number;
}

void limits_add(memory_limits *limits, limit_kind kind, uint64_t holder, double room) {
    if (isfinite(room) && limits->count < MOST_LIMITS)
        limits->each[limits->count++] = (memory_limit){kind, holder, fmax(room, 0)};
}

static void add_ulimit(memory_limits *limits, const char *root, unsigned resource, const char *usage, int threads) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return;
    double used = 1024 * number_in(root, "proc/self/status", usage, 0) + threads * mapped_by_a_thread;
    limits_add(limits, LIMIT_ULIMIT, (uint64_t)getpid(), (double)limit.rlim_cur - used);
}

static void add_cgroup(memory_limits *limits, const cgroup_version *version, const char *folder) {
    struct stat facts;
    double limit = number_in(folder, version->limit, "", INFINITY);
    if (limit > 0x1p62 || stat(folder, &facts) != 0) return; /* version 1 writes "none" as a huge number */
    double used = number_in(folder, version->usage, "", 0);
    for (int i = 0; i < COUNT_OF(version->cache); i++) used -= number_in(folder, "memory.stat", version->cache[i], 0);
    limits_add(limits, LIMIT_CGROUP, facts.st_ino, limit - fmax(used, 0));
}

/* Any group above the process's own may hold the limit, as a SLURM job's does. In a container only the top exists. */
static void add_lineage(memory_limits *limits, const char *root, const cgroup_version *version, const char *group) {
    char folder[PATH_MAX];
    if (snprintf(folder, sizeof folder, "%s%s%s", root, version->mount, strcmp(group, "/") ? group : "") >= PATH_MAX)
        return;
    char *below_mount = folder + strlen(root) + strlen(version->mount);
    add_cgroup(limits, version, folder);
    for (char *slash = NULL; (slash = strrchr(below_mount, '/'));) {
        *slash = '\0';
        add_cgroup(limits, version, folder);
    }
}

/* The lines are like "4:memory:/slurm/job_7" and "0::/system.slice/job_7". */
static void add_cgroups(memory_limits *limits, const char *root) {
    FILE *file = open_in(root, "proc/self/cgroup");
    if (!file) return;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file)) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controller = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        for (int i = 0; group && i < COUNT_OF(cgroup_versions); i++)
            if (strcmp(controller, cgroup_versions[i].controller) == 0)
                add_lineage(limits, root, &cgroup_versions[i], group);
    }
    fclose(file);
}

memory_limits limits_find(const char *root, int threads) {
    memory_limits limits = {0};
    limits_add(&limits, LIMIT_NODE, 0, 1024 * number_in(root, "proc/meminfo", "MemAvailable:", INFINITY));
    add_ulimit(&limits, root, RLIMIT_AS, "VmSize:", threads);
    add_ulimit(&limits, root, RLIMIT_DATA, "VmData:", threads);
    add_cgroups(&limits, root);
    return limits;
}

double memory_resident(void) {
    return 1024 * number_in("/proc/self", "status", "VmRSS:", 0);
}

double memory_peak(void) {
    return 1024 * number_in("/proc/self", "status", "VmHWM:", 0);
}
