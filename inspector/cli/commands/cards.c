#include "inspector/analysis/graph/slots.h"
#include "inspector/analysis/spaces/card_survey.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/lacks.h"
#include "inspector/cli/render/shared_columns.h"

static const struct column TARGET_COLUMNS[] = {
    {"references", "References", UNIT_COUNT, MEMBER(struct young_target, references)},
    {"cards", "Cards", UNIT_COUNT, MEMBER(struct young_target, cards)},
    {"address", "Young target", UNIT_OBJECT, MEMBER(struct young_target, address)},
    {"class", "Class", UNIT_TEXT, MEMBER(struct young_target, type)},
    {0},
};

static const struct object *owner_of(const struct surveyed_slot *slot,
                                     const struct cell_context *context)
{
    const struct card_survey *survey = context->data;
    return &survey->objects.items[slot->young.owner];
}

static struct cell slot_card(const void *row, struct cell_context *context)
{
    const struct card_survey *survey = context->data;
    struct card card = survey->cards.items[((const struct surveyed_slot *)row)->card].card;
    text_format(&context->scratch, ADDRESS_FORMAT "%s", card.address,
                card.table == CARD_TABLE ? "" : " (mod-union)");
    return (struct cell){.text = context->scratch.items};
}

static struct cell slot_owner(const void *row, struct cell_context *context)
{
    return object_cell(owner_of(row, context), context);
}

static struct cell slot_field(const void *row, struct cell_context *context)
{
    const struct surveyed_slot *slot = row;
    return (struct cell){.text = slot_name(context->call->inspection->heap,
                                           owner_of(slot, context)->type, slot->young.offset,
                                           &context->scratch)};
}

static const struct column SLOT_COLUMNS[] = {
    {NULL, "Card", UNIT_TEXT, .compute = slot_card},
    {NULL, "Old object", UNIT_TEXT, .compute = slot_owner},
    {"field", "Field", UNIT_TEXT, .compute = slot_field},
    {"offset", NULL, UNIT_NUMBER, MEMBER(struct surveyed_slot, young.offset)},
    {"target", "Young target", UNIT_OBJECT, MEMBER(struct surveyed_slot, young.target)},
    {"class", "Class", UNIT_TEXT, MEMBER(struct surveyed_slot, young.type)},
    {0},
};

static void emit_card_objects(struct emitter *json, const void *row, struct cell_context *context)
{
    const struct card_survey *survey = context->data;
    const struct surveyed_card *card = row;
    size_t slot = card->first_slot, slots_end = slot + card->slot_count;
    emit_array(json, "objects");
    for (size_t owner = card->first_object; owner < card->first_object + card->object_count;
         owner++) {
        emit_object(json, NULL);
        render_members(context->call, OBJECT_COLUMNS, &survey->objects.items[owner], NULL);
        struct row_writer young = rows_begin(context->call, "young", SLOT_COLUMNS, survey);
        for (; slot < slots_end && survey->slots.items[slot].young.owner == owner; slot++)
            rows_add(&young, &survey->slots.items[slot]);
        rows_end(&young, 0);
        emit_object_end(json);
    }
    emit_array_end(json);
}

static const char *table_name(enum card_table table)
{
    return table == CARD_TABLE ? "card" : "mod-union";
}

static struct cell first_object(const void *row, struct cell_context *context)
{
    const struct card_survey *survey = context->data;
    const struct surveyed_card *card = row;
    return card->object_count ? object_cell(&survey->objects.items[card->first_object], context)
                              : (struct cell){.is_absent = true};
}

static const struct column CARD_COLUMNS[] = {
    {"address", "Card", UNIT_ADDRESS, MEMBER(struct surveyed_card, card.address)},
    {"table", "Table", UNIT_TEXT, MEMBER(struct surveyed_card, card.table), .name_of = table_name},
    {"object_count", "Objects", UNIT_COUNT, MEMBER(struct surveyed_card, object_count)},
    {NULL, "First object", UNIT_TEXT, .compute = first_object},
    {.emit = emit_card_objects},
    {0},
};

// JSON nests each card's references in it. Text lists the references, and then the other cards.
static void print_details(const struct call *call, const struct card_survey *survey)
{
    if (survey->references)
        output_section(call->output, "By card");
    render_table(call, NULL, SLOT_COLUMNS, FIRST_ROWS(&survey->slots, survey->references), survey);
    if (survey->idle)
        output_section(call->output, "Marked, with no young target");
    struct row_writer idle = rows_begin(call, NULL, CARD_COLUMNS, survey);
    VECTOR_EACH(card, &survey->cards)
        if (!card->slot_count)
            rows_add(&idle, card);
    rows_end(&idle, survey->idle);
}

static bool run_cards(struct call *call)
{
    if (!call_inspect(call, (struct plan){.parts = PART_CARDS}))
        return false;
    if (call_answer_if_lacking(call, PART_CARDS))
        return true;
    const struct heap *heap = call->inspection->heap;
    struct card_survey survey =
        card_survey_take(call->inspection->heap_bytes, call->output->row_limit);
    emit_unsigned(call->json, "card_size", card_size(heap));
    emit_unsigned(call->json, "marked", heap->cards.count);
    emit_unsigned(call->json, "mod_union", survey.mod_union);
    emit_unsigned(call->json, "references", survey.references);
    output_line(call->output, "%s of %s marked (%s in mod-union tables), with %s into the nursery.",
                label_counted(heap->cards.count, "card", "cards").text,
                label_size(card_size(heap)).text, label_count(survey.mod_union).text,
                label_counted(survey.references, "reference", "references").text);
    if (survey.references)
        output_section(call->output, "By target");
    render_table(call, "targets", TARGET_COLUMNS, ROWS(&survey.targets), NULL);
    if (call->json)
        render_table(call, "cards", CARD_COLUMNS, ROWS(&survey.cards), &survey);
    else
        print_details(call, &survey);
    card_survey_free(&survey);
    return true;
}

const struct command CARDS_COMMAND = {
    .name = "cards",
    .summary = "marked cards, and the young objects they lead to",
    .example = "cards",
    .run = run_cards,
};
