#include "inspector/analysis/profile/nursery_survey.h"

#include "inspector/analysis/walk/object.h"
#include "support/clock.h"

#include <math.h>

enum {
    PIECE_BYTES = 4096,
    PIECES_IN_A_POLL = 8,
    // A piece that is not full yet is read once this much more has been handed out.
    FILLING_BYTES = 1 << 20,
    QUICK_CYCLE_MS = 10,
    QUICK_MAJOR_CYCLE_MS = 40,
    MAX_FALSE_HEADERS = 8, // in a piece; each costs a read or two
};

// The collector wastes no more than this at the ends of buffers. If we find less, we looked too
// early, or the collector had cleared the nursery.
static const double LEAST_DENSITY = 0.85;
// For how much less the fullest that the nursery was seen to be counts at each collection.
static const double FULLEST_DECAY = 0.95;

struct piece {
    struct range range;
    double weight; // the bytes that each of its bytes stands for
    double due;    // at this total of bytes handed out
    bool was_tried;
};

struct nursery_survey {
    struct heap *heap;
    struct site_table *table;
    struct nursery_use last, now;
    struct pause_times last_times;
    bool has_last;
    double handed_out, latest_step;
    double collected_ms;         // when a collection was last noticed
    double hurried_ms;           // likewise, one that came soon after another
    double swept_ms;             // likewise, one that may have freed large objects
    double fullest;              // of late
    VECTOR(struct piece) pieces; // not read yet, oldest first
    unsigned short random[3];
};

// Words that are no header must not fill the heap's table of types.
static const struct heap_type *type_of_header(struct heap *heap, uint64_t word, unsigned *misses)
{
    const struct object_format *format = &heap->objects;
    address_t key = word & format->type_mask;
    if (*misses >= MAX_FALSE_HEADERS || key <= UINT16_MAX || key >= ADDRESS_LIMIT)
        return NULL;
    if (word & format->forwarded_bit) {
        key = reader_word(heap->decoder->reader, key) & format->type_mask;
        *misses += !key;
    }
    if (!key || range_contains(heap->nursery.range, key))
        return NULL;
    if (map_find(&heap->type_by_key, key) ||
        heap->decoder->operations->read_layout(heap->decoder, heap, key, &(struct type_layout){0}))
        return heap_type_of(heap, key);
    ++*misses;
    return NULL;
}

// Counts the objects that start in the piece, which may itself start inside one. False, and
// nothing is counted, if they fill less than `least_density` of it.
static bool read_piece(struct nursery_survey *survey, const struct piece *piece,
                       double least_density)
{
    struct {
        const struct heap_type *type;
        uint64_t size;
    } found[PIECE_BYTES / OBJECT_ALIGNMENT];
    size_t count = 0;
    uint64_t filled = 0;
    struct heap *heap = survey->heap;
    uint8_t bytes[PIECE_BYTES + MAX_HEADER_SIZE] = {0};
    uint64_t length = range_size(piece->range);
    target_read(heap->decoder->target, piece->range.start, bytes, length + MAX_HEADER_SIZE);
    unsigned misses = 0;
    for (uint64_t at = 0, size; at < length; at += size) {
        uint64_t word = load_u64(bytes + at);
        size = OBJECT_ALIGNMENT;
        if (!word)
            continue;
        const struct heap_type *type = map_get_pointer(&heap->type_by_key, word);
        if (type)
            misses = 0;
        else
            type = type_of_header(heap, word, &misses);
        if (!type || type->layout.shape == SHAPE_FILLER ||
            layout_size(&type->layout, bytes + at) > heap->objects.max_small_size)
            continue;
        size = layout_size(&type->layout, bytes + at);
        found[count].type = type;
        found[count++].size = size;
        filled += size;
    }
    if ((double)filled < least_density * (double)length)
        return false;
    for (size_t i = 0; i < count; i++) {
        uint32_t kind = site_table_kind(survey->table, found[i].type, found[i].size, ROUTE_NURSERY);
        estimate_add(&survey->table->kinds.items[kind].surveyed,
                     (struct estimate){1, (double)found[i].size}, piece->weight);
    }
    return true;
}

// A piece that is full is read before it is due, since a burst could overwrite it by then.
static void read_pieces_due_by(struct nursery_survey *survey, double total)
{
    size_t kept = 0;
    VECTOR_EACH(piece, &survey->pieces) {
        bool is_due = piece->due <= total;
        bool is_read =
            (is_due || !piece->was_tried) && read_piece(survey, piece, is_due ? 0 : LEAST_DENSITY);
        piece->was_tried = true;
        if (!is_read)
            survey->pieces.items[kept++] = *piece;
    }
    survey->pieces.count = kept;
}

// Takes pieces at even steps through the ranges, as if they lay end to end, to stand for `bytes`.
static void choose_pieces(struct nursery_survey *survey, const range_list *ranges, double bytes)
{
    uint64_t total = 0;
    VECTOR_EACH(range, ranges)
        total += range_size(*range);
    survey->handed_out += bytes;
    survey->latest_step = bytes;
    if (!total)
        return;
    uint64_t stride = max_u64(align_up(total / PIECES_IN_A_POLL, OBJECT_ALIGNMENT), PIECE_BYTES);
    struct piece piece = {
        .weight = bytes / (double)total * (double)stride / PIECE_BYTES,
        .due = survey->handed_out + (bytes < FILLING_BYTES ? FILLING_BYTES : 0),
    };
    // A byte is taken if its position, modulo the stride, is less than the size of a piece.
    uint64_t position = align_up(nrand48(survey->random) % stride, OBJECT_ALIGNMENT);
    VECTOR_EACH(range, ranges) {
        for (address_t at = range->start; at < range->end;) {
            uint64_t phase = position % stride;
            uint64_t step =
                min_u64((phase < PIECE_BYTES ? PIECE_BYTES : stride) - phase, range->end - at);
            piece.range = (struct range){at, at + step};
            if (phase < PIECE_BYTES)
                vector_push(&survey->pieces, piece);
            at += step;
            position += step;
        }
    }
}

static double used_bytes(const struct nursery_use *use)
{
    uint64_t bytes = 0;
    VECTOR_EACH(fragment, &use->fragments)
        bytes += fragment->next - fragment->start;
    return (double)bytes;
}

static double capacity(const struct nursery_use *use)
{
    uint64_t bytes = 0;
    VECTOR_EACH(fragment, &use->fragments)
        bytes += fragment->end - fragment->start;
    return (double)bytes;
}

static void survey_same_cycle(struct nursery_survey *survey)
{
    range_list ranges = {0};
    uint64_t bytes = 0;
    for (size_t i = 0; i < min_u64(survey->now.fragments.count, survey->last.fragments.count);
         i++) {
        struct nursery_fragment now = survey->now.fragments.items[i];
        struct range added = {max_u64(survey->last.fragments.items[i].next, now.start), now.next};
        vector_push(&ranges, added);
        bytes += range_size(added);
    }
    choose_pieces(survey, &ranges, (double)bytes);
    vector_free(&ranges);
}

// What was handed out between our last look and the latest collection. A minor collection comes
// when the nursery is full, unless the program asks for them, which shows in its never being seen
// full. A major one comes at any time.
static double unseen_bytes(struct nursery_survey *survey)
{
    double collections = (double)(survey->now.collections - survey->last.collections);
    double early =
        fmin(collections, (double)(survey->now.early_collections - survey->last.early_collections));
    double seen = used_bytes(&survey->last), room = capacity(&survey->last);
    bool fills_up = survey->fullest >= 0.75 * room || collections - early >= 2;
    double full = fills_up ? room : fmin(survey->fullest, room);
    survey->fullest *= FULLEST_DECAY;
    if (early < collections)
        return fmax((collections - early / 2) * full - seen, 0);
    // On average, a look finds a cycle half done.
    return fmin(fmax(full - seen, 0) / 2, survey->latest_step) +
           (collections - 1) * fmin(seen + used_bytes(&survey->now), room);
}

// A collection leaves the dead objects in place, so those that we did not see in time are still
// there, but for those that newer ones have replaced.
static void survey_new_cycle(struct nursery_survey *survey)
{
    read_pieces_due_by(survey, INFINITY);
    double unseen = unseen_bytes(survey);
    range_list ranges = {0};
    VECTOR_EACH(fragment, &survey->now.fragments)
        vector_push(&ranges, (struct range){fragment->start, fragment->next});
    bool has_wrapped = survey->now.collections > survey->last.collections + 1;
    const struct nursery_use *older = has_wrapped ? &survey->now : &survey->last;
    uint64_t left = (uint64_t)unseen;
    VECTOR_EACH(fragment, &older->fragments) {
        uint64_t size = min_u64(fragment->end - fragment->next, left & -OBJECT_ALIGNMENT);
        vector_push(&ranges, (struct range){fragment->next, fragment->next + size});
        left -= size;
    }
    choose_pieces(survey, &ranges, unseen + used_bytes(&survey->now));
    vector_free(&ranges);
}

// Once allocation is degraded, it goes on until a nursery's worth or a major collection is due.
static void survey_degraded(struct nursery_survey *survey)
{
    double room = (double)range_size(survey->heap->nursery.range);
    double before = fmin((double)survey->last.degraded_bytes, room);
    double added = fmin((double)survey->now.degraded_bytes, room);
    if (survey->now.collections == survey->last.collections)
        added = fmax(added - before, 0);
    else if (before > 0 && survey->now.early_collections == survey->last.early_collections)
        added += room - before;
    else if (before > 0)
        added += (room - before) / 2;
    survey->table->degraded_bytes += added;
}

static void survey_since_last(struct nursery_survey *survey)
{
    if (survey->now.collections == survey->last.collections) {
        survey_same_cycle(survey);
    } else {
        double now_ms = clock_milliseconds();
        if (survey->now.collections > survey->last.collections + 1 ||
            now_ms - survey->collected_ms < QUICK_CYCLE_MS)
            survey->hurried_ms = now_ms;
        survey->collected_ms = now_ms;
        survey_new_cycle(survey);
    }
    survey_degraded(survey);
    if (large_count_add_step(&survey->table->large, &survey->last, &survey->now))
        survey->swept_ms = clock_milliseconds();
}

// A nursery that fills unseen hides the fastest thread, unless every thread's bytes are counted.
static bool needs_quick_poll(const struct nursery_survey *survey)
{
    double now_ms = clock_milliseconds();
    return (survey->table->has_uncounted_threads && now_ms - survey->hurried_ms < QUICK_CYCLE_MS) ||
           (survey->table->large.objects > 0 && now_ms - survey->swept_ms < QUICK_MAJOR_CYCLE_MS);
}

// With many threads a pause lasts for many polls, and their pins split the nursery into so many
// fragments that a look is dear. One as the world stops and one as it restarts are enough.
static bool is_same_step(struct pause_times last, struct pause_times now)
{
    return pause_is_under_way(now) && now.began_ns == last.began_ns &&
           now.suspended_ns == last.suspended_ns;
}

bool nursery_survey_poll(struct nursery_survey *survey)
{
    struct decoder *decoder = survey->heap->decoder;
    const struct probe_operations *probes = decoder->operations->probes;
    struct pause_times times = {0};
    if (probes->read_pause_times && probes->read_pause_times(decoder, &times) &&
        is_same_step(survey->last_times, times))
        return false;
    if (!probes->read_nursery_use(decoder, &survey->now) ||
        survey->now.collections < survey->last.collections)
        return needs_quick_poll(survey);
    if (survey->has_last)
        survey_since_last(survey);
    read_pieces_due_by(survey, survey->handed_out);
    survey->fullest = fmax(survey->fullest, used_bytes(&survey->now));
    struct nursery_use spare = survey->last;
    survey->last = survey->now;
    survey->now = spare;
    survey->last_times = times;
    survey->has_last = true;
    return needs_quick_poll(survey);
}

struct nursery_survey *nursery_survey_start(struct heap *heap, struct site_table *table)
{
    if (!heap->decoder->operations->probes->read_nursery_use)
        return NULL;
    struct nursery_survey *survey = memory_new(1, sizeof *survey);
    *survey = (struct nursery_survey){.heap = heap, .table = table};
    return survey;
}

void nursery_survey_finish(struct nursery_survey *survey)
{
    if (!survey)
        return;
    read_pieces_due_by(survey, INFINITY);
    double found = 0;
    VECTOR_EACH(kind, &survey->table->kinds)
        found += kind->surveyed.bytes;
    // In a few buffers, the part that is still empty is no small share.
    double least = survey->handed_out > FILLING_BYTES ? LEAST_DENSITY * survey->handed_out : 0;
    double total = fmin(fmax(found, least), survey->handed_out);
    VECTOR_EACH(kind, &survey->table->kinds)
        if (found > 0)
            estimate_add(&kind->surveyed, kind->surveyed, total / found - 1);
    vector_free(&survey->last.fragments);
    vector_free(&survey->now.fragments);
    vector_free(&survey->pieces);
    free(survey);
}
