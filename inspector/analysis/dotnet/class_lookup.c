// Each class in a name, such as List and Order in List<Order>[], is looked up by itself among the
// definitions. So an array or a generic class is known whether or not the program has made one.
#include "inspector/analysis/dotnet/class_lookup.h"

#include "inspector/analysis/walk/walk.h"

#include <ctype.h>
#include <stdatomic.h>

struct definition {
    const char *path;
    uint32_t arity;
    bool is_in_use;
    bool is_framework, is_internal;
    bool is_value_type; // as far as is known
};

struct catalogue {
    struct class_lookup *lookup;
    struct name_set loaded; // whole names, as "System.Collections.Generic.List<Shop.Order>"
    struct name_set keys;   // of `definitions`
    VECTOR(struct definition) definitions;
    bool is_wanted_loosely; // a star stands in a name that lacks its namespace
};

// The first of these that any class has decides, so that the thousands of classes in the framework
// do not get in the way of the program's own.
enum claim {
    CLAIM_EXACT,
    CLAIM_FAMILIAR, // the program's own, or a public one in use
    CLAIM_INTERNAL, // the framework's, in use
    CLAIM_UNUSED,   // the framework's, and public
    CLAIM_UNUSED_INTERNAL,
    CLAIM_NONE,
};

static const char *spell(struct arena *arena, const struct class_name *name)
{
    text_buffer text = {0};
    class_name_append(&text, name);
    const char *copy = arena_copy(arena, text.items, text.count + 1, 1);
    vector_free(&text);
    return copy;
}

static const char *spell_definition(struct arena *arena, const char *path, uint32_t arity)
{
    // Only a damaged table has more.
    arity = min_u64(arity, MAX_CLASS_ARITY);
    return arity ? spell(arena, &(struct class_name){path, arity, .suffix = ""}) : path;
}

static struct definition *define(struct catalogue *catalogue, const char *path, uint32_t arity)
{
    size_t index =
        name_set_add(&catalogue->keys, spell_definition(&catalogue->lookup->arena, path, arity));
    if (index == catalogue->definitions.count)
        vector_push(&catalogue->definitions,
                    (struct definition){.path = path, .arity = min_u64(arity, MAX_CLASS_ARITY)});
    return &catalogue->definitions.items[index];
}

static void define_parts(struct catalogue *catalogue, const struct class_name *name,
                         bool is_value_type)
{
    struct definition *definition = define(catalogue, name->path, name->arity);
    definition->is_in_use = true;
    definition->is_value_type |= is_value_type;
    for (const struct class_name *argument = name->arguments; argument; argument = argument->next)
        define_parts(catalogue, argument, strcmp(name->path, "System.Nullable") == 0);
}

static void add_loaded(struct catalogue *catalogue, const char *text, bool is_value_type)
{
    struct arena *arena = &catalogue->lookup->arena;
    size_t known = catalogue->loaded.count;
    if (name_set_add(&catalogue->loaded, text) < known && !is_value_type)
        return;
    const struct class_name *name = class_name_parse(arena, text);
    if (name && strcmp(spell(arena, name), text) == 0)
        define_parts(catalogue, name, is_value_type);
    else
        define(catalogue, text, 0)->is_in_use = true;
}

static void add_lineage(struct catalogue *catalogue, const char *name, const char *const *bases,
                        uint32_t base_count)
{
    bool is_value_type = false;
    for (uint32_t i = 0; i < base_count; i++) {
        is_value_type |= strcmp(bases[i], "System.ValueType") == 0;
        add_loaded(catalogue, bases[i], false);
    }
    add_loaded(catalogue, name, is_value_type);
}

static bool has_assemblies(const struct heap *heap)
{
    return heap->defined_classes.count || heap->domains.count;
}

// A snapshot of format 2 has the program's declared classes, but not their arities.
static void add_declared(struct catalogue *catalogue, const struct heap *heap)
{
    struct map generic_paths = {0};
    VECTOR_EACH(definition, &catalogue->definitions)
        if (definition->arity)
            map_add(&generic_paths, hash_text(definition->path));
    VECTOR_EACH(class, &heap->loaded_classes)
        if (!class->base_count && !map_find(&generic_paths, hash_text(class->name)))
            add_loaded(catalogue, class->name, false);
    map_free(&generic_paths);
}

// Without a list of statics, as on libtenure, a class may be known only from a root's name.
static void add_classes_of_roots(struct catalogue *catalogue, const struct heap *heap)
{
    VECTOR_EACH(root, &heap->roots) {
        const char *dot =
            root->name && (root->kind == ROOT_STATIC || root->kind == ROOT_THREAD_STATIC)
                ? strrchr(root->name, '.')
                : NULL;
        if (dot)
            add_loaded(catalogue,
                       arena_format(&catalogue->lookup->arena, "%.*s", (int)(dot - root->name),
                                    root->name),
                       false);
    }
}

static void add_heap(struct catalogue *catalogue, struct heap *heap)
{
    heap_list_loaded_classes(heap);
    heap_list_defined_classes(heap);
    for (size_t i = 0; i < heap->types.count; i++) {
        struct heap_type *type = heap->types.items[i];
        heap_describe_ancestry(heap, type);
        if (type->layout.shape != SHAPE_FILLER)
            add_lineage(catalogue, type->name, type->bases, type->base_count);
    }
    VECTOR_EACH(statics, &heap->statics)
        add_loaded(catalogue, heap_name_statics(heap, statics), false);
    VECTOR_EACH(class, &heap->loaded_classes)
        if (class->base_count || !has_assemblies(heap))
            add_lineage(catalogue, class->name, class->bases, class->base_count);
    if (!has_assemblies(heap))
        add_classes_of_roots(catalogue, heap);
    if (!heap->defined_classes.count)
        add_declared(catalogue, heap);
    // The program may define a name that the framework has too, so its own come last.
    for (int own = 0; own <= 1; own++) {
        VECTOR_EACH(class, &heap->defined_classes) {
            if (class->is_framework == own)
                continue;
            struct definition *definition = define(catalogue, class->name, class->arity);
            definition->is_internal = class->is_framework && !class->is_public &&
                                      (definition->is_internal || !definition->is_framework);
            definition->is_framework = class->is_framework;
            if (own && !class->arity)
                name_set_add(&catalogue->loaded, class->name);
        }
    }
}

static enum claim claim_of(const struct class_name *typed, const struct definition *definition)
{
    if (class_definition_fit(typed, definition->path, definition->arity) == FIT_NONE)
        return CLAIM_NONE;
    bool is_exact = class_path_fit(typed->path, definition->path) == FIT_RESPELLED;
    if (definition->is_internal && !definition->is_in_use)
        return is_exact ? CLAIM_UNUSED_INTERNAL : CLAIM_NONE;
    if (is_exact)
        return CLAIM_EXACT;
    if (definition->is_internal)
        return CLAIM_INTERNAL;
    return definition->is_framework && !definition->is_in_use ? CLAIM_UNUSED : CLAIM_FAMILIAR;
}

typedef VECTOR(const struct definition *) definition_list;

static enum claim find_fits(const struct catalogue *catalogue, const struct class_name *typed,
                            definition_list *fits)
{
    enum claim best = CLAIM_NONE;
    VECTOR_EACH(definition, &catalogue->definitions) {
        enum claim claim = claim_of(typed, definition);
        if (claim < best)
            fits->count = 0;
        best = min_u64(best, claim);
        if (claim == best && claim != CLAIM_NONE)
            vector_push(fits, definition);
    }
    return best;
}

// Task is not Task<T>, though List is List<T>.
static void prefer_plain_classes(definition_list *fits)
{
    struct map plain = {0};
    VECTOR_EACH(fit, fits)
        if (!(*fit)->arity)
            map_add(&plain, hash_text((*fit)->path));
    vector_filter(fit, fits, !(*fit)->arity || !map_find(&plain, hash_text((*fit)->path)));
    map_free(&plain);
}

// T, K or TValue, as documentation has them.
static bool looks_like_parameter(const struct class_name *name)
{
    const unsigned char *path = (const unsigned char *)name->path;
    return !name->arity && !strchr(name->path, '.') && isupper(path[0]) &&
           (!path[1] || (path[0] == 'T' && (isupper(path[1]) || isdigit(path[1]))));
}

static bool refuse(struct catalogue *catalogue, const struct class_name *name,
                   const definition_list *fits)
{
    struct class_lookup *lookup = catalogue->lookup;
    lookup->outcome = fits->count ? CLASS_AMBIGUOUS : CLASS_UNKNOWN;
    lookup->culprit = spell_definition(&lookup->arena, name->path, name->arity);
    VECTOR_EACH(fit, fits)
        vector_push(&lookup->candidates,
                    spell_definition(&lookup->arena, (*fit)->path, (*fit)->arity));
    return false;
}

// Whether any class shares the first word of `name`.
static bool has_namespace(const struct catalogue *catalogue, const char *name)
{
    size_t length = strcspn(name, ".");
    VECTOR_EACH(definition, &catalogue->definitions)
        if (name[length] && strncmp(definition->path, name, length + 1) == 0)
            return true;
    return false;
}

// Gives the class its full name. `*found` stays NULL for one with a star.
static bool settle_class(struct catalogue *catalogue, struct class_name *name, bool is_argument,
                         const struct definition **found)
{
    definition_list fits = {0};
    enum claim claim = find_fits(catalogue, name, &fits);
    bool is_short = claim != CLAIM_EXACT && claim != CLAIM_UNUSED_INTERNAL;
    bool has_star = strchr(name->path, '*'), is_settled = true;
    prefer_plain_classes(&fits);
    if (is_argument && claim > CLAIM_FAMILIAR && looks_like_parameter(name)) {
        name->path = "*";
    } else if (has_star && fits.count) {
        catalogue->is_wanted_loosely |= is_short;
    } else if (fits.count == 1) {
        *found = fits.items[0];
        name->path = (*found)->path;
        if (!name->arguments)
            name->arity = (*found)->arity;
        catalogue->lookup->was_short |= is_short;
    } else if (fits.count || !class_has_keyword(name->path) ||
               !has_namespace(catalogue, name->path)) {
        is_settled = refuse(catalogue, name, &fits);
    }
    vector_free(&fits);
    return is_settled;
}

static bool settle(struct catalogue *catalogue, struct class_name *name, bool is_argument,
                   const struct definition **found)
{
    const struct definition *inner = NULL;
    struct class_name *first = name->arguments;
    if (!name->is_question && !settle_class(catalogue, name, is_argument, found))
        return false;
    for (struct class_name *argument = first; argument; argument = argument->next)
        if (!settle(catalogue, argument, true, &inner))
            return false;
    if (!name->is_question || !first)
        return true;
    bool is_value_type =
        class_has_keyword(first->path)
            ? strcmp(first->path, "System.String") != 0 && strcmp(first->path, "System.Object") != 0
            : inner && inner->is_value_type;
    // On a class, the question mark is only a note for the compiler.
    if (!is_value_type)
        *name = (struct class_name){first->path, first->arity, first->arguments, name->next,
                                    .suffix = name->suffix};
    *found = inner;
    return true;
}

static bool is_loaded(const struct catalogue *catalogue, struct class_pattern pattern)
{
    for (size_t i = 0; i < catalogue->loaded.count; i++)
        if (class_name_matches(pattern, catalogue->loaded.names[i]))
            return true;
    return false;
}

static struct class_pattern pattern_of(struct catalogue *catalogue, const struct class_name *name)
{
    const char *text = spell(&catalogue->lookup->arena, name);
    bool is_open = strchr(text, '*') || strstr(text, "<>") || strstr(text, ",>");
    return (struct class_pattern){text, .loosest = catalogue->is_wanted_loosely ? FIT_SHORT
                                                   : is_open                    ? FIT_RESPELLED
                                                                                : FIT_LITERAL};
}

static bool look_up_parts(struct catalogue *catalogue, struct class_name *name)
{
    struct class_lookup *lookup = catalogue->lookup;
    const struct definition *found = NULL;
    const struct class_name typed = *name;
    if (!settle(catalogue, name, false, &found))
        return false;
    lookup->pattern = pattern_of(catalogue, name);
    lookup->outcome = CLASS_LOADED;
    if (is_loaded(catalogue, lookup->pattern) ||
        (found && !found->is_framework && !name->arguments && !*name->suffix))
        return true;
    // More likely a class of the program's that was renamed.
    if (found && found->is_internal && !strchr(typed.path, '.') && !typed.arity &&
        lookup->was_short)
        return refuse(catalogue, &typed, &(definition_list){0});
    class_name_reverse_ranks(&lookup->arena, name);
    struct class_pattern reversed = pattern_of(catalogue, name);
    if (!name->is_keyword && is_loaded(catalogue, reversed))
        lookup->pattern = reversed;
    else
        lookup->outcome = CLASS_DEFINED;
    return true;
}

// What a snapshot of format 2 lacks is the framework's, and so not in the program's namespaces.
static bool is_in_own_namespace(const struct catalogue *catalogue, const char *name)
{
    return !text_matches("System.*", name) && !text_matches("Microsoft.*", name) &&
           !text_matches("Mono.*", name) && has_namespace(catalogue, name);
}

static bool would_know(const struct catalogue *catalogue, const struct heap *heap, const char *name)
{
    if (heap->defined_classes.count)
        return !heap->lacks_some_definitions;
    return heap->loaded_classes.count &&
           (!has_assemblies(heap) || is_in_own_namespace(catalogue, name));
}

static void look_up(struct catalogue *catalogue, const char *typed, const struct heap *heap)
{
    struct class_lookup *lookup = catalogue->lookup;
    if (is_loaded(catalogue, lookup->pattern))
        return;
    // The names of libtenure's classes are any text.
    struct class_name whole = {typed, .suffix = ""};
    struct class_name *name = class_name_parse(&lookup->arena, typed);
    definition_list fits = {0};
    if (!name || (*typed && find_fits(catalogue, &whole, &fits) <= CLAIM_FAMILIAR &&
                  !has_assemblies(heap) && !(heap->lacks & PART_DOMAINS)))
        name = &whole;
    vector_free(&fits);
    if (look_up_parts(catalogue, name) || lookup->outcome == CLASS_AMBIGUOUS)
        return;
    if (!would_know(catalogue, heap, lookup->culprit))
        lookup->outcome = CLASS_UNSURE;
    for (size_t i = 0; i < catalogue->definitions.count; i++) {
        const struct definition *definition = &catalogue->definitions.items[i];
        if (!definition->is_internal || definition->is_in_use)
            vector_push(&lookup->candidates, catalogue->keys.names[i]);
    }
}

// Most names are settled by this, without reading what the assemblies define.
static bool is_in_use(struct heap *heap, struct class_pattern pattern)
{
    for (size_t i = 0; i < heap->classes.count; i++)
        if (class_name_matches(pattern, heap->classes.names[i]))
            return true;
    heap_list_loaded_classes(heap);
    VECTOR_EACH(class, &heap->loaded_classes)
        if (class->base_count && class_name_matches(pattern, class->name))
            return true;
    return false;
}

struct class_lookup class_look_up(const char *typed, struct heap *heap, struct heap *baseline)
{
    struct class_lookup lookup = {.outcome = CLASS_LOADED};
    typed = text_typed_name(&lookup.arena, typed);
    lookup.pattern =
        (struct class_pattern){typed, .loosest = strchr(typed, '*') ? FIT_RESPELLED : FIT_LITERAL};
    if (strcmp(typed, "*") != 0 && !is_in_use(heap, lookup.pattern)) {
        struct catalogue catalogue = {.lookup = &lookup};
        if (baseline)
            add_heap(&catalogue, baseline);
        add_heap(&catalogue, heap);
        look_up(&catalogue, typed, heap);
        name_set_free(&catalogue.loaded);
        name_set_free(&catalogue.keys);
        vector_free(&catalogue.definitions);
    }
    lookup.pattern.text = arena_format(&heap->arena, "%s", lookup.pattern.text);
    return lookup;
}

struct name_search {
    const char *name;
    size_t length;
    atomic_bool is_found;
};

static void search_region(void *context, struct walk *walk)
{
    struct name_search *search = context;
    for (struct object object; !search->is_found && walk_next(walk, &object);) {
        const struct type_layout *layout = &object.type->layout;
        if (layout->shape != SHAPE_STRING || layout->element_size != 1 ||
            object.space == SPACE_LARGE)
            continue;
        // A string may count its terminator.
        uint64_t length = object_length(&object);
        if ((length == search->length || length == search->length + 1) &&
            memcmp(object.bytes + layout->elements_offset, search->name, length) == 0)
            search->is_found = true;
    }
}

static bool has_guests(const struct heap *heap)
{
    VECTOR_EACH(class, &heap->loaded_classes)
        if (class->names_guests)
            return true;
    VECTOR_EACH(type, &heap->types)
        if ((*type)->layout.name_path)
            return true;
    return false;
}

void class_lookup_ask_guests(struct class_lookup *lookup, struct heap_bytes *heap_bytes)
{
    if ((lookup->outcome != CLASS_UNKNOWN && lookup->outcome != CLASS_UNSURE) ||
        !has_guests(heap_bytes->heap))
        return;
    struct name_search search = {lookup->pattern.text, .length = strlen(lookup->pattern.text)};
    // What looks like damage in a running process is none of the answer's.
    struct heap_bytes *fresh = heap_bytes->target_has_resumed && !heap_bytes->copy
                                   ? heap_bytes_create(heap_bytes->heap, heap_bytes->target, NULL)
                                   : NULL;
    walk_heap(fresh ? fresh : heap_bytes, search_region, &search, NULL);
    heap_bytes_destroy(fresh);
    if (search.is_found)
        lookup->outcome = CLASS_LOADED;
}

void class_lookup_free(struct class_lookup *lookup)
{
    vector_free(&lookup->candidates);
    arena_free(&lookup->arena);
}
