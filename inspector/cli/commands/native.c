#include "inspector/cli/render/native.h"
#include "inspector/analysis/dotnet/unity.h"
#include "inspector/analysis/spaces/residency.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/lacks.h"
#include "inspector/cli/render/columns.h"

static const char *use_name(unsigned use)
{
    static const char *const NAMES[USE_COUNT] = {
        [USE_MALLOC] = "malloc used",
        [USE_POOLS] = "runtime pools",
        [USE_IMAGES] = "assembly images",
        [USE_FREE] = "malloc free",
        [USE_CODE] = "JIT code",
        [USE_FILES] = "mapped files",
        [USE_OTHER] = "other",
    };
    return NAMES[use];
}

static struct cell allocated(const void *row, struct cell_context *context)
{
    const struct native_kind_tally *kind = row;
    return (struct cell){max_u64(kind->tally.bytes, kind->tally.resident),
                         .is_absent = !kind->tally.bytes && !context->call->json};
}

static const struct column KIND_COLUMNS[] = {
    {"name", "Kind", UNIT_TEXT, MEMBER(struct native_kind_tally, use), .name_of = use_name},
    {"resident", "Resident", UNIT_BYTES, MEMBER(struct native_kind_tally, tally.resident)},
    {"allocated", "Allocated", UNIT_BYTES, .compute = allocated},
    {0},
};

static struct cell unowned(const void *row, struct cell_context *context)
{
    const uint64_t *count = map_find(context->data, ((const struct native_size *)row)->size);
    return (struct cell){.number = count ? *count : 0};
}

static const struct column SIZE_COLUMNS[] = {
    {"size", "Size", UNIT_COUNT, MEMBER(struct native_size, size)},
    {"count", "Blocks", UNIT_COUNT, MEMBER(struct native_size, tally.count)},
    {"bytes", "Allocated", UNIT_BYTES, MEMBER(struct native_size, tally.bytes)},
    {"resident", "Resident", UNIT_BYTES, MEMBER(struct native_size, tally.resident)},
    {"unowned", "Unowned", UNIT_COUNT, .compute = unowned},
    {0},
};

static struct cell field_and_holder(const void *row, struct cell_context *context)
{
    const struct native_owner *owner = row;
    text_format(&context->scratch, "%s%s%s%s", owner->example ? "" : "static ", owner->class_name,
                owner->field[0] == '[' ? "" : ".", owner->field + (owner->field[0] == '[' ? 2 : 0));
    if (!owner->holder)
        text_format(&context->scratch, ", dead%s",
                    owner->state == OWNER_FINALIZABLE ? " and not yet finalized" : ", maybe stale");
    else if (owner->example)
        text_format(&context->scratch, ", held by %s", owner->holder);
    return (struct cell){.text = text_string(&context->scratch)};
}

static const struct column OWNER_COLUMNS[] = {
    {"class", NULL, UNIT_TEXT, MEMBER(struct native_owner, class_name)},
    {"field", NULL, UNIT_TEXT, MEMBER(struct native_owner, field)},
    {"holder", NULL, UNIT_TEXT, MEMBER(struct native_owner, holder)},
    {"state", NULL, UNIT_TEXT, MEMBER(struct native_owner, state), .name_of = owner_state_name},
    {"count", "Blocks", UNIT_COUNT, MEMBER(struct native_owner, count)},
    {"bytes", "Allocated", UNIT_BYTES, MEMBER(struct native_owner, bytes)},
    {"resident", "Resident", UNIT_BYTES, MEMBER(struct native_owner, resident)},
    {"indirect", NULL, UNIT_BYTES, MEMBER(struct native_owner, indirect)},
    {"example", "Example", UNIT_OBJECT, MEMBER(struct native_owner, example)},
    {NULL, "Field", UNIT_TEXT, .compute = field_and_holder},
    {0},
};

static const struct column CALL_COLUMNS[] = {
    {"caller", "Method", UNIT_TEXT, MEMBER(struct native_call, caller)},
    {"callee", "Calls", UNIT_TEXT, MEMBER(struct native_call, callee)},
    {0},
};

static const struct column MALLOC_COLUMNS[] = {
    {"arenas", NULL, UNIT_COUNT, MEMBER(struct malloc_totals, arenas)},
    {"used", NULL, UNIT_BYTES, MEMBER(struct malloc_totals, used)},
    {"free", NULL, UNIT_BYTES, MEMBER(struct malloc_totals, free)},
    {"mapped", NULL, UNIT_BYTES, MEMBER(struct malloc_totals, mapped)},
    {"mapped_count", NULL, UNIT_COUNT, MEMBER(struct malloc_totals, mapped_count)},
    {0},
};

static void show_kinds(const struct call *call, const struct heap *heap)
{
    const struct native_memory *native = &heap->native;
    emit_unsigned(call->json, "native", residency_native(&heap->residency));
    emit_string(call->json, "allocator",
                native_knows_allocator(native) ? native->allocator : "unknown");
    output_styled(call->output, STYLE_HEADING, "%s of the %s in memory is native%s",
                  label_size(residency_native(&heap->residency)).text,
                  label_size(heap->residency.total).text,
                  heap->residency.has_files ? ", apart from mapped files" : "");
    render_whole_table(call, "kinds", KIND_COLUMNS, ROWS(&native->kinds), NULL);
    if (!native->is_walked) {
        emit_literal(call->json, "malloc", "null");
        return;
    }
    emit_object(call->json, "malloc");
    render_members(call, MALLOC_COLUMNS, &native->malloc, NULL);
    emit_object_end(call->json);
}

static bool show_engine(const struct call *call)
{
    struct native_causes causes;
    if (!heap_has_engine(call->inspection->heap))
        return true;
    if (!native_causes_find(call->inspection, &causes, call->error))
        return false;
    const struct native_cause *cause = causes.items;
    while (cause->kind != CAUSE_ENGINE)
        cause++;
    output_section(call->output, NULL);
    emit_object(call->json, "engine");
    emit_unsigned(call->json, "resident", cause->resident);
    show_native_cause(call, cause, "");
    emit_object_end(call->json);
    return true;
}

static void show_blocks(const struct call *call, const struct native_memory *native,
                        const native_owner_list *owners)
{
    struct native_tally lost = native_unowned(native);
    struct map unowned_by_size = {0};
    VECTOR_EACH(size, &native->unowned_sizes)
        *map_at(&unowned_by_size, size->size) = size->tally.count;
    emit_unsigned(call->json, "unowned", lost.count);
    emit_unsigned(call->json, "unowned_bytes", lost.bytes);
    if (owners->count)
        output_section(call->output, "Fields that point at malloc's blocks");
    render_table(call, "owners", OWNER_COLUMNS, ROWS(owners), NULL);
    if (native->sizes.count) {
        output_section(call->output, "malloc's blocks, by their size in bytes");
        output_line(call->output, "No field leads to %s of them, with %s.",
                    label_count(lost.count).text, label_size(lost.bytes).text);
    }
    render_table(call, "sizes", SIZE_COLUMNS, ROWS(&native->sizes), &unowned_by_size);
    map_free(&unowned_by_size);
}

static void show_imports(const struct call *call, const struct native_memory *native)
{
    if (native->imports.count)
        output_section(call->output, "P/Invoke methods that the program has used");
    emit_array(call->json, "imports");
    for (size_t i = 0; i < call_rows(call, native->imports.count); i++) {
        emit_string(call->json, NULL, native->imports.items[i]);
        output_line(call->output, "%s", native->imports.items[i]);
    }
    emit_array_end(call->json);
    output_left_out(call->output, native->imports.count);
    if (native->unpaired_calls.count)
        output_section(call->output, "Calls that may allocate, in classes that never free");
    render_table(call, "unpaired_calls", CALL_COLUMNS, ROWS(&native->unpaired_calls), NULL);
}

static bool run_native(struct call *call)
{
    if (!call_inspect(call, (struct plan){PARTS_FOR_GRAPH | PART_NATIVE, .extent = EXTENT_GRAPH}))
        return false;
    if (call_answer_if_lacking(call, PART_NATIVE))
        return true;
    struct heap *heap = call->inspection->heap;
    native_owner_list owners = {0};
    if (!native_owners_find(call->inspection, &owners, call->error))
        return false;
    if (native_lack_in_words(heap))
        values_add_gap(call_values(call), "%s", native_lack_in_words(heap));
    show_kinds(call, heap);
    bool succeeded = show_engine(call);
    if (succeeded) {
        show_blocks(call, &heap->native, &owners);
        show_imports(call, &heap->native);
    }
    vector_free(&owners);
    return succeeded;
}

const struct command NATIVE_COMMAND = {
    .name = "native",
    .summary = "memory outside the heap, and the fields that own it",
    .example = "native",
    .run = run_native,
};
