#include "inspector/analysis/walk/class_pattern.h"

#include "support/text.h"

#include <ctype.h>

static bool opens_arguments(const char *at)
{
    return at[0] == '[' && at[1] && !strchr("],*", at[1]);
}

static const char *respell(text_buffer *ours, const char *at, int depth);

// Each argument is `Name`, or `[Name, Assembly, Version=...]`.
static const char *respell_arguments(text_buffer *ours, const char *at, int depth)
{
    for (const char *separator = "<"; *at == '[' || *at == ','; separator = ",") {
        text_format(ours, "%s", separator);
        at += 1 + strspn(at + 1, " ");
        bool is_qualified = *at == '[';
        at = respell(ours, at + is_qualified, depth + 1);
        if (is_qualified) {
            at += strcspn(at, "]");
            at += *at == ']';
        }
    }
    text_format(ours, ">");
    return at + (*at == ']');
}

// Our names have dots for nesting and all the arguments at the end. A generic class that is given
// no arguments keeps its arity there, summed over the nesting. Returns the end of the name.
static const char *respell(text_buffer *ours, const char *at, int depth)
{
    unsigned long arity = 0;
    for (;;) {
        if (*at == '`' && isdigit((unsigned char)at[1])) {
            char *end;
            arity += strtoul(at + 1, &end, 10);
            at = end;
        } else if (arity && opens_arguments(at) && depth < MAX_NAME_NESTING) {
            at = respell_arguments(ours, at, depth);
            arity = 0;
        } else if (arity && (!*at || strchr("[*,]", *at))) {
            if (*at != '*' || !strchr("+/", at[-1]))
                text_format(ours, "`%lu", arity);
            arity = 0;
        } else if (!*at || (depth && strchr(",]", *at))) {
            return at;
        } else {
            size_t length = *at == '[' ? strcspn(at, "]") + (strchr(at, ']') != NULL) : 1;
            text_append(ours, strchr("+/", *at) ? "." : at, length);
            at += length;
        }
    }
}

// "List<System.String>[]" becomes "List`1[]". The compiler's own names have brackets too, but at
// the start of a word.
static void append_with_arity(text_buffer *open, const char *name)
{
    const char *start = name;
    while ((start = strchr(start, '<')) && (start == name || strchr(".<", start[-1])))
        start++;
    const char *end = start ? strrchr(start, '>') : NULL;
    if (!end)
        return;
    unsigned arity = 1;
    int depth = 0;
    for (const char *at = start; at < end; at++) {
        depth += (*at == '<' || *at == '[') - (*at == '>' || *at == ']');
        arity += depth == 1 && *at == ',';
    }
    text_format(open, "%.*s`%u%s", (int)(start - name), name, arity, end + 1);
}

bool class_name_matches(const char *pattern, const char *name)
{
    if (text_matches(pattern, name))
        return true;
    if (!strpbrk(pattern, "+/`"))
        return false;
    text_buffer ours = {0}, open = {0};
    respell(&ours, pattern, 0);
    append_with_arity(&open, name);
    bool matches = text_matches(text_string(&ours), name) ||
                   (open.count && text_matches(text_string(&ours), open.items));
    vector_free(&ours);
    vector_free(&open);
    return matches;
}

bool class_pattern_matches(struct heap *heap, struct class_pattern pattern, struct heap_type *type)
{
    bool matches = class_name_matches(pattern.text, type->name);
    if (matches || !pattern.includes_derived)
        return matches;
    pthread_mutex_lock(&heap->type_lock);
    heap_describe_ancestry(heap, type);
    pthread_mutex_unlock(&heap->type_lock);
    for (uint32_t i = 0; i < type->base_count && !matches; i++)
        matches = class_name_matches(pattern.text, type->bases[i]);
    return matches;
}

bool *types_matching(struct heap *heap, struct class_pattern pattern)
{
    bool *matches = memory_new(heap->types.count, sizeof *matches);
    for (size_t i = 0; i < heap->types.count; i++)
        matches[i] = class_pattern_matches(heap, pattern, heap->types.items[i]);
    return matches;
}

bool class_pattern_is_known(struct heap *heap, struct class_pattern pattern)
{
    if (strcmp(pattern.text, "*") == 0)
        return true;
    // A base class is loaded, whether or not its subclasses are asked for.
    pattern.includes_derived = !heap->lacks_class_details;
    for (size_t i = 0; i < heap->classes.count; i++)
        if (class_name_matches(pattern.text, heap->classes.names[i]))
            return true;
    heap_list_loaded_classes(heap);
    VECTOR_EACH(class, &heap->loaded_classes)
        if (class_name_matches(pattern.text, class->name))
            return true;
    for (size_t i = 0; i < heap->types.count; i++)
        if (class_pattern_matches(heap, pattern, heap->types.items[i]))
            return true;
    return false;
}
