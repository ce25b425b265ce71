// What can go wrong in finding and reading debug information.
#ifndef SYMBOLS_ERRORS_H
#define SYMBOLS_ERRORS_H

enum symbols_error {
    ERROR_CANNOT_OPEN_DEBUG_FILE = 0x100,
    ERROR_WRONG_DEBUG_FILE,
    ERROR_NO_DWZ_FILE,
    ERROR_DEBUG_COMPRESSION,
    ERROR_DAMAGED_DEBUG_INFORMATION,
    ERROR_NO_DEBUG_INFORMATION,
};

#endif
