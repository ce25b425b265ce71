// The input is a core's notes, and also the first page of a mapped file. Unlike a mapped core, it
// has exact bounds that ASan knows.
#include "inspector/access/core/format.h"
#include "inspector/access/identity.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes input = {data, size};
    struct arena arena = {0};
    struct core_layout layout = {.arch = size % 2 ? arch_arm64 : arch_x86_64};
    if (!core_parse_headers(input, "input", &layout, NULL))
        vector_push(&layout.notes, input);
    core_parse_notes(&layout, &arena);
    VECTOR_EACH(file, &layout.files)
        REQUIRE(range_size(file->range) && strlen(file->path) < size);
    VECTOR_EACH(segment, &layout.segments)
        REQUIRE(!segment->present || segment->offset + segment->present <= size);
    core_layout_free(&layout);
    arena_free(&arena);
    identity_matches(input, -1, "input", NULL);
    return 0;
}
