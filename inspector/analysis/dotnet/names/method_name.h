// Methods that a compiler made up, named as the source has them.
#ifndef INSPECTOR_ANALYSIS_DOTNET_NAMES_METHOD_NAME_H
#define INSPECTOR_ANALYSIS_DOTNET_NAMES_METHOD_NAME_H

#include "support/text.h"

// "Shop.Api.Save" for an async method or iterator "Shop.Api.<Save>d__3.MoveNext", or for its class.
// "Shop.Api.Save (lambda)" for a lambda in that method, and "Shop.Api.Save.Load" for a local
// function. Any other name is returned as it is.
const char *method_name_in_source(struct arena *arena, const char *name);

#endif
