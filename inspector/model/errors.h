// What can go wrong with the heap's description, or with a snapshot of it.
#ifndef INSPECTOR_MODEL_ERRORS_H
#define INSPECTOR_MODEL_ERRORS_H

enum model_error {
    ERROR_HEAP_DAMAGED = 0x300,
    ERROR_PAST_A_LIMIT,
    ERROR_SNAPSHOT_TOO_BIG,
    ERROR_SNAPSHOT_TOO_NEW,
    ERROR_SNAPSHOT_DAMAGED,
};

#endif
