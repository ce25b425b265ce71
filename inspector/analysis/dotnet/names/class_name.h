// The spellings of a class's name: ours, C#'s and reflection's. Nothing here needs a heap.
#ifndef INSPECTOR_ANALYSIS_DOTNET_NAMES_CLASS_NAME_H
#define INSPECTOR_ANALYSIS_DOTNET_NAMES_CLASS_NAME_H

#include "support/text.h"

enum {
    MAX_CLASS_ARITY = 1024
};

// As we spell it: dots for nesting, and the outer classes' arguments with the inner one's.
struct class_name {
    const char *path; // "System.Collections.Generic.Dictionary.Entry"; may have stars
    uint32_t arity;
    struct class_name *arguments, *next; // a list, which is empty for List<> and List`1
    const char *suffix;                  // "[]", "[,][]", "*" or ""
    bool is_keyword;                     // it was typed as one
    bool is_question;                    // a Nullable that was typed as "Order?"
};

// NULL if it is no such name, as those of libtenure's classes need not be.
struct class_name *class_name_parse(struct arena *arena, const char *text);
void class_name_append(text_buffer *text, const struct class_name *name);
// As System.Int32 has.
bool class_has_keyword(const char *path);
// What C# calls Order[][,] is Order[,][] to the runtime and to us.
void class_name_reverse_ranks(struct arena *arena, struct class_name *name);

// From the closest to the loosest. Stars match any text in each.
enum class_fit {
    FIT_LITERAL,
    FIT_RESPELLED, // keywords, spaces, `Outer+Inner`, List<>
    FIT_SHORT,     // namespaces or outer classes are left out
    FIT_BARE,      // a generic class's arguments too
    FIT_NONE,
};

enum class_fit class_name_fit(const char *typed, const char *name);
// The same for the class alone, whatever its arguments and suffix are.
enum class_fit class_definition_fit(const struct class_name *typed, const char *path,
                                    uint32_t arity);
// The same whatever its arity is.
enum class_fit class_path_fit(const char *typed, const char *path);

#endif
