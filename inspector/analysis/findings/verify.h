// Checking that the heap is sound.
#ifndef INSPECTOR_ANALYSIS_FINDINGS_VERIFY_H
#define INSPECTOR_ANALYSIS_FINDINGS_VERIFY_H

#include "inspector/analysis/graph/graph.h"

enum fault_kind {
    FAULT_BAD_HEADER,
    FAULT_BAD_BLOCK,
    FAULT_BROKEN_FREE_LIST,
    FAULT_DANGLING_REFERENCE,
    FAULT_MISSING_BARRIER,
};

struct fault {
    address_t address; // of the object or the block
    enum fault_kind kind;
    struct heap_type *type; // NULL for a block, or if the header names none
    uint64_t offset;        // of the slot
    uint64_t value;         // the reference, link, word or size at fault
    const char *problem;    // of a free list: what is wrong with the link
};

typedef VECTOR(struct fault) fault_list;

// By address. Needs PART_CARDS and PART_THREADS.
bool verify_heap(const struct graph *graph, fault_list *faults, struct error *error);

const char *fault_kind_name(enum fault_kind kind);
static inline bool fault_has_slot(const struct fault *fault)
{
    return fault->kind == FAULT_DANGLING_REFERENCE || fault->kind == FAULT_MISSING_BARRIER;
}

#endif
