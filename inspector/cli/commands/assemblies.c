#include "inspector/analysis/leaks/domains.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/lacks.h"
#include "inspector/cli/render/columns.h"
#include "inspector/cli/render/describe.h"
#include "inspector/cli/subject.h"

static struct cell origin_cell(const void *row, struct cell_context *context)
{
    (void)context;
    const struct assembly *assembly = row;
    return (struct cell){.text = assembly->path         ? assembly->path
                                 : assembly->is_dynamic ? "(made at run time)"
                                                        : "(loaded from bytes)"};
}

static const struct column COLUMNS[] = {
    {"count", "Objects", UNIT_COUNT, MEMBER(struct assembly_size, live.count)},
    {"bytes", "Live", UNIT_BYTES, MEMBER(struct assembly_size, live.bytes)},
    {"name", "Assembly", UNIT_TEXT, MEMBER(struct assembly_size, assembly.name)},
    {"path", NULL, UNIT_TEXT, MEMBER(struct assembly_size, assembly.path)},
    {"dynamic", NULL, UNIT_FLAG, MEMBER(struct assembly_size, assembly.is_dynamic)},
    {"framework", NULL, UNIT_FLAG, MEMBER(struct assembly_size, assembly.is_framework)},
    {NULL, "From", UNIT_TEXT, .compute = origin_cell},
    {0},
};

static void show_domain(const struct call *call, const struct domain_size *size)
{
    emit_object(call->json, NULL);
    emit_string(call->json, "name", size->domain->name);
    emit_unsigned(call->json, "id", size->domain->id);
    emit_unsigned(call->json, "count", size->live.count);
    emit_unsigned(call->json, "bytes", size->live.bytes);
    output_styled(call->output, STYLE_HEADING, "App domain %s has %s and keeps %s alive.",
                  size->domain->name,
                  label_counted(size->assemblies.count, "assembly", "assemblies").text,
                  label_tally(size->live).text);
    render_table(call, "assemblies", COLUMNS, ROWS(&size->assemblies), NULL);
    emit_object_end(call->json);
}

static bool run_assemblies(struct call *call)
{
    domain_size_list domains = {0};
    if (!call_graph(call, PART_DOMAINS))
        return false;
    if (call->inspection->heap->lacks & PART_DOMAINS) {
        error_set(call->error, "%s", lack_in_words(call->inspection->heap, PART_DOMAINS));
        return error_remedy(call->error, "ask the process or a core of it, or take a new snapshot");
    }
    if (!domains_measure(call->inspection, &domains, call->error))
        return false;
    if (!domains.count)
        output_line(call->output, "%s has no app domains or assemblies.",
                    call->inspection->heap->runtime_name);
    emit_array(call->json, "domains");
    VECTOR_EACH(domain, &domains) {
        if (domain > domains.items)
            output_section(call->output, NULL);
        show_domain(call, domain);
    }
    emit_array_end(call->json);
    domain_sizes_free(&domains);
    return true;
}

const struct command ASSEMBLIES_COMMAND = {
    .name = "assemblies",
    .summary = "app domains and what they have loaded",
    .example = "assemblies",
    .run = run_assemblies,
};
