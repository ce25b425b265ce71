#include "inspector/analysis/dotnet/tasks/locals.h"

enum {
    MAX_CLOSURES = 64
};

// In the order in which they are listed.
enum role {
    ROLE_THIS,
    ROLE_ARGUMENT,
    ROLE_LOCAL,
    ROLE_PLUMBING,
};

struct variable_name {
    enum role role;
    const char *start;
    size_t length;
};

static struct variable_name between(enum role role, const char *name, size_t skipped,
                                    const char *ends)
{
    return (struct variable_name){role, name + skipped, strcspn(name + skipped, ends)};
}

// Roslyn hoists a local as "<total>5__2", mcs as "<total>__0", and Visual Basic as
// "$VB$ResumableLocal_total$0".
static struct variable_name read_name(const char *name)
{
    static const char BASIC_ARGUMENT[] = "$VB$Local_", BASIC_LOCAL[] = "$VB$ResumableLocal_";
    if (!strcmp(name, "<>4__this") || !strcmp(name, "$this") || !strcmp(name, "$VB$Me"))
        return between(ROLE_THIS, "this", 0, "");
    if (!strpbrk(name, "<$"))
        return between(ROLE_ARGUMENT, name, 0, "");
    if (text_starts_with(name, BASIC_ARGUMENT))
        return between(ROLE_ARGUMENT, name, strlen(BASIC_ARGUMENT), "");
    struct variable_name local = {0};
    if (text_starts_with(name, BASIC_LOCAL))
        local = between(ROLE_LOCAL, name, strlen(BASIC_LOCAL), "$");
    else if (text_matches("<*>5__*", name) || text_matches("<*>__*", name))
        local = between(ROLE_LOCAL, name, 1, ">$");
    return local.length ? local : (struct variable_name){.role = ROLE_PLUMBING};
}

bool value_is_state_machine(struct value value)
{
    return value_find_field(value, "$builder|<>t__builder|$Builder");
}

static bool is_closure(struct value value)
{
    static const char *const PATTERNS[] = {"*.<>c__DisplayClass*", "*.<>c",       "*.<>c<*",
                                           "*>c__AnonStorey*",     "*>c__async*", "*._Closure$__*"};
    if (value.form != FORM_OBJECT && (value.form != FORM_INLINE || !value.type->field_count))
        return false;
    const char *name = value_class_name(value);
    for (size_t i = 0; i < COUNT_OF(PATTERNS); i++)
        if (text_matches(PATTERNS[i], name))
            return true;
    return false;
}

struct found_variable {
    struct variable_name name;
    size_t scope; // 0 for the machine itself
    struct value slot;
};

struct search {
    struct values *values;
    VECTOR(struct value) scopes;
    VECTOR(struct found_variable) found;
    struct map visited;
};

// A captured argument stays in the machine too, but only the closure's copy is kept up to date.
static void add_variable(struct search *search, struct found_variable variable)
{
    VECTOR_EACH(known, &search->found) {
        if (known->name.role == ROLE_LOCAL || variable.name.role == ROLE_LOCAL || known->scope ||
            !variable.scope || known->name.length != variable.name.length ||
            memcmp(known->name.start, variable.name.start, known->name.length) != 0)
            continue;
        if (variable.name.role == ROLE_ARGUMENT)
            known->slot = variable.slot;
        return;
    }
    if (variable.scope && variable.name.role == ROLE_ARGUMENT)
        variable.name.role = ROLE_LOCAL;
    vector_push(&search->found, variable);
}

static void read_scope(struct search *search, size_t scope)
{
    struct value owner = search->scopes.items[scope];
    uint32_t count;
    const struct field *fields = value_fields(owner, &count);
    // mcs gives a closure a copy of the machine, of which only `this` stays true.
    bool is_copy = scope && value_is_state_machine(owner);
    for (uint32_t i = 0; i < count && values_step(search->values); i++) {
        struct variable_name name = read_name(fields[i].name);
        if (is_copy && name.role != ROLE_THIS && !text_matches("<>f__ref*", fields[i].name))
            continue;
        struct value slot = value_field_slot(search->values, owner, &fields[i]);
        bool may_lead_on = name.role == ROLE_THIS || name.role == ROLE_PLUMBING;
        struct value inner = may_lead_on ? value_follow(search->values, slot) : slot;
        if (may_lead_on && is_closure(inner)) {
            if (search->scopes.count <= MAX_CLOSURES &&
                (inner.form == FORM_INLINE || map_add(&search->visited, inner.object.address)))
                vector_push(&search->scopes, inner);
        } else if (name.role != ROLE_PLUMBING) {
            add_variable(search, (struct found_variable){name, scope, slot});
        }
    }
}

struct locals locals_read(struct values *values, struct value machine)
{
    struct search search = {.values = values};
    vector_push(&search.scopes, machine);
    map_add(&search.visited, machine.object.address);
    for (size_t scope = 0; scope < search.scopes.count; scope++)
        read_scope(&search, scope);

    struct locals locals = {0};
    struct map uses = {0};
    for (enum role role = ROLE_THIS; role < ROLE_PLUMBING; role++) {
        VECTOR_EACH(found, &search.found) {
            if (found->name.role != role)
                continue;
            const char *name =
                arena_format(&locals.arena, "%.*s", (int)found->name.length, found->name.start);
            uint64_t number = ++*map_at(&uses, hash_text(name));
            if (number > 1 && role == ROLE_THIS)
                continue;
            if (number > 1)
                name = arena_format(&locals.arena, "%s#%" PRIu64, name, number);
            vector_push(&locals.list, (struct local){name, found->slot});
        }
    }
    map_free(&uses);
    map_free(&search.visited);
    vector_free(&search.scopes);
    vector_free(&search.found);
    return locals;
}

void locals_free(struct locals *locals)
{
    vector_free(&locals->list);
    arena_free(&locals->arena);
}
