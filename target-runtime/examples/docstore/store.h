// JSON documents as collected objects, with an index from each text to the records that hold it.
#ifndef DOCSTORE_STORE_H
#define DOCSTORE_STORE_H

#include "target-runtime/examples/example.h"

#include <jansson.h>
#include <stdio.h>

// An entry in a list of records.
struct posting {
    tenure_object header;
    tenure_ref record, next;
};

struct store_totals {
    size_t documents, records, terms, edits;
};

void store_create(tenure_thread *thread);

// The rest may be called from any attached thread.

// Copies `json` into the store, and returns `records` with the new records in front.
struct posting *store_add(tenure_thread *thread, const char *path, json_t *json,
                          struct posting *records);
// Rewrites the record's first text, and keeps the old one in a new revision.
void store_edit(tenure_thread *thread, void *record);
// Prints the texts of each record that has `text` as a value, and returns how many there are.
size_t store_find(tenure_thread *thread, const char *text, FILE *output);
struct store_totals store_totals(tenure_thread *thread);

#endif
