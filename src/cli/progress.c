#include "cli/progress.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile sig_atomic_t signalled;

static struct {
    bool is_on_terminal;
    double next;               /* when a line is due, in the solver's seconds */
    tenfold_progress earliest; /* of the present fit, for its rate */
    int64_t latest_iteration;
    double next_reading;  /* when a line about reading is due, in the pass's seconds */
    bool is_in_long_pass; /* which has the line to itself */
} line;

static void note_signal(int number) {
    (void)number;
    signalled = 1;
}

void progress_catch_signals(void) {
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

void progress_clear(void) {
    if (line.is_on_terminal) fputs("\r\033[K", stderr);
    line.is_on_terminal = false;
}

static void describe_time_left(double seconds, FILE *out) {
    double left = ceil(seconds);
    fprintf(out, "%.0f:%02.0f:%02.0f left", floor(left / 3600), fmod(floor(left / 60), 60), fmod(left, 60));
}

static void describe_reading(const tenfold_reading *now, FILE *out) {
    bool is_large = now->total_bytes >= 1e9;
    double unit = is_large ? 1e9 : 1e6;
    if (now->pass > 0)
        fprintf(out, "pass %" PRId64, now->pass);
    else
        fprintf(out, "reading");
    fprintf(out, "  %.1f of %.1f %s  %.0f MB/s  ", now->bytes / unit, now->total_bytes / unit, is_large ? "GB" : "MB",
            now->bytes / now->seconds / 1e6);
    describe_time_left(now->seconds * (now->total_bytes / now->bytes - 1), out);
}

static void describe(const tenfold_progress *now, FILE *out) {
    double rate = (double)(now->iteration - line.earliest.iteration) / (now->seconds - line.earliest.seconds);
    fprintf(out, "%s", now->phase);
    if (now->iteration == 0) {
        fprintf(out, "  %.1f s", now->seconds);
        return;
    }
    if (strcmp(now->phase, "archiving") == 0)
        fprintf(out, "  step %" PRId64 " of %" PRId64, now->iteration, now->max_iterations);
    else if (strcmp(now->phase, "studying") == 0)
        fprintf(out, "  fit %" PRId64 " of %" PRId64, now->iteration, now->max_iterations);
    else
        fprintf(out, "  iteration %" PRId64 "  error %.6g", now->iteration, now->relative_error);
    if (!isnan(now->loss)) fprintf(out, "  loss %.6g", now->loss);
    if (!(rate > 0)) return;
    fprintf(out, "  %.3g it/s  at most ", rate);
    describe_time_left((double)(now->max_iterations - now->iteration) / rate, out);
}

/* mpirun gives its processes pipes, and passes on what they write. That of Open MPI 5 passes on only whole lines. */
static bool reaches_a_terminal(void) {
    char path[64];
    if (!getenv("OMPI_COMM_WORLD_SIZE")) return isatty(STDERR_FILENO);
    if (getenv("PRTE_LAUNCHED")) return false;
    snprintf(path, sizeof path, "/proc/%d/fd/2", (int)getppid());
    int launchers = open(path, O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    bool is_terminal = isatty(launchers);
    if (launchers >= 0) close(launchers);
    return is_terminal;
}

/* In one write, which launchers pass on whole. Returns the wait for the next line, in work that has taken so long: a
 * terminal's line is redrawn often, and a log gets lines at times that double, up to one a minute. */
static double put_line(const char *text, double seconds) {
    line.is_on_terminal = line.is_on_terminal || reaches_a_terminal();
    fprintf(stderr, line.is_on_terminal ? "\r%s\033[K" : "%s\n", text);
    return line.is_on_terminal ? 0.1 : fmin(fmax(seconds, 1), 60);
}

static void show(const tenfold_progress *now) {
    char text[256] = "";
    if (now->iteration <= line.latest_iteration || line.latest_iteration == 0) line.earliest = *now;
    line.latest_iteration = now->iteration;
    if (line.is_in_long_pass || now->seconds < line.next || (now->iteration == 0 && now->seconds < 1)) return;
    FILE *out = fmemopen(text, sizeof text - 1, "w");
    if (!out) return;
    describe(now, out);
    fclose(out);
    line.next = now->seconds + put_line(text, now->seconds);
}

int progress_show(const tenfold_progress *progress, void *call) {
    const invocation *asked = call;
    if (asked->is_root && !asked->quiet) show(progress);
    return signalled;
}

/* A pass is shown once it has taken a second. */
void progress_show_reading(const tenfold_reading *reading, void *call) {
    const invocation *asked = call;
    char text[256] = "";
    if (reading->bytes == 0) line.next_reading = 1;
    line.is_in_long_pass = reading->seconds >= 1 && reading->bytes > 0 && reading->bytes < reading->total_bytes;
    if (!asked->is_root || asked->quiet || !line.is_in_long_pass || reading->seconds < line.next_reading) return;
    FILE *out = fmemopen(text, sizeof text - 1, "w");
    if (!out) return;
    describe_reading(reading, out);
    fclose(out);
    line.next_reading = reading->seconds + put_line(text, reading->seconds);
}
