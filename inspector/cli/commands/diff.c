#include "inspector/analysis/blame/growth.h"
#include "inspector/analysis/findings/native_owners.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/blame.h"
#include "inspector/cli/render/columns.h"

enum {
    HOLDERS_SHOWN = 3,
    HOLDER_SHARE = 10, // text explains a root with one part in this many of the first one's growth
    // Less is the noise of compiling code and growing stacks.
    LEAST_NATIVE_GROWTH = 16 << 20,
};

struct difference {
    growth_list classes, roots;
    struct memory_growth memory;
    struct class_tally native_owners;
};

static struct cell count_delta(const void *row, struct cell_context *context)
{
    (void)context;
    return (struct cell){.number = growth_in_count(row)};
}

static struct cell bytes_delta(const void *row, struct cell_context *context)
{
    (void)context;
    return (struct cell){.number = growth_in_bytes(row)};
}

static void emit_blame(struct emitter *json, const void *row, struct cell_context *context)
{
    (void)json;
    const struct growth *growth = row;
    if (growth->blame.path.root)
        show_blame(context->call, &growth->blame, "");
}

static const struct column GROWTH_COLUMNS[] = {
    {"count_delta", "Objects", UNIT_COUNT_CHANGE, .compute = count_delta},
    {"bytes_delta", "Growth", UNIT_BYTES_CHANGE, .compute = bytes_delta},
    {"count", NULL, UNIT_COUNT, MEMBER(struct growth, after.count)},
    {"bytes", "Now", UNIT_BYTES, MEMBER(struct growth, after.bytes)},
    {0},
};

static const struct column CLASS_COLUMNS[] = {
    {.columns = GROWTH_COLUMNS},
    {"name", "Class", UNIT_TEXT, MEMBER(struct growth, name)},
    {0},
};

static const struct column ROOT_COLUMNS[] = {
    {.columns = GROWTH_COLUMNS},
    {"name", "Root", UNIT_TEXT, MEMBER(struct growth, name)},
    {.emit = emit_blame},
    {0},
};

static void print_total(const struct call *call, const char *title, const growth_list *list)
{
    struct growth total = growth_total(list);
    output_styled(call->output, STYLE_HEADING, "%s: %s objects, %s", title,
                  label_count_change(growth_in_count(&total)).text,
                  label_size_change(growth_in_bytes(&total)).text);
}

static void print_holders(const struct call *call, const growth_list *roots)
{
    for (size_t i = 0; i < min_u64(roots->count, HOLDERS_SHOWN); i++) {
        const struct growth *root = &roots->items[i];
        if (!root->blame.path.root ||
            growth_in_bytes(root) < growth_in_bytes(roots->items) / HOLDER_SHARE)
            return;
        text_buffer text = {0};
        text_format(&text, "%s, most of all in ", label_size_change(growth_in_bytes(root)).text);
        append_holder(&text, call->inspection->graph, &root->blame);
        text_format(&text, ".");
        append_advice(&text, root->blame.pattern);
        output_section(call->output, NULL);
        print_numbered(call->output, i + 1, text.items);
        show_path(call, &root->blame.path, "     ");
        vector_free(&text);
    }
}

static void show_memory(const struct call *call, const struct difference *difference)
{
    const struct memory_growth *memory = &difference->memory;
    emit_object(call->json, "memory");
    emit_signed(call->json, "resident_delta", memory->resident);
    emit_signed(call->json, "managed_delta", memory->managed);
    emit_signed(call->json, "native_delta", memory->native);
    if (memory->has_files)
        emit_signed(call->json, "files_delta", memory->files);
    else
        emit_literal(call->json, "files_delta", "null");
    emit_boolean(call->json, "comparable", memory->is_comparable);
    output_styled(
        call->output, STYLE_HEADING, "Resident memory: %s, of which managed %s, %s %s%s%s",
        label_size_change(memory->resident).text, label_size_change(memory->managed).text,
        memory->mixes_files ? "native and mapped files" : "native",
        label_size_change(memory->native).text, memory->has_files ? ", mapped files " : "",
        memory->has_files ? label_size_change(memory->files).text : "");
    if (!memory->is_comparable)
        output_line(
            call->output,
            "Only one side is a core, which leaves out mapped files, so these figures are rough.");
    if (difference->native_owners.name) {
        emit_object(call->json, "native_owners");
        emit_string(call->json, "name", difference->native_owners.name);
        emit_unsigned(call->json, "count", difference->native_owners.tally.count);
        emit_object_end(call->json);
        text_buffer text = {0};
        append_native_owners(&text, &difference->native_owners);
        output_line(call->output, "Most of the growth is native. %s", text.items);
        vector_free(&text);
    }
    emit_object_end(call->json);
}

static void show_difference(const struct call *call, const struct difference *difference)
{
    show_memory(call, difference);
    output_section(call->output, NULL);
    print_total(call,
                call_has(call, "live") ? "By class, reachable only" : "By class, garbage included",
                &difference->classes);
    render_table(call, "classes", CLASS_COLUMNS, ROWS(&difference->classes), NULL);
    output_section(call->output, NULL);
    print_total(call, "By holding root", &difference->roots);
    render_table(call, "roots", ROOT_COLUMNS, ROWS(&difference->roots), NULL);
    if (!call->json)
        print_holders(call, &difference->roots);
}

static bool find_baseline(struct call *call, struct plan plan)
{
    if (call->argument_count)
        return call_baseline(call, call->arguments[0], plan);
    call->compared = call->session->previous;
    if (call->compared)
        return true;
    error_usage(call->error, "diff has nothing to compare with");
    return error_remedy(call->error, "name a snapshot or a core%s",
                        call->session->keeps_copy ? ", or take a second copy with `refresh`" : "");
}

static bool compare(struct call *call, struct difference *difference)
{
    struct inspection *before = call->compared, *after = call->inspection;
    struct memory_growth memory = difference->memory = growth_of_memory(before, after);
    bool is_mostly_native = memory.native >= LEAST_NATIVE_GROWTH && memory.native > memory.managed;
    return growth_by_root(before, after, &difference->roots, call->error) &&
           growth_by_class(before, after, call_has(call, "live"), &difference->classes,
                           call->error) &&
           (!is_mostly_native ||
            native_owners_find(after, memory.native, &difference->native_owners, call->error));
}

static bool run_diff(struct call *call)
{
    struct plan plan = {.parts = PARTS_FOR_GRAPH | PART_AREAS, .extent = EXTENT_GRAPH};
    struct difference difference = {0};
    bool succeeded =
        find_baseline(call, plan) && call_inspect(call, plan) && compare(call, &difference);
    if (succeeded)
        show_difference(call, &difference);
    growth_list_free(&difference.classes);
    growth_list_free(&difference.roots);
    return succeeded;
}

const struct command DIFF_COMMAND = {
    .name = "diff",
    .arguments = "BASELINE",
    .most_arguments = 1,
    .options = {{"live", .help = "Reachable objects only"}},
    .summary = "growth since a snapshot, a core or (shell) `refresh`",
    .example = "diff before.snap",
    .run = run_diff,
};
