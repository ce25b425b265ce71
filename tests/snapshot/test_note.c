// The schema against the structures that it describes, and files that no small heap would give.
#include "inspector/snapshot/file.h"
#include "inspector/snapshot/note.h"
#include "inspector/snapshot/schema.h"
#include "support/parallel.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <stdio.h>
#include <unistd.h>

#define BETWEEN(type, first, end)                                                                  \
    {                                                                                              \
#type, offsetof(struct type, first), offsetof(struct type, end)                            \
    }
#define FROM(type, first)                                                                          \
    {                                                                                              \
#type, offsetof(struct type, first), sizeof(struct type)                                   \
    }

// What is the reader's own state, or is saved by way of saved_heap.
static const struct {
    const char *schema;
    size_t start, end;
} UNSAVED[] = {
    BETWEEN(heap, arena, runtime_name),
    FROM(heap, type_lock),
    BETWEEN(heap_type, index, layout),
    BETWEEN(heap_type, class_index, base_count),
    FROM(saved_heap, shows_waits),
    FROM(source_lines, index),
    BETWEEN(class_statics, thread_field, class_name),
    BETWEEN(frame, method, arguments),          // worked out again from the name and address
    BETWEEN(value_tag, type.field_count, mask), // a tagged value is never a struct or an enum
};

static size_t footprint(const struct schema_member *member)
{
    return member->storage == STORED_IN_VECTOR  ? sizeof(any_vector)
           : member->storage == STORED_IN_ARRAY ? sizeof(void *)
                                                : member->item_size;
}

// Padding is never as long as the alignment of what follows it, or of a struct that it ends.
static void assert_only_padding_is_left(const struct schema *schema, const uint8_t *alignments)
{
    for (size_t at = 0, hole = 0; at <= schema->size; at++) {
        if (alignments[at] && hole >= (at % sizeof(uint64_t) ? alignments[at] : sizeof(uint64_t)))
            fail_msg("the schema lacks the member of struct %s at offset %zu", schema->name,
                     at - hole);
        hole = alignments[at] ? 0 : hole + 1;
    }
}

static void assert_schema_is_whole(const struct schema *schema)
{
    uint8_t *alignments = memory_new(schema->size + 1, 1);
    alignments[schema->size] = sizeof(uint64_t);
    for (size_t i = 0; i < COUNT_OF(UNSAVED); i++)
        if (strcmp(UNSAVED[i].schema, schema->name) == 0)
            memset(alignments + UNSAVED[i].start, (int)sizeof(uint64_t),
                   UNSAVED[i].end - UNSAVED[i].start);
    for (size_t i = 0; i < schema->member_count; i++) {
        const struct schema_member *member = &schema->members[i];
        size_t size = footprint(member);
        assert_true(i == 0 || member->number > member[-1].number);
        if (alignments[member->offset])
            fail_msg("%s.%s overlaps another member, or is unsaved", schema->name, member->name);
        memset(alignments + member->offset, min_u64(size, sizeof(uint64_t)), size);
        if (member->storage == STORED_IN_ARRAY)
            memset(alignments + member->count_offset, sizeof(uint32_t), sizeof(uint32_t));
        if (member->kind == ITEM_MESSAGE) {
            assert_int_equal(member->item_size, member->message->size);
            assert_schema_is_whole(member->message);
        } else {
            assert_in_range(member->item_size, 1, sizeof(uint64_t));
        }
    }
    assert_only_padding_is_left(schema, alignments);
    free(alignments);
}

static void every_member_is_saved(void **state)
{
    (void)state;
    assert_schema_is_whole(&heap_schema);
    assert_schema_is_whole(&saved_heap_schema);
    assert_schema_is_whole(&value_type_schema);
}

static int enter_scratch_directory(void **state)
{
    static char path[] = "/tmp/pinspect-test-XXXXXX";
    *state = mkdtemp(path);
    return *state ? chdir(path) : -1;
}

// Fails if a test left a file behind.
static int remove_scratch_directory(void **state)
{
    return rmdir(*state);
}

static bool write_pieces(const piece_list *pieces, struct error *error)
{
    struct atomic_file *file = atomic_file_create("snapshot", error);
    assert_non_null(file);
    struct snapshot_size size;
    bool succeeded =
        snapshot_file_write(file, arch_x86_64.machine, (struct bytes){(const uint8_t *)"note", 4},
                            pieces, &size, error);
    atomic_file_destroy(file);
    return succeeded;
}

static void more_segments_than_the_header_counts(void **state)
{
    (void)state;
    enum {
        COUNT = 70000,
        STRIDE = 24
    };
    static uint64_t words[COUNT];
    piece_list pieces = {0};
    for (uint64_t i = 0; i < COUNT; i++) {
        address_t address = words[i] = (i + 1) * STRIDE;
        vector_push(&pieces, (struct piece){{address, address + 8}, (uint8_t *)&words[i]});
    }
    struct error error;
    assert_true(write_pieces(&pieces, &error));
    vector_free(&pieces);

    struct target *target = target_open_core("snapshot", NULL, &error);
    assert_int_equal(unlink("snapshot"), 0);
    assert_non_null(target);
    assert_null(target_damage(target));
    for (size_t i = 0; i < COUNT; i++) {
        assert_int_equal(load_u64(target_view(target, words[i], 8)), words[i]);
        assert_null(target_view(target, words[i] + 8, 1));
    }
    target_close(target);
}

static void cancelling_leaves_no_file(void **state)
{
    (void)state;
    piece_list pieces = {0};
    vector_push(&pieces, (struct piece){{4096, 4100}, (const uint8_t *)"heap"});
    struct error error;
    progress_set_cancelled(true);
    bool succeeded = write_pieces(&pieces, &error);
    progress_set_cancelled(false);
    vector_free(&pieces);
    assert_false(succeeded);
    assert_int_equal(error.kind, ERROR_CANCELLED);
    assert_int_equal(access("snapshot", F_OK), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_member_is_saved),
        cmocka_unit_test(more_segments_than_the_header_counts),
        cmocka_unit_test(cancelling_leaves_no_file),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, remove_scratch_directory);
}
