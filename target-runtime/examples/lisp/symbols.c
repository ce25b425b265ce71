// Symbols and global variables. The table is weak, so a symbol that nothing uses is collected.
#include "target-runtime/examples/lisp/lisp.h"

#include <err.h>
#include <stdlib.h>

enum {
    LEAST_CAPACITY = 64
};

static const tenure_class *table_class;
static void *table;        // open addressing; a slot is NULL, a symbol or a tombstone
static size_t slots_taken; // by either of the last two

struct global {
    tenure_value value;
    struct global *earlier;
};

static struct global *globals;

void create_symbol_table(void)
{
    table_class =
        define_class((tenure_class_spec){.name = "SymbolTable", .element_type = TENURE_WEAK_VALUE});
    require(tenure_add_root("symbol-table", &table));
    table = new_array(thread, table_class, LEAST_CAPACITY);
}

// NULL unless the slot holds a symbol.
static struct symbol *symbol_at(void *symbols, size_t index)
{
    void *value = load((tenure_value *)tenure_elements(symbols) + index);
    return (tenure_value)value == TOMBSTONE ? NULL : value;
}

// The slot that has the symbol, or else the empty one where it belongs.
static tenure_value *find_slot(const char *name, size_t length)
{
    tenure_value *slots = tenure_elements(table);
    for (size_t i = hash_bytes(name, length);; i++) {
        i %= tenure_length(table);
        struct symbol *symbol = symbol_at(table, i);
        if (!load(&slots[i]) || (symbol && text_equals(tenure_load(&symbol->name), name, length)))
            return &slots[i];
    }
}

static void insert(struct symbol *symbol)
{
    void *name = tenure_load(&symbol->name);
    store(find_slot(tenure_elements(name), tenure_length(name)), symbol);
    slots_taken++;
}

size_t count_symbols(void)
{
    size_t count = 0;
    for (size_t i = 0; i < tenure_length(table); i++)
        count += symbol_at(table, i) != NULL;
    return count;
}

// This drops the tombstones, so the table may shrink.
static void rebuild_table(void)
{
    void *old = table;
    table = new_array(thread, table_class, LEAST_CAPACITY + 4 * count_symbols());
    slots_taken = 0;
    for (size_t i = 0; i < tenure_length(old); i++)
        if (symbol_at(old, i))
            insert(symbol_at(old, i));
}

struct symbol *intern(const char *name, size_t length)
{
    struct symbol *symbol = load(find_slot(name, length));
    if (symbol)
        return symbol;
    symbol = new_object(thread, symbol_class);
    tenure_store(&symbol->name, new_text(thread, name, length));
    if (2 * slots_taken >= tenure_length(table))
        rebuild_table();
    insert(symbol);
    return symbol;
}

void *global_value(struct symbol *symbol)
{
    if (!symbol->global)
        fail("nothing is defined as", symbol);
    return (void *)*symbol->global;
}

// Each global is a root of its own, so that pinspect can call it by its Lisp name.
void define_global(struct symbol *symbol, void *value)
{
    if (!symbol->global) {
        struct global *global = malloc(sizeof *global);
        if (!global)
            errx(EXIT_FAILURE, "out of memory");
        *global = (struct global){.earlier = globals};
        globals = global;
        symbol->global = &global->value;
        char *name = c_string(tenure_load(&symbol->name));
        require(tenure_add_range(name, symbol->global, sizeof *symbol->global, TENURE_VALUES));
        require(tenure_handle_new(symbol, TENURE_STRONG));
        free(name);
    }
    *symbol->global = (tenure_value)value;
}

void free_globals(void)
{
    while (globals) {
        struct global *earlier = globals->earlier;
        free(globals);
        globals = earlier;
    }
}
