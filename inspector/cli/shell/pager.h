// Output that goes to the terminal if it fits on one screen, and to the user's pager if not.
#ifndef INSPECTOR_CLI_SHELL_PAGER_H
#define INSPECTOR_CLI_SHELL_PAGER_H

#include <stdio.h>

// Writing fails once the pager has been left or the command is cancelled. fclose waits for the
// pager. The caller must survive SIGPIPE.
FILE *pager_open(void);

#endif
