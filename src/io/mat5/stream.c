#include "io/mat5/stream.h"

#include <inttypes.h>
#include <zlib.h>

#include "io/file.h"
#include "io/mat.h"

enum { TYPE_MATRIX = 14, TYPE_COMPRESSED = 15, BUFFER_BYTES = 1 << 15, MOST_INFLATION = 1032 };

struct mat_stream {
    int descriptor;
    mat_frame frame;
    z_stream flow;
    bool has_ended;
    unsigned char *input, *passed_over;
};

tenfold_status mat_stream_damaged(const mat_stream *in, const char *cause) {
    int64_t tag = in->frame.start - (in->frame.compressed ? MAT_TAG_BYTES : 0);
    return INVALID("the variable at byte %" PRId64 " is damaged: %s", tag, cause);
}

static void end_inflating(void *flow) {
    inflateEnd(flow);
}

tenfold_status mat_stream_open(pool *owner, int descriptor, const mat_frame *frame, mat_stream **result) {
    TRY(POOL_NEW(owner, 1, result));
    mat_stream *in = *result;
    *in = (mat_stream){descriptor, .frame = *frame};
    if (!frame->compressed) return TENFOLD_OK;
    TRY(pool_allocate(owner, BUFFER_BYTES, 1, &in->input));
    TRY(pool_allocate(owner, BUFFER_BYTES, 1, &in->passed_over));
    if (inflateInit(&in->flow) != Z_OK) return OUT_OF_MEMORY("");
    return pool_defer(owner, end_inflating, &in->flow);
}

static int64_t inflated(const mat_stream *in) {
    return (int64_t)in->flow.total_out;
}

/* Inflates up to `room` bytes. */
static tenfold_status inflate_some(mat_stream *in, int64_t room, unsigned char *output) {
    z_stream *flow = &in->flow;
    if (flow->avail_in == 0) {
        int64_t offset = in->frame.start + (int64_t)flow->total_in;
        flow->next_in = in->input;
        flow->avail_in = (unsigned)min64(BUFFER_BYTES, in->frame.end - offset);
        TRY(file_read(in->descriptor, offset, flow->avail_in, in->input));
    }
    flow->next_out = output;
    flow->avail_out = (unsigned)min64(room, INT32_MAX);
    int code = inflate(flow, Z_NO_FLUSH);
    in->has_ended = code == Z_STREAM_END;
    if (code == Z_OK || code == Z_STREAM_END) return TENFOLD_OK;
    if (code == Z_MEM_ERROR) return OUT_OF_MEMORY("");
    return mat_stream_damaged(in, flow->msg ? flow->msg : "its compressed data ends too soon");
}

/* Goes on to `end`. The bytes go to `output`, unless it is NULL. */
static tenfold_status inflate_to(mat_stream *in, int64_t end, unsigned char *output) {
    for (int64_t start = inflated(in); inflated(in) < end;) {
        int64_t left = end - inflated(in);
        if (in->has_ended)
            return INVALID("cut short: the variable takes %" PRId64 " bytes, but it inflates to %" PRId64,
                           in->frame.content_bytes, inflated(in));
        TRY(output ? inflate_some(in, left, output + (inflated(in) - start))
                   : inflate_some(in, min64(left, BUFFER_BYTES), in->passed_over));
    }
    return TENFOLD_OK;
}

tenfold_status mat_stream_read(mat_stream *in, int64_t place, int64_t bytes, void *data) {
    if (place + bytes > in->frame.content_bytes) return mat_stream_damaged(in, "its parts run past its end");
    if (!in->frame.compressed) return file_read(in->descriptor, in->frame.start + place, bytes, data);
    if (place < inflated(in)) {
        inflateReset(&in->flow);
        in->flow.avail_in = 0;
        in->has_ended = false;
    }
    TRY(inflate_to(in, place, NULL));
    return inflate_to(in, place + bytes, data);
}

tenfold_status mat_stream_word(mat_stream *in, int64_t place, uint32_t *word) {
    TRY(mat_stream_read(in, place, sizeof *word, word));
    if (in->frame.swapped) *word = __builtin_bswap32(*word);
    return TENFOLD_OK;
}

/* An element of up to four bytes may share its tag's eight. */
tenfold_status mat_stream_element(mat_stream *in, int64_t place, mat_element *result) {
    uint32_t first = 0;
    uint32_t bytes = 0;
    TRY(mat_stream_word(in, place, &first));
    *result = (mat_element){(int)(first & 0xffff), place + 4, first >> 16, place + MAT_TAG_BYTES};
    if (first >> 16) return result->bytes <= 4 ? TENFOLD_OK : mat_stream_damaged(in, "it has a malformed tag");
    TRY(mat_stream_word(in, place + 4, &bytes));
    result->start = place + MAT_TAG_BYTES;
    result->bytes = bytes;
    result->next = result->start + MAT_TAG_BYTES * ceil_div(bytes, MAT_TAG_BYTES);
    return TENFOLD_OK;
}

tenfold_status mat_stream_verify(mat_stream *in) {
    if (!in->frame.compressed) return TENFOLD_OK;
    TRY(inflate_to(in, in->frame.content_bytes, NULL));
    while (!in->has_ended) TRY(inflate_some(in, BUFFER_BYTES, in->passed_over));
    return TENFOLD_OK;
}

tenfold_status mat_stream_find(pool *owner, int descriptor, const file_head *head, int64_t offset, mat_frame *frame,
                               mat_stream **result) {
    uint32_t tag[2] = {0};
    bool swapped = mat_is_swapped(head->bytes);
    mat_element whole;
    TRY(file_read(descriptor, offset, min64(sizeof tag, head->file_bytes - offset), tag));
    for (int i = 0; swapped && i < 2; i++) tag[i] = __builtin_bswap32(tag[i]);
    bool compressed = tag[0] == TYPE_COMPRESSED;
    *frame = (mat_frame){offset + (compressed ? MAT_TAG_BYTES : 0), offset + MAT_TAG_BYTES + tag[1], MAT_TAG_BYTES,
                         compressed, swapped};
    if (frame->end > head->file_bytes)
        return INVALID("cut short: its variables take %" PRId64 " bytes or more, but there are %" PRId64, frame->end,
                       head->file_bytes);
    TRY(mat_stream_open(owner, descriptor, frame, result));
    TRY(mat_stream_element(*result, 0, &whole));
    if (whole.type != TYPE_MATRIX || whole.start != MAT_TAG_BYTES)
        return mat_stream_damaged(*result, "it is not an array");
    if (whole.bytes > tag[1] * (int64_t)MOST_INFLATION)
        return mat_stream_damaged(*result, "it claims more bytes than it can hold");
    frame->content_bytes = (*result)->frame.content_bytes = MAT_TAG_BYTES + whole.bytes;
    return TENFOLD_OK;
}

encoding mat_encoding(const mat_frame *frame, const mat_element *values) {
    static const encoding by_type[] = {
        [1] = {'i', .bytes = 1},  [2] = {'u', .bytes = 1},  [3] = {'i', .bytes = 2},  [4] = {'u', .bytes = 2},
        [5] = {'i', .bytes = 4},  [6] = {'u', .bytes = 4},  [7] = {'f', .bytes = 4},  [9] = {'f', .bytes = 8},
        [12] = {'i', .bytes = 8}, [13] = {'u', .bytes = 8}, [16] = {'U', .bytes = 1}, [17] = {'U', .bytes = 2},
        [18] = {'U', .bytes = 4}};
    encoding stored = values->type < COUNT_OF(by_type) ? by_type[values->type] : (encoding){0};
    stored.swapped = frame->swapped;
    return stored;
}
