#include "symbols/code/clues.h"

#include "support/sort.h"

enum {
    HEAD_SIZE = sizeof(uint32_t),
    STRUCTURE_ALIGNMENT = 8,
};

static const struct reference *first_reference(const struct clue_search *search,
                                               const struct code_function *function)
{
    return search->code.references.items + function->first;
}

static const struct reference *end_of_references(const struct clue_search *search,
                                                 const struct code_function *function)
{
    return first_reference(search, function) + function->count;
}

static address_t entry_of(const struct code_function *function)
{
    return (function->owner ? function->owner : function)->range.start;
}

struct clue_search clue_search_begin(struct module *module)
{
    struct clue_search search = {.code = code_references_read(module)};
    VECTOR_EACH(function, &search.code.functions) {
        for (uint32_t i = function->first; i < function->first + function->count; i++) {
            const struct reference *reference = &search.code.references.items[i];
            const uint8_t *head =
                section_bytes(&search.code.image.constants, reference->target, HEAD_SIZE);
            if (head && reference->kind == REFERENCE_ADDRESS)
                vector_push(&search.strings, (struct string_use){load_u32(head), i, function});
        }
    }
    return search;
}

void clue_search_end(struct clue_search *search)
{
    code_references_free(&search->code);
    vector_free(&search->strings);
}

static bool has(const address_list *set, address_t address)
{
    if (!set->count || address < set->items[0] || address > set->items[set->count - 1])
        return false;
    return set->items[vector_count_starting_by(set, address) - 1] == address;
}

static bool is_wanted(const struct clue_search *search, const struct clue *clue,
                      const struct reference *reference)
{
    const struct file_image *image = &search->code.image;
    struct range region = clue->region == REGION_VARIABLES ? image->variables
                          : clue->region == REGION_CODE    ? image->text.range
                                                           : image->constants.range;
    return reference->kind & clue->kinds && range_contains(region, reference->target) &&
           (!clue->width || reference->width == clue->width) &&
           (!clue->value || reference->immediate == clue->value);
}

static void add_targets(const struct clue_search *search, const struct clue *clue,
                        const struct reference *from, const struct reference *end,
                        address_list *found)
{
    for (; from < end; from++) {
        if (!is_wanted(search, clue, from))
            continue;
        vector_push(found, from->target);
        if (clue->kind == CLUE_TARGET_AFTER || clue->kind == CLUE_FIRST_TARGET)
            return;
    }
}

static void follow_string_use(const struct clue_search *search, const struct clue *clue,
                              const struct string_use *use, address_list *found)
{
    const struct reference *from = &search->code.references.items[use->reference], *to = from;
    const struct reference *end = end_of_references(search, use->function);
    if (clue->kind == CLUE_SAYING) {
        vector_push(found, entry_of(use->function));
    } else if (clue->kind == CLUE_TARGET_AFTER) {
        add_targets(search, clue, from + 1, end, found);
    } else {
        const struct reference *string = from;
        while (from > first_reference(search, use->function) && from[-1].kind != REFERENCE_CALL)
            from--;
        while (to < end && to->kind != REFERENCE_CALL)
            to++;
        add_targets(search, clue, from, string, found);
        add_targets(search, clue, string + 1, to, found);
    }
}

static void follow_string(const struct clue_search *search, const struct clue *clue,
                          address_list *found)
{
    uint32_t head = load_u32((const uint8_t *)clue->text);
    size_t length = strlen(clue->text);
    VECTOR_EACH(use, &search->strings) {
        if (use->head != head)
            continue;
        const uint8_t *text =
            section_bytes(&search->code.image.constants,
                          search->code.references.items[use->reference].target, length);
        if (text && memcmp(text, clue->text, length) == 0)
            follow_string_use(search, clue, use, found);
    }
}

static void add_users(const struct clue_search *search, unsigned kinds, const address_list *targets,
                      address_list *found)
{
    if (!targets->count)
        return;
    address_t lowest = targets->items[0], span = targets->items[targets->count - 1] - lowest;
    const struct code_function *function = search->code.functions.items;
    const struct reference *references = search->code.references.items;
    for (size_t i = 0, count = search->code.references.count; i < count; i++) {
        if (references[i].target - lowest > span || !(references[i].kind & kinds) ||
            !has(targets, references[i].target))
            continue;
        while (function->first + function->count <= i)
            function++;
        vector_push(found, entry_of(function));
    }
}

static size_t count_users(const struct clue_search *search, address_t target)
{
    address_list users = {0};
    add_users(search, REFERENCE_ANY, &(address_list){&target, 1, 1}, &users);
    addresses_sort_unique(&users);
    size_t count = users.count;
    vector_free(&users);
    return count;
}

static bool holds(const struct clue_search *search, const struct clue *clue, address_t place)
{
    const uint8_t *bytes =
        section_bytes(&search->code.image.data, place + clue->number, sizeof(uint32_t));
    return bytes && range_contains(search->code.image.data.range, place) &&
           load_u32(bytes) == (uint32_t)clue->value;
}

static bool only_returns(const struct file_image *image, address_t function)
{
    // ret; rep ret; endbr64, ret
    static const char *const BODIES[] = {"\xc3", "\xf3\xc3", "\xf3\x0f\x1e\xfa\xc3"};
    for (size_t i = 0; i < COUNT_OF(BODIES); i++) {
        const uint8_t *code = section_bytes(&image->text, function, strlen(BODIES[i]));
        if (code && memcmp(code, BODIES[i], strlen(BODIES[i])) == 0)
            return true;
    }
    return false;
}

// For the kinds that take each address of their one part by itself.
static void follow_address(const struct clue_search *search, const struct clue *clue,
                           address_t address, address_list *found)
{
    if (clue->kind == CLUE_MOVED) {
        vector_push(found, address + clue->number);
    } else if (clue->kind == CLUE_RARE) {
        if (count_users(search, address) <= (size_t)clue->number)
            vector_push(found, address);
    } else if (clue->kind == CLUE_EMPTY) {
        if (only_returns(&search->code.image, address))
            vector_push(found, address);
    } else if (clue->kind == CLUE_SHORT) {
        const struct code_function *function = code_function_at(&search->code, address);
        if (function && range_size(function->range) <= (uint64_t)clue->number)
            vector_push(found, address);
    } else {
        const struct code_function *function = code_function_at(&search->code, address);
        for (unsigned part = 0; part < 2 && function; part++, function = function->cold_part)
            add_targets(search, clue, first_reference(search, function),
                        end_of_references(search, function), found);
    }
}

// NOLINTBEGIN(misc-no-recursion): clues are constants, a few levels deep
static void narrow(const struct clue_search *search, const struct clue *part, bool keeps_matches,
                   address_list *found)
{
    bool is_test = part->kind == CLUE_HOLDING;
    address_list other = is_test ? (address_list){0} : clue_follow(search, part);
    size_t kept = 0;
    VECTOR_EACH(address, found)
        if ((is_test ? holds(search, part, *address) : has(&other, *address)) == keeps_matches)
            found->items[kept++] = *address;
    found->count = is_test || other.count ? kept : 0;
    vector_free(&other);
}

static void follow_parts(const struct clue_search *search, const struct clue *clue,
                         address_list *found)
{
    for (size_t i = 0; i < MAX_CLUE_PARTS && clue->parts[i]; i++) {
        if (i && clue->kind != CLUE_EITHER) {
            narrow(search, clue->parts[i], clue->kind == CLUE_ALL, found);
            continue;
        }
        address_list part = clue_follow(search, clue->parts[i]);
        if (clue->kind == CLUE_USERS) {
            add_users(search, clue->kinds, &part, found);
        } else {
            VECTOR_EACH(address, &part) {
                if (clue->kind >= CLUE_ALL)
                    vector_push(found, *address);
                else
                    follow_address(search, clue, *address, found);
            }
        }
        vector_free(&part);
    }
}

address_list clue_follow(const struct clue_search *search, const struct clue *clue)
{
    const struct file_image *image = &search->code.image;
    address_list found = {0};
    if (clue->kind == CLUE_EXPORTED) {
        address_t function = module_exported(image->module, clue->text);
        if (function)
            vector_push(&found, function - image->bias);
    } else if (clue->kind == CLUE_HOLDING) {
        for (address_t place = align_up(image->data.range.start, STRUCTURE_ALIGNMENT);
             place < image->data.range.end; place += STRUCTURE_ALIGNMENT)
            if (holds(search, clue, place))
                vector_push(&found, place);
    } else if (clue->text) {
        follow_string(search, clue, &found);
    } else {
        follow_parts(search, clue, &found);
    }
    addresses_sort_unique(&found);
    return found;
}
// NOLINTEND(misc-no-recursion)
