// Each open descriptor with the object that owns it and the field that holds that object.
#ifndef INSPECTOR_ANALYSIS_LEAKS_DESCRIPTORS_H
#define INSPECTOR_ANALYSIS_LEAKS_DESCRIPTORS_H

#include "inspector/analysis/inspection/inspection.h"

// Who has a descriptor. All is zero if no object does.
struct keeper {
    const char *class_name; // of the stream or socket
    bool is_reachable;      // otherwise it was dropped undisposed, and waits for its finalizer
    // The rest is set if it is reachable.
    const char *holder;  // the field to fix, or a root's name
    const char *field;   // the program's last field on the way, if that is another
    const char *wrapper; // the class that the program has, such as a Process, if that is another
};

struct owned_descriptor {
    struct descriptor descriptor;
    address_t address; // of its owner; 0 if it has none
    struct keeper keeper;
    size_t group; // its index
};

enum likeness {
    LIKE_NONE,
    LIKE_NAME,
    LIKE_PEER,
    LIKE_LOCAL_ADDRESS,
    LIKE_DIRECTORY,
};

// Those of one kind and state that have the same holder.
struct descriptor_group {
    enum descriptor_kind kind;
    const char *state;
    struct keeper keeper;
    uint64_t count;
    size_t first; // its descriptors are together, from this one on
    // What more than half of them have in common. It is the target's text.
    enum likeness likeness;
    const char *common;
    uint64_t alike;
};

struct descriptor_survey {
    VECTOR(struct owned_descriptor) descriptors; // by group, then by number
    VECTOR(struct descriptor_group) groups;      // the largest first
};

// Needs the object graph. If the heap lacks the kernel's table, it lists what the objects have
// open. The texts last as long as the heap. The caller frees it even if this fails.
bool descriptors_survey(struct inspection *inspection, struct descriptor_survey *survey,
                        struct error *error);
void descriptor_survey_free(struct descriptor_survey *survey);

const char *descriptor_kind_name(unsigned kind);

#endif
