/* Archiving a simulation as it runs. */
#include <math.h>

#include "api/handles.h"
#include "archive/recorder.h"
#include "base/json.h"
#include "dist/memory.h"

struct tenfold_writer {
    pool memory;
    tenfold_context *context;
    recorder *steps;
    double memory_limit;
};

static call writer_call(const tenfold_writer *handle) {
    call c = call_begin(handle->context);
    c.team->memory_limit = handle->memory_limit;
    return c;
}

static tenfold_status open_writer(call *c, const char *path, const tenfold_options *options, tenfold_writer **result) {
    pool memory = {0};
    REQUIRE(path);
    TRY(options_check_for(options, "archive"));
    team_take_memory_option(c->team, options);
    TRY(POOL_NEW(&memory, 1, result));
    **result = (tenfold_writer){memory, c->context, .memory_limit = c->team->memory_limit};
    return recorder_open(&(*result)->memory, c->team, path, options, &(*result)->steps);
}

tenfold_status tenfold_writer_open(tenfold_context *context, const char *path, const tenfold_options *options,
                                   tenfold_writer **writer) {
    REQUIRE(writer);
    *writer = NULL;
    REQUIRE(context);
    call c = call_begin(context);
    tenfold_status status = call_end(&c, open_writer(&c, path, options, writer), (results){0});
    if (status == TENFOLD_OK || !*writer) return status;
    pool_release(&(*writer)->memory);
    *writer = NULL;
    return status;
}

static tenfold_status set_attribute(const tenfold_writer *handle, const char *variable, const char *name,
                                    const char *text, double number) {
    REQUIRE(variable);
    REQUIRE(name);
    if (!text && isinf(number)) return INVALID("the attribute %s is infinite", name);
    return recorder_set_attribute(handle->steps, variable, name, text ? json_of_text(text) : json_of_real(number));
}

tenfold_status tenfold_writer_set_text(tenfold_writer *writer, const char *variable, const char *name,
                                       const char *text) {
    REQUIRE(writer);
    REQUIRE(text);
    call c = writer_call(writer);
    return call_end(&c, set_attribute(writer, variable, name, text, 0), (results){0});
}

tenfold_status tenfold_writer_set_number(tenfold_writer *writer, const char *variable, const char *name,
                                         double number) {
    REQUIRE(writer);
    call c = writer_call(writer);
    return call_end(&c, set_attribute(writer, variable, name, NULL, number), (results){0});
}

static tenfold_status put(const tenfold_writer *handle, const char *name, const char *dimensions,
                          const tenfold_tensor *given) {
    SCOPED_POOL(scratch);
    tensor x;
    REQUIRE(name);
    REQUIRE(dimensions);
    REQUIRE(given);
    TRY(check_same_context(handle->context, given->context));
    TRY(source_hold(&scratch, source_of(given), &x));
    return recorder_put(handle->steps, name, dimensions, &x);
}

tenfold_status tenfold_writer_put(tenfold_writer *writer, const char *name, const char *dimensions,
                                  const tenfold_tensor *tensor) {
    REQUIRE(writer);
    call c = writer_call(writer);
    return call_end(&c, put(writer, name, dimensions, tensor), (results){0});
}

tenfold_status tenfold_writer_end_step(tenfold_writer *writer, double time) {
    REQUIRE(writer);
    call c = writer_call(writer);
    return call_end(&c, recorder_end_step(writer->steps, time), (results){0});
}

tenfold_status tenfold_writer_flush(tenfold_writer *writer) {
    REQUIRE(writer);
    call c = writer_call(writer);
    return call_end(&c, recorder_flush(writer->steps), (results){0});
}

tenfold_status tenfold_writer_rewind(tenfold_writer *writer, double time) {
    REQUIRE(writer);
    call c = writer_call(writer);
    return call_end(&c, recorder_rewind(writer->steps, time), (results){0});
}

static tenfold_status flush_and_summarise(call *c, recorder *steps) {
    TRY(recorder_flush(steps));
    TRY(call_new_report(c));
    return recorder_summarise(steps, c->report->summary);
}

/* The folder is let go of before the processes part, so that any of them may open it again at once. */
static tenfold_status finish(call *c, tenfold_writer *handle) {
    tenfold_status status = flush_and_summarise(c, handle->steps);
    pool_release(&handle->memory);
    return status;
}

tenfold_status tenfold_writer_close(tenfold_writer *writer, tenfold_report **report) {
    results wanted = results_cleared((results){.report = report});
    if (!writer) return TENFOLD_OK;
    call c = writer_call(writer);
    return call_end(&c, finish(&c, writer), wanted);
}
