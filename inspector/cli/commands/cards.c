#include "inspector/analysis/spaces/cards.h"
#include "inspector/analysis/graph/slots.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/describe.h"

struct showing {
    const struct call *call;
    struct heap *heap;
    struct walk *walk;
    struct card_contents contents;
    text_buffer field;
};

static bool read_cards(struct heap_bytes *heap_bytes, void *context, struct error *error)
{
    (void)context, (void)error;
    cards_prepare(heap_bytes);
    return true;
}

static const char *table_name(enum card_table table)
{
    return table == CARD_TABLE ? "card" : "mod-union";
}

static const char *field_of(struct showing *showing, const struct young_slot *slot)
{
    return slot_name(showing->heap, showing->contents.objects.items[slot->owner].type, slot->offset,
                     &showing->field);
}

static void emit_card_objects(struct showing *showing)
{
    struct emitter *json = showing->call->json;
    const struct card_contents *contents = &showing->contents;
    emit_array(json, "objects");
    for (size_t owner = 0, next = 0; owner < contents->objects.count; owner++) {
        emit_object(json, NULL);
        emit_object_members(json, &contents->objects.items[owner]);
        emit_array(json, "young");
        for (; next < contents->young.count && contents->young.items[next].owner == owner; next++) {
            const struct young_slot *slot = &contents->young.items[next];
            emit_object(json, NULL);
            emit_string(json, "field", field_of(showing, slot));
            emit_unsigned(json, "offset", slot->offset);
            emit_address(json, "target", slot->target);
            emit_string(json, "class", slot->type ? slot->type->name : NULL);
            emit_object_end(json);
        }
        emit_array_end(json);
        emit_object_end(json);
    }
    emit_array_end(json);
}

static void emit_cards(struct showing *showing)
{
    struct emitter *json = showing->call->json;
    emit_unsigned(json, "card_size", card_size(showing->heap));
    emit_array(json, "cards");
    for (size_t i = 0; i < call_rows(showing->call, showing->heap->cards.count); i++) {
        const struct card *card = &showing->heap->cards.items[i];
        card_read(showing->walk, card, &showing->contents);
        emit_object(json, NULL);
        emit_address(json, "address", card->address);
        emit_string(json, "table", table_name(card->table));
        emit_card_objects(showing);
        emit_object_end(json);
    }
    emit_array_end(json);
}

static void add_slot_row(struct table *table, struct showing *showing, const struct card *card,
                         const struct young_slot *slot)
{
    const struct output *output = table->output;
    const struct object *owner = &showing->contents.objects.items[slot->owner];
    struct label owner_address = label_address(output, owner->address);
    table_row(table, ADDRESS_FORMAT "%s\t%s %s\t%s\t%s %s", card->address,
              card->table == CARD_TABLE ? "" : " (mod-union)", owner_address.text,
              owner->type->name, field_of(showing, slot), label_address(output, slot->target).text,
              slot->type ? slot->type->name : "(no object)");
}

static void print_idle_cards(struct showing *showing, uint64_t count)
{
    const struct output *output = showing->call->output;
    output_section(output, "Marked, with no young target");
    struct table table = table_begin(output, "Card\tTable\t>Objects\tFirst object");
    VECTOR_EACH(card, &showing->heap->cards) {
        if (table_is_full(&table))
            break;
        card_read(showing->walk, card, &showing->contents);
        const object_list *objects = &showing->contents.objects;
        if (!showing->contents.young.count)
            table_row(&table, ADDRESS_FORMAT "\t%s\t%zu\t%s %s", card->address,
                      table_name(card->table), objects->count,
                      objects->count ? label_address(output, objects->items[0].address).text : "",
                      objects->count ? objects->items[0].type->name : "");
    }
    table_end(&table, count);
}

static void print_cards(struct showing *showing)
{
    const struct output *output = showing->call->output;
    uint64_t slots = 0, idle = 0, mod_union = 0;
    VECTOR_EACH(card, &showing->heap->cards) {
        card_read(showing->walk, card, &showing->contents);
        slots += showing->contents.young.count;
        idle += !showing->contents.young.count;
        mod_union += card->table == CARD_MOD_UNION;
    }
    output_line(output, "%s of %s marked (%s in mod-union tables), with %s into the nursery.",
                label_counted(showing->heap->cards.count, "card", "cards").text,
                label_size(card_size(showing->heap)).text, label_count(mod_union).text,
                label_counted(slots, "reference", "references").text);
    if (slots)
        output_section(output, NULL);
    struct table table = table_begin(output, "Card\tOld object\tField\tYoung target");
    VECTOR_EACH(card, &showing->heap->cards) {
        if (table_is_full(&table))
            break;
        card_read(showing->walk, card, &showing->contents);
        VECTOR_EACH(slot, &showing->contents.young)
            if (!table_is_full(&table))
                add_slot_row(&table, showing, card, slot);
    }
    table_end(&table, slots);
    if (idle)
        print_idle_cards(showing, idle);
}

static bool run_cards(struct call *call)
{
    if (!call_inspect(call, (struct plan){.parts = PART_CARDS, .prepare = read_cards}))
        return false;
    struct showing showing = {.call = call,
                              .heap = call->inspection->heap,
                              .walk = walk_create(call->inspection->heap_bytes)};
    (call->json ? emit_cards : print_cards)(&showing);
    walk_destroy(showing.walk);
    card_contents_free(&showing.contents);
    vector_free(&showing.field);
    return true;
}

const struct command CARDS_COMMAND = {
    .name = "cards",
    .summary = "marked cards, and the young objects they lead to",
    .example = "cards",
    .run = run_cards,
};
