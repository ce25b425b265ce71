// Drives the target and symbols layers for the tests: a command a line, answered by a line of JSON.
#include "inspector/access/process/breakpoint.h"
#include "inspector/access/reader.h"
#include "inspector/cli/output/remedies.h"
#include "support/parallel.h"

#include <jansson.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum {
    MAX_WORDS = 8,
    MAX_FRAMES = 64,
};

static struct target *target;
static struct reader reader;
static struct symbols *symbols;
static struct module *module;
static struct breakpoint *breakpoint;
static struct error error;
static atomic_long hits, departures;
static char *words[MAX_WORDS];

static uint64_t number(int index)
{
    return strtoull(words[index], NULL, 0);
}

static const char *optional(int index)
{
    return words[index] && words[index][0] ? words[index] : NULL;
}

static json_t *integer(uint64_t value)
{
    return json_integer((json_int_t)value);
}

static json_t *outcome(bool succeeded)
{
    if (succeeded)
        return json_true();
    return json_pack("{ssss}", "cause", error.cause, "remedy", remedy_for(&error));
}

static json_t *hexadecimal(const uint8_t *bytes, size_t size)
{
    text_buffer text = {0};
    for (size_t i = 0; i < size; i++)
        text_format(&text, "%02x", bytes[i]);
    json_t *result = json_string(text_string(&text));
    vector_free(&text);
    return result;
}

static json_t *do_open(void)
{
    if (strcmp(words[0], "core") == 0)
        target =
            target_open_core(words[1], &(struct target_options){optional(2), optional(3)}, &error);
    else
        target = target_open_process((pid_t)number(1), &error);
    if (target)
        reader_init(&reader, target);
    return outcome(target);
}

static json_t *do_about(void)
{
    return json_pack("{si ss? ss? ss? sb sf so}", "pid", target_pid(target), "program",
                     target_program(target), "root", target_root(target), "damage",
                     target_damage(target), "can_run", target_can_run(target), "held",
                     target_held_milliseconds(target), "resident",
                     integer(target_total_resident_bytes(target)));
}

static json_t *do_workers(void)
{
    return integer(parallel_workers());
}

static json_t *do_pause(void)
{
    reader_forget(&reader);
    return outcome(target_pause(target, &error));
}

static json_t *do_resume(void)
{
    target_resume(target);
    return json_true();
}

static json_t *do_list_running_threads(void)
{
    return outcome(target_list_running_threads(target, &error));
}

// Pauses and resumes so many times.
static json_t *do_cycle(void)
{
    for (uint64_t i = 0; i < number(1); i++) {
        if (!target_pause(target, &error))
            return outcome(false);
        target_resume(target);
    }
    return json_true();
}

static bool read_word(void *context, address_t address, uint64_t *word)
{
    return reader_bytes(context, address, word, sizeof *word);
}

// The functions' names, innermost first, and then how the walk ended.
static json_t *stack_of(const struct target_thread *thread)
{
    json_t *frames = json_array();
    struct unwind_state state = {thread->registers, .is_interrupted = true};
    enum unwind_result result = UNWIND_STEPPED;
    while (result == UNWIND_STEPPED && json_array_size(frames) < MAX_FRAMES) {
        address_t address = unwind_instruction(&state);
        const char *name = symbols_function_name(symbols, address);
        struct module *owner = symbols_module_at(symbols, address);
        bool is_vdso = owner && strcmp(module_path(owner), "[vdso]") == 0;
        json_array_append_new(frames, json_string(is_vdso ? "[vdso]" : name ? name : "?"));
        result = symbols_unwind(symbols, &state, read_word, &reader);
    }
    json_array_append_new(frames, json_string(result == UNWIND_OUTERMOST ? "outermost" : "lost"));
    return frames;
}

static json_t *do_threads(void)
{
    json_t *list = json_array();
    VECTOR_EACH(thread, target_threads(target))
        json_array_append_new(
            list,
            json_pack("{si si ss sb sb sb si so so so so so*}", "tid", thread->tid, "inner_tid",
                      thread->inner_tid, "name", thread->name, "has_registers",
                      thread->has_registers, "partial", thread->lacks_some_registers,
                      "in_system_call", thread->in_system_call, "fatal_signal",
                      thread->fatal_signal, "rsp", integer(thread->registers.sp), "rbx",
                      integer(thread->registers.general[target_arch(target)->callee_saved[0]]),
                      "xmm7", integer(thread->vectors[14]), "fs_base",
                      integer(thread->thread_pointer), "stack", symbols ? stack_of(thread) : NULL));
    return list;
}

static json_t *do_mappings(void)
{
    json_t *list = json_array();
    VECTOR_EACH(mapping, target_mappings(target))
        json_array_append_new(list, json_pack("[oos?b]", integer(mapping->range.start),
                                              integer(mapping->range.end), mapping->path,
                                              mapping->is_writable));
    return list;
}

// The bytes that could be read.
static json_t *do_read(void)
{
    size_t size = number(2);
    uint8_t *bytes = memory_new(size, 1);
    if (strcmp(words[0], "read") == 0)
        size = target_read(target, number(1), bytes, size);
    else if (strcmp(words[0], "touched") == 0)
        size = target_read_touched(target, number(1), bytes, size);
    else if (!reader_bytes(&reader, number(1), bytes, size))
        size = 0;
    json_t *result = hexadecimal(bytes, size);
    free(bytes);
    return result;
}

static json_t *do_view(void)
{
    const uint8_t *view = target_view(target, number(1), number(2));
    json_t *result = view ? hexadecimal(view, number(2)) : json_null();
    target_release_view(target, view, number(2));
    return result;
}

static json_t *do_string(void)
{
    text_buffer text = {0};
    bool is_whole = reader_string(&reader, number(1), number(2), &text);
    json_t *result = is_whole ? json_string(text_string(&text)) : json_null();
    vector_free(&text);
    return result;
}

static json_t *do_resident(void)
{
    return integer(target_resident_bytes(target, (struct range){number(1), number(1) + number(2)}));
}

static json_t *do_note(void)
{
    size_t size;
    const uint8_t *contents = target_note(target, words[1], (uint32_t)number(2), &size);
    return contents ? hexadecimal(contents, size) : json_null();
}

static json_t *do_distrust(void)
{
    target_distrust_file(target, words[1]);
    return json_true();
}

static json_t *do_modules(void)
{
    symbols_destroy(symbols);
    symbols =
        symbols_create(&(struct symbols_options){target_root(target), optional(1), optional(2)});
    target_report_modules(target, symbols, &error);
    return outcome(!error.cause[0]);
}

static json_t *do_module(void)
{
    module = symbols_module_defining(symbols, words[1]);
    return module ? json_string(module_path(module)) : json_null();
}

static json_t *do_contains(void)
{
    return json_boolean(module_contains_text(module, words[1]));
}

static json_t *do_dwarf(void)
{
    return outcome(module_load_dwarf(module, &error));
}

static json_t *described(struct member member, address_t structure)
{
    if (!member.exists)
        return json_null();
    return json_pack("{so si si so}", "address", integer(structure + member.offset), "size",
                     member.size, "stride", member.stride, "value",
                     integer(reader_member(&reader, structure, member)));
}

static json_t *do_variable(void)
{
    struct variable variable = module_variable(module, words[1], optional(2));
    json_t *answer = described(variable.shape, variable.address);
    if (variable.is_shrunken)
        json_object_set_new(answer, "value", integer(reader_variable(&reader, variable)));
    return answer;
}

static json_t *do_member(void)
{
    return described(module_member(module, words[1], words[2]), number(3));
}

static json_t *do_size(void)
{
    return integer(module_type_size(module, words[1]));
}

static json_t *do_enumerator(void)
{
    int64_t value;
    return module_enumerator(module, words[1], &value) ? json_integer(value) : json_null();
}

static json_t *do_function(void)
{
    return integer(module_function(module, words[1]));
}

static void count_hit(void *context)
{
    (void)context;
    hits++;
}

static void count_departure(void *context)
{
    (void)context;
    departures++;
}

static json_t *do_break(void)
{
    breakpoint = breakpoint_set(target, number(1), count_hit, count_departure, NULL, &error);
    return outcome(breakpoint);
}

static json_t *do_hits(void)
{
    return json_pack("{so so so}", "hits", integer(hits), "gone", integer(departures), "misses",
                     integer(breakpoint ? breakpoint_misses(breakpoint) : 0));
}

static json_t *do_unbreak(void)
{
    breakpoint_remove(breakpoint);
    breakpoint = NULL;
    return json_true();
}

// Drops every privilege.
static json_t *do_become(void)
{
    return json_boolean(setgid((gid_t)number(1)) == 0 && setuid((uid_t)number(1)) == 0);
}

static const struct {
    const char *name;
    json_t *(*run)(void);
} commands[] = {
    {"process", do_open},      {"core", do_open},
    {"about", do_about},       {"pause", do_pause},
    {"resume", do_resume},     {"list_running_threads", do_list_running_threads},
    {"cycle", do_cycle},       {"threads", do_threads},
    {"mappings", do_mappings}, {"read", do_read},
    {"touched", do_read},      {"cached", do_read},
    {"view", do_view},         {"string", do_string},
    {"resident", do_resident}, {"workers", do_workers},
    {"note", do_note},         {"distrust", do_distrust},
    {"modules", do_modules},   {"module", do_module},
    {"contains", do_contains}, {"dwarf", do_dwarf},
    {"variable", do_variable}, {"member", do_member},
    {"size", do_size},         {"enumerator", do_enumerator},
    {"function", do_function}, {"break", do_break},
    {"hits", do_hits},         {"unbreak", do_unbreak},
    {"become", do_become},
};

int main(void)
{
    char line[8192];
    while (fgets(line, sizeof line, stdin)) {
        char *rest = line;
        for (int i = 0; i < MAX_WORDS; i++)
            words[i] = strsep(&rest, "\t\n");
        size_t index = 0;
        while (index < COUNT_OF(commands) && strcmp(commands[index].name, words[0]) != 0)
            index++;
        if (index == COUNT_OF(commands))
            return 2;
        json_t *answer = commands[index].run();
        json_dumpf(answer, stdout, JSON_ENCODE_ANY);
        json_decref(answer);
        putchar('\n');
        fflush(stdout);
    }
    breakpoint_remove(breakpoint);
    symbols_destroy(symbols);
    reader_deinit(&reader);
    target_close(target);
    return 0;
}
