#include "inspector/cli/commands/records.h"

static int compare_sites(const void *a, const void *b)
{
    const struct site *left = a, *right = b;
    int order = compare_u64(right->bytes, left->bytes);
    if (!order)
        order = strcmp(left->class_name, right->class_name);
    if (!order)
        order = strcmp(left->method, right->method);
    return order ? order : left->while_compiling - right->while_compiling;
}

static int compare_methods(const void *a, const void *b)
{
    const struct method_record *left = a, *right = b;
    int order = compare_u64(right->calls, left->calls);
    return order ? order : strcmp(left->name, right->name);
}

static void emit_sites(const struct call *call, const struct records *records)
{
    struct emitter *json = call->json;
    emit_array(json, "sites");
    for (size_t i = 0; i < call_rows(call, records->sites.count); i++) {
        const struct site *site = &records->sites.items[i];
        emit_object(json, NULL);
        emit_string(json, "class", site->class_name);
        emit_string(json, "method", site->method);
        emit_boolean(json, "jitting", site->while_compiling);
        emit_unsigned(json, "count", site->objects);
        emit_unsigned(json, "bytes", site->bytes);
        emit_object_end(json);
    }
    emit_array_end(json);
    emit_array(json, "methods");
    for (size_t i = 0; i < call_rows(call, records->methods.count); i++) {
        const struct method_record *method = &records->methods.items[i];
        emit_object(json, NULL);
        emit_string(json, "name", method->name);
        emit_unsigned(json, "calls", method->calls);
        emit_unsigned(json, "compilations", method->compilations);
        emit_unsigned(json, "compile_ns", method->compile_nanoseconds);
        emit_object_end(json);
    }
    emit_array_end(json);
}

static void print_sites(const struct call *call, const struct records *records)
{
    if (!records->sites.count)
        output_line(call->output, "No allocation has been recorded yet.");
    struct table table = table_begin(call->output, ">Objects\t>Size\tClass\tMethod");
    for (size_t i = 0; i < call_rows(call, records->sites.count); i++) {
        const struct site *site = &records->sites.items[i];
        table_row(&table, "%s\t%s\t%s\t%s%s", label_count(site->objects).text,
                  label_size(site->bytes).text, site->class_name, site->method,
                  site->while_compiling ? " (jitting)" : "");
    }
    table_end(&table, records->sites.count);
    if (records->methods.count)
        output_section(call->output, NULL);
    table = table_begin(call->output, ">Calls\t>Compilations\t>Compile time\tMethod");
    for (size_t i = 0; i < call_rows(call, records->methods.count); i++) {
        const struct method_record *method = &records->methods.items[i];
        table_row(&table, "%s\t%s\t%s\t%s", label_count(method->calls).text,
                  label_count(method->compilations).text,
                  label_duration(method->compile_nanoseconds).text, method->name);
    }
    table_end(&table, records->methods.count);
}

static bool run_sites(struct call *call)
{
    const struct records *records = call_records(call);
    if (!records)
        return false;
    vector_sort(&records->sites, compare_sites);
    vector_sort(&records->methods, compare_methods);
    if (show_record_table(call, "allocation sites", records->site_table))
        (call->json ? emit_sites : print_sites)(call, records);
    return true;
}

const struct command SITES_COMMAND = {
    .name = "sites",
    .summary = "recorded allocations, by class and method",
    .example = "sites",
    .run = run_sites,
};
