/* Usage: fail-allocations REPEATS STEP JOB...
 *
 * Runs each job again and again, each time failing one allocation of a pool or of Jansson on one process. A job is
 * like "cp x.npy rank=2 method=als". Of the allocations that one chain of calls makes, only the first REPEATS are
 * failed, and as many again after the first iteration, when the processes go by a record of its messages. Every STEP-th
 * of all those is tried, from an offset that depends on the process. Unless a run can do without the allocation, it
 * must end with status 1 on all processes and leave the older files as they were. No run may leak.
 * Prints the counts as JSON, and each run that broke a rule on standard error. */
#include <errno.h>
#include <execinfo.h>
#include <glob.h>
#include <jansson.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/status.h"

enum { MOST_LIVE = 1 << 18, MOST_FAULTS = 1 << 20, CHAIN_SLOTS = 1 << 18, MOST_FRAMES = 64, HANG_SECONDS = 30 };

static struct {
    int64_t made, doomed; /* allocations are counted from 1 */
    void *live[MOST_LIVE];
    int live_count;
    void *failed_at[MOST_FRAMES];
    int failed_depth;
    bool failed_in_parser;
} heap;

/* A run without faults finds the allocations to fail. */
static struct {
    bool is_on, is_after_an_iteration;
    int64_t repeats, step, count;
    int64_t faults[MOST_FAULTS];
    struct {
        uint64_t hash;
        int64_t seen;
    } chains[CHAIN_SLOTS];
} survey;

static void note_allocation(void) {
    void *frames[MOST_FRAMES];
    uint64_t hash = 1 + survey.is_after_an_iteration;
    int depth = backtrace(frames, MOST_FRAMES);
    for (int i = 0; i < depth; i++) hash = (hash ^ (uintptr_t)frames[i]) * 0x9e3779b97f4a7c15U + (hash >> 29U);
    uint64_t slot = hash % CHAIN_SLOTS;
    while (survey.chains[slot].seen && survey.chains[slot].hash != hash) slot = (slot + 1) % CHAIN_SLOTS;
    survey.chains[slot].hash = hash;
    if (survey.chains[slot].seen++ >= survey.repeats) return;
    if (survey.count == MOST_FAULTS) abort();
    survey.faults[survey.count++] = heap.made;
}

static int note_progress(const tenfold_progress *now, void *unused) {
    (void)unused;
    survey.is_after_an_iteration = now->iteration == 1;
    return 0;
}

static void *allocate(size_t alignment, size_t bytes) {
    if (++heap.made == heap.doomed) {
        heap.failed_depth = backtrace(heap.failed_at, MOST_FRAMES);
        errno = ENOMEM;
        return NULL;
    }
    if (survey.is_on) note_allocation();
    if (heap.live_count == MOST_LIVE) abort();
    return heap.live[heap.live_count++] = aligned_alloc(alignment, (bytes / alignment + 1) * alignment);
}

static void *allocate_json(size_t bytes) {
    return allocate(16, bytes);
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
int __wrap_posix_memalign(void **memory, size_t alignment, size_t bytes);
void __wrap_free(void *memory);
void __real_free(void *memory);
json_t *__wrap_json_loads(const char *text, size_t flags, json_error_t *error);
json_t *__wrap_json_loadb(const char *text, size_t length, size_t flags, json_error_t *error);
json_t *__real_json_loadb(const char *text, size_t length, size_t flags, json_error_t *error);

/* Jansson's parser overruns its buffer if that cannot grow in the middle of a string, so only its first allocation is
 * made to fail. It does not tell a lack of memory from bad text, so that may end in a refusal. */
json_t *__wrap_json_loadb(const char *text, size_t length, size_t flags, json_error_t *error) {
    int64_t before = heap.made;
    int64_t doomed = heap.doomed;
    if (doomed > before + 1) heap.doomed = 0;
    json_t *value = __real_json_loadb(text, length, flags, error);
    heap.failed_in_parser |= doomed == before + 1;
    heap.doomed = doomed;
    return value;
}

json_t *__wrap_json_loads(const char *text, size_t flags, json_error_t *error) {
    return text ? __wrap_json_loadb(text, strlen(text), flags, error) : NULL;
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t bytes) {
    *memory = allocate(alignment, bytes);
    return *memory == NULL;
}

void __wrap_free(void *memory) {
    int i = heap.live_count - 1;
    while (i >= 0 && heap.live[i] != memory) i--;
    if (i >= 0) heap.live[i] = heap.live[--heap.live_count];
    __real_free(memory);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

typedef struct job {
    const char *text;
    char *words;
    const char *command, *path;
    tenfold_options *options;
} job;

static job parse_job(const char *text) {
    job parsed = {text, strdup(text), NULL, NULL, NULL};
    char *rest = parsed.words;
    parsed.command = strsep(&rest, " ");
    parsed.path = strsep(&rest, " ");
    if (strcmp(parsed.path, "-") == 0) parsed.path = NULL; /* for the option "files" */
    if (tenfold_options_create(&parsed.options) || tenfold_options_set(parsed.options, "threads", "1")) abort();
    for (char *value = NULL; (value = strsep(&rest, " "));) {
        const char *name = strsep(&value, "=");
        if (tenfold_options_set(parsed.options, name, value)) abort();
    }
    return parsed;
}

static tenfold_kind kind_named(const char *name) {
    if (strcmp(name, "tucker") == 0) return TENFOLD_TUCKER;
    if (strcmp(name, "btd") == 0) return TENFOLD_BTD;
    if (strcmp(name, "coupled") == 0) return TENFOLD_COUPLED;
    if (strcmp(name, "parafac2") == 0) return TENFOLD_PARAFAC2;
    return strcmp(name, "ll1") == 0 ? TENFOLD_LL1 : TENFOLD_CP;
}

/* Both leave an archive as they find it, since they put the same steps in its place. */
static tenfold_status write_archive(tenfold_context *context, const job *task) {
    tenfold_writer *writer = NULL;
    tenfold_tensor *x = NULL;
    if (strcmp(task->command, "archive") == 0)
        return tenfold_archive_files(context, task->path != NULL, &task->path, "run.tenfold", task->options, NULL);
    tenfold_status status = tenfold_tensor_read(context, task->path, NULL, &x);
    if (!status) status = tenfold_writer_open(context, "steps.tenfold", task->options, &writer);
    if (!status) status = tenfold_writer_rewind(writer, 0);
    for (int step = 1; !status && step < 3; step++) {
        status = tenfold_writer_put(writer, "u", "time,z,y,x", x);
        if (!status) status = tenfold_writer_end_step(writer, step);
    }
    char cause[MESSAGE_CAPACITY];
    snprintf(cause, sizeof cause, "%s", tenfold_last_error());
    tenfold_status closing = writer ? tenfold_writer_close(writer, NULL) : TENFOLD_OK;
    if (status) status_set_message("%s", cause);
    tenfold_tensor_free(x);
    return status ? status : closing;
}

static tenfold_status read_archive(tenfold_context *context, const job *task) {
    tenfold_archive *archive = NULL;
    tenfold_status status = tenfold_archive_open(context, "run.tenfold", NULL, &archive);
    if (!status) status = tenfold_archive_describe(archive, NULL);
    if (!status) status = tenfold_archive_compare(archive, 1, &task->path, NULL, NULL);
    if (!status) status = tenfold_archive_restore(archive, "restored.nc", task->options, NULL);
    tenfold_archive_free(archive);
    return status;
}

/* The calls that the program makes for the command. */
static tenfold_status run_job(const job *task) {
    tenfold_context *context = NULL;
    tenfold_tensor *x = NULL;
    tenfold_model *model = NULL;
    tenfold_kind kind = kind_named(task->command);
    tenfold_status status = tenfold_context_create(MPI_COMM_WORLD, task->options, &context);
    survey.is_after_an_iteration = false;
    if (!status) tenfold_context_set_progress(context, note_progress, NULL);
    if (!status && strcmp(task->command, "bench") == 0) {
        status = tenfold_bench(context, kind_named(task->path), task->options, NULL);
    } else if (!status && (strcmp(task->command, "archive") == 0 || strcmp(task->command, "record") == 0)) {
        status = write_archive(context, task);
    } else if (!status && strcmp(task->command, "restore") == 0) {
        status = read_archive(context, task);
    } else {
        bool has_parts = kind == TENFOLD_COUPLED || kind == TENFOLD_PARAFAC2;
        if (!status && !has_parts)
            status = tenfold_estimate_files(context, task->path != NULL, &task->path, kind, task->options, NULL);
        if (!status)
            status = has_parts
                         ? tenfold_tensor_read_to_fit(context, task->path != NULL, &task->path, kind, task->options, &x)
                         : tenfold_tensor_read(context, task->path, task->options, &x);
        if (!status)
            status = strcmp(task->command, "rank") == 0 ? tenfold_choose_rank(x, task->options, &model, NULL)
                                                        : tenfold_decompose(x, kind, task->options, NULL, &model, NULL);
        if (!status) status = tenfold_model_write(model, "model.npz");
    }
    tenfold_model_free(model);
    tenfold_tensor_free(x);
    tenfold_context_free(context);
    return status;
}

static size_t count_paths(const char *pattern) {
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

/* Each run finds the same checkpoint: FILE.old, or none. */
static void reset_checkpoint(const job *task) {
    const char *path = tenfold_options_get(task->options, "checkpoint");
    char old[256];
    if (!path) return;
    snprintf(old, sizeof old, "%s.old", path);
    unlink(path);
    if (access(old, F_OK) == 0 && link(old, path) != 0) abort();
}

typedef struct traces {
    int allocations;
    size_t descriptors, files;
    struct stat model;
} traces;

static traces find_traces(const job *task, bool is_root) {
    traces found = {.allocations = heap.live_count, .descriptors = count_paths("/proc/self/fd/*")};
    if (!is_root) return found;
    reset_checkpoint(task);
    found.files = count_paths("*");
    stat("model.npz", &found.model);
    return found;
}

/* The rule that the run broke on this process, or NULL. */
static const char *broken_rule(const job *task, bool is_root) {
    traces before = find_traces(task, is_root);
    heap.made = heap.failed_depth = 0;
    heap.failed_in_parser = false;
    alarm(HANG_SECONDS);
    int status = (int)run_job(task);
    int verdicts[] = {status, -status, heap.failed_in_parser};
    MPI_Allreduce(MPI_IN_PLACE, verdicts, 3, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    traces after = find_traces(task, is_root);
    if (verdicts[0] != -verdicts[1]) return "the processes' statuses differ";
    if (after.allocations != before.allocations) return "memory leaked";
    if (after.descriptors != before.descriptors) return "a file stayed open";
    if (after.files != before.files) return "a file was left behind or lost";
    if (status == TENFOLD_OK) return NULL; /* it did without */
    if (status != TENFOLD_FAILED && !verdicts[2]) return "the status is not 1";
    if (!strstr(tenfold_last_error(), "memory") && !verdicts[2]) return "the message does not name the cause";
    bool is_same = after.model.st_ino == before.model.st_ino && after.model.st_size == before.model.st_size;
    return is_same ? NULL : "the older model changed";
}

static void report_hang(int number) {
    static const char message[] = "a run hung or crashed\n";
    // NOLINTNEXTLINE(bugprone-signal-handler): unlike backtrace_symbols, it allocates nothing
    backtrace_symbols_fd(heap.failed_at, heap.failed_depth, STDERR_FILENO);
    _exit(write(STDERR_FILENO, message, sizeof message - 1) > 0 ? number : 1);
}

/* Adds to counts[0] the faults that this process met, and to counts[1] the runs that broke a rule on it. */
static void try_job(const job *task, int rank, int processes, int64_t *counts) {
    heap.made = heap.doomed = survey.count = 0;
    if (rank == 0) reset_checkpoint(task);
    survey.is_on = true;
    tenfold_status status = run_job(task);
    survey.is_on = false;
    if (status != TENFOLD_OK) {
        fprintf(stderr, "%s: fails by itself: %s\n", task->text, tenfold_last_error());
        counts[1]++;
        return;
    }
    for (int victim = 0; victim < processes; victim++) {
        int64_t faults = survey.count;
        MPI_Bcast(&faults, 1, MPI_INT64_T, victim, MPI_COMM_WORLD);
        for (int64_t i = victim % survey.step; i < faults; i += survey.step) {
            heap.doomed = rank == victim ? survey.faults[i] : 0;
            const char *rule = broken_rule(task, rank == 0);
            counts[0] += heap.failed_depth > 0;
            if (!rule) continue;
            counts[1]++;
            fprintf(stderr, "%s: %s on process %d: %s\n", task->text, rule, rank, tenfold_last_error());
            backtrace_symbols_fd(heap.failed_at, heap.failed_depth, STDERR_FILENO);
        }
    }
}

int main(int argc, char **argv) {
    int rank = 0;
    int processes = 0;
    int64_t counts[2] = {0};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &processes);
    json_set_alloc_funcs(allocate_json, __wrap_free);
    signal(SIGALRM, report_hang);
    signal(SIGSEGV, report_hang);
    survey.repeats = argc > 1 ? strtoll(argv[1], NULL, 10) : 0;
    survey.step = argc > 2 ? strtoll(argv[2], NULL, 10) : 1;
    for (int i = 3; i < argc; i++) {
        heap.doomed = 0;
        job task = parse_job(argv[i]);
        try_job(&task, rank, processes, counts);
        tenfold_options_free(task.options);
        free(task.words);
    }
    MPI_Allreduce(MPI_IN_PLACE, counts, 2, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) printf("{\"faults\": %lld, \"broken\": %lld}\n", (long long)counts[0], (long long)counts[1]);
    MPI_Finalize();
    return counts[1] != 0;
}
