// Shows the progress of long work on stderr, if that is a terminal.
#ifndef INSPECTOR_CLI_OUTPUT_METER_H
#define INSPECTOR_CLI_OUTPUT_METER_H

// Draws from a thread of its own, so that a terminal that blocks never holds the target up.
void meter_start(void);
// Wipes the meter's line, if it is showing. Called before anything else is written.
void meter_clear(void);

#endif
