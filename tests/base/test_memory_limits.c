#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/memory_limits.h"
#include "dist/memory.h"
#include "support/fixtures.h"

/* Writes a file of a pretend system, with the folders above it. */
static void plant(const char *root, const char *name, const char *text) {
    char path[1024];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + strlen(root); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static double least_room(const char *root, limit_kind kind, int threads) {
    memory_limits limits = limits_find(root, threads);
    double room = INFINITY;
    for (int i = 0; i < limits.count; i++)
        if (limits.each[i].kind == kind) room = fmin(room, limits.each[i].room);
    return room;
}

SERIAL_TEST(a_version_2_limit_above_the_own_group_counts_and_its_page_cache_does_not) {
    SCOPED_POOL(scratch);
    const char *root = test_path(&scratch, "v2");
    plant(root, "proc/meminfo", "MemTotal:  9000 kB\nMemFree:  10 kB\nMemAvailable:  5000 kB\n");
    plant(root, "proc/self/cgroup", "0::/job_7/step_0/task_1\n");
    plant(root, "sys/fs/cgroup/job_7/step_0/task_1/memory.max", "max\n");
    plant(root, "sys/fs/cgroup/job_7/step_0/memory.max", "8000000\n");
    plant(root, "sys/fs/cgroup/job_7/memory.max", "3000000\n");
    plant(root, "sys/fs/cgroup/job_7/memory.current", "2500000\n");
    plant(root, "sys/fs/cgroup/job_7/memory.stat", "anon 1\nfile 2100000\ninactive_file 1500000\nactive_file 400000\n");
    EXPECT(least_room(root, LIMIT_CGROUP, 1) == 2400000);
    EXPECT(least_room(root, LIMIT_NODE, 1) == 5000 * 1024);
}

SERIAL_TEST(a_container_of_version_1_shows_only_the_top_of_its_path) {
    SCOPED_POOL(scratch);
    const char *root = test_path(&scratch, "v1");
    plant(root, "proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/docker/a:b\n0::/\n");
    plant(root, "sys/fs/cgroup/memory/other/memory.limit_in_bytes", "1\n");
    plant(root, "sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    EXPECT(isinf(least_room(root, LIMIT_CGROUP, 1)));
    plant(root, "sys/fs/cgroup/memory/memory.limit_in_bytes", "1000\n");
    plant(root, "sys/fs/cgroup/memory/memory.usage_in_bytes", "900\n");
    plant(root, "sys/fs/cgroup/memory/memory.stat", "inactive_file 7\ntotal_inactive_file 200\ntotal_active_file 30\n");
    EXPECT(least_room(root, LIMIT_CGROUP, 1) == 330);
    plant(root, "sys/fs/cgroup/memory/memory.usage_in_bytes", "1900\n");
    EXPECT(least_room(root, LIMIT_CGROUP, 1) == 0);
}

SERIAL_TEST(what_cannot_be_read_limits_nothing) {
    SCOPED_POOL(scratch);
    const char *root = test_path(&scratch, "bare");
    plant(root, "proc/self/cgroup", "nonsense\n\n0:\n");
    EXPECT(isinf(least_room(root, LIMIT_CGROUP, 1)) && isinf(least_room(root, LIMIT_NODE, 1)));
}

TEST(the_processes_of_a_node_share_its_memory) {
    team *crew = test_team();
    double room = fmin(least_room("", LIMIT_NODE, 0), least_room("", LIMIT_CGROUP, 0));
    shortage found;
    EXPECT_OK(team_find_shortage(crew, 0.5 * room / crew->node.size, &found));
    EXPECT(!*found.text);
    EXPECT_REFUSED(team_check_memory(crew, 1.9 * room / crew->node.size, "the job"), "the job needs");
    EXPECT_OK(team_find_shortage(crew, crew->all.rank == crew->all.size - 1 ? 1e18 : 0, &found));
    EXPECT(strstr(found.text, "needs 1 EB of memory"));
}
