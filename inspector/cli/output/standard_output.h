// Making sure that an answer which could not be written never passes for one that was.
#ifndef INSPECTOR_CLI_OUTPUT_STANDARD_OUTPUT_H
#define INSPECTOR_CLI_OUTPUT_STANDARD_OUTPUT_H

#include <stdbool.h>

// Call before any file is opened, which could otherwise take the place of a closed standard stream.
void standard_streams_prepare(void);

// Flushes stdout, and remembers why if that fails.
void standard_output_flush(void);

// Flushes stdout, and complains if anything written since the last check was lost. A reader that
// has seen enough and closed its pipe is no loss.
bool standard_output_check(void);

#endif
