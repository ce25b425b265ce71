// Every analysis of a heap, for the targets that damage one.
#ifndef TESTS_FUZZ_ANALYSE_H
#define TESTS_FUZZ_ANALYSE_H

#include "inspector/analysis/blame/path_groups.h"
#include "inspector/analysis/capture/capture.h"
#include "inspector/analysis/findings/diagnosis.h"
#include "inspector/analysis/findings/verify.h"
#include "inspector/analysis/leaks/native_causes.h"
#include "inspector/analysis/roots/pins.h"
#include "inspector/analysis/spaces/cards.h"

static inline void analyse_graph(struct inspection *inspection)
{
    struct error error;
    if (!inspection_shortest_paths(inspection, &error))
        return;
    fault_list faults = {0};
    verify_heap(inspection->graph, &faults, &error);
    vector_free(&faults);
    struct path_groups path_groups = {0};
    path_groups_find(inspection->graph, inspection->shortest_paths, EVERY_CLASS, &path_groups,
                     &error);
    vector_free(&path_groups.groups);
    struct diagnosis diagnosis = {0};
    diagnosis_make(inspection, &diagnosis, &error);
    diagnosis_free(&diagnosis);
}

static inline void analyse_fields(struct inspection *inspection)
{
    struct heap *heap = inspection->heap;
    for (size_t i = 0; i < heap->types.count; i++)
        heap_describe_type(heap, heap->types.items[i]);
}

static inline void analyse_pins(struct inspection *inspection)
{
    struct pins pins = pins_find(inspection->heap_bytes);
    pins_fragmentation(inspection->heap, &pins);
    pins_free(&pins);
}

static inline void analyse_cards(struct inspection *inspection)
{
    struct walk *walk = walk_create(inspection->heap_bytes);
    VECTOR_EACH(card, &inspection->heap->cards) {
        struct card_contents contents = {0};
        card_read(walk, card, &contents);
        card_contents_free(&contents);
    }
    walk_destroy(walk);
}

static inline void analyse_native(struct inspection *inspection)
{
    struct error error;
    struct native_causes causes;
    native_causes_find(inspection, &causes, &error);
}

static inline void analyse_everything(struct inspection *inspection)
{
    analyse_fields(inspection);
    analyse_pins(inspection);
    analyse_cards(inspection);
    analyse_graph(inspection);
    analyse_native(inspection);
}

// What one command would read and work out.
struct question {
    const char *name;
    struct plan plan;
    void (*analyse)(struct inspection *inspection); // may be NULL
};

static const struct question QUESTIONS[] = {
    {"everything", {.parts = PART_ALL, .extent = EXTENT_WHOLE}, analyse_everything},
    {"census", {.extent = EXTENT_CENSUS}, NULL},
    {"fields", {.extent = EXTENT_CENSUS}, analyse_fields},
    {"pins", {.parts = PART_THREADS | PART_PINNING_ROOTS | PART_LAST_PINS}, analyse_pins},
    {"roots", {.parts = PARTS_FOR_GRAPH}, analyse_pins},
    {"cards", {.parts = PART_CARDS}, analyse_cards},
    {"native", {.parts = PARTS_FOR_GRAPH | PART_NATIVE, .extent = EXTENT_GRAPH}, analyse_native},
    {"spaces", {.parts = PART_AREAS}, NULL},
};

// False if the heap cannot be read at all.
static inline bool ask(struct decoder *decoder, const struct question *question)
{
    struct error error;
    struct inspection *inspection = inspection_take(decoder, &question->plan, &error);
    if (!inspection)
        return false;
    if (question->analyse)
        question->analyse(inspection);
    inspection_destroy(inspection);
    return true;
}

static inline bool analyse(struct decoder *decoder)
{
    return ask(decoder, &QUESTIONS[0]);
}

#endif
