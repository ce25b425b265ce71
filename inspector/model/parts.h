// The parts of a heap. A command asks only for those that it needs, because they are read while the
// target waits, and a heap says which of them it lacks.
#ifndef INSPECTOR_MODEL_PARTS_H
#define INSPECTOR_MODEL_PARTS_H

// Snapshots depend on these numbers. Add a part at the end, and its words to cli/lacks.c; the
// snapshots that were written without it then lack it.
enum heap_part {
    PART_THREADS = 1 << 0,       // threads, with their frames
    PART_PINNING_ROOTS = 1 << 1, // conservative roots, pinned handles, cemented; needs threads
    PART_ROOTS = 1 << 2,         // all other roots and handles
    PART_FINALIZERS = 1 << 3,
    PART_CARDS = 1 << 4, // cards, and cemented
    PART_LAST_PINS = 1 << 5,
    PART_AREAS = 1 << 6, // areas, and the threads' stacks without their frames
    PART_RECORDS = 1 << 7,
    PART_STATICS = 1 << 8,
    PART_DOMAINS = 1 << 9,
    PART_WAITS = 1 << 10,    // execution, and each thread's wait and fault; needs threads
    PART_MONITORS = 1 << 11, // execution.monitors; needs waits
    PART_ANCESTRY = 1 << 12, // each type's base classes and assembly; read when they are used
    PART_NURSERY = 1 << 13,  // always read
    PART_NATIVE = 1 << 14, // malloc's blocks, which analysis reads; brings areas and statics along
    PART_DESCRIPTORS = 1 << 15, // descriptors, and quotas
    PART_ACTIVITY = 1 << 16,    // execution.activity, which takes a moment; needs waits
};

enum {
    PART_COUNT = 17,
    PART_ALL = (1 << PART_COUNT) - 1,
};

// Why a heap lacks a part.
enum lack {
    LACK_NONE,
    LACK_IN_RUNTIME, // there is no such thing, so an answer without it is whole
    LACK_IN_CORE,
    LACK_IN_OLDER_SNAPSHOT,
    LACK_IN_FORMAT_1,
    LACK_IN_BUILD, // its layout could be worked out only in part
};

#endif
