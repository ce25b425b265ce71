// The streams, sockets and handles that have a descriptor open.
#ifndef INSPECTOR_ANALYSIS_DOTNET_DESCRIPTOR_OWNERS_H
#define INSPECTOR_ANALYSIS_DOTNET_DESCRIPTOR_OWNERS_H

#include "inspector/analysis/dotnet/instances.h"

// Several objects may claim one number. In ascending order of their right to it.
enum claim_strength {
    CLAIM_BORROWS, // a stream that will not close it
    CLAIM_HANDLE,  // a SafeHandle, which is the owner only if nothing wraps it
    CLAIM_OWNS,
};

struct descriptor_claim {
    int32_t fd;
    node_t node;
    enum claim_strength strength;
    enum descriptor_kind kind; // as far as its class tells: a file, a pipe, a socket or inotify
};

typedef VECTOR(struct descriptor_claim) descriptor_claim_list;

// Unreachable objects too, in no order.
descriptor_claim_list descriptor_claims_find(const struct graph *graph, struct values *values);
// Whether the kernel's descriptor is of a kind that the object could have.
bool claim_fits(const struct descriptor_claim *claim, const struct descriptor *descriptor);
// The path that a stream was opened with, through text_name; NULL if the owner has none.
const char *owner_path(struct values *values, struct value owner, struct arena *arena);

#endif
