// Where SQLite keeps its sorts and temporary tables: in pages, which are held to the allowance.
#ifndef INSPECTOR_ANALYSIS_SQL_TEMPORARY_STORE_H
#define INSPECTOR_ANALYSIS_SQL_TEMPORARY_STORE_H

#include "support/error.h"

#include <stdint.h>

// The name of a VFS that opens only temporary files.
const char *temporary_store_register(void);
// Beyond this, a statement fails with SQLITE_FULL.
void temporary_store_limit(uint64_t bytes);
// Says why a statement did. Always false.
bool temporary_store_explain(struct error *error);

#endif
