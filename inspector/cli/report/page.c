#include "inspector/cli/report/sections.h"

#include <sys/random.h>

// local.mk makes this file depend on those that it embeds.
#define EMBEDDED(file) ".incbin \"inspector/cli/report/page/" file "\"\n"
#define EMBED(name, files)                                                                         \
    extern const char(name)[];                                                                     \
    __asm__(".pushsection .rodata\n" #name ":\n" files ".byte 0\n.popsection")

EMBED(PAGE_HTML, EMBEDDED("page.html"));
EMBED(PAGE_STYLE, EMBEDDED("page.css"));
EMBED(PAGE_SCRIPT, EMBEDDED("common.js") EMBEDDED("names.js") EMBEDDED("findings.js")
                       EMBEDDED("treemap.js") EMBEDDED("maps.js") EMBEDDED("classes.js"));

// In page.html, a name between two '@' stands for a part of the page.
text_buffer page_render(const json_t *data)
{
    // The page's policy runs only what carries this, which no name in the target can foresee.
    uint64_t nonce = 0;
    (void)!getrandom(&nonce, sizeof nonce, 0);
    text_buffer page = {0};
    char *template = memory_format("%s", PAGE_HTML), *rest = template;
    while (rest) {
        text_format(&page, "%s", strsep(&rest, "@"));
        const char *part = rest ? strsep(&rest, "@") : "";
        if (strcmp(part, "nonce") == 0)
            text_format(&page, "%016" PRIx64, nonce);
        else if (strcmp(part, "style") == 0)
            text_format(&page, "%s", PAGE_STYLE);
        else if (strcmp(part, "script") == 0)
            text_format(&page, "%s", PAGE_SCRIPT);
        else if (strcmp(part, "data") == 0)
            data_append(&page, data);
    }
    free(template);
    return page;
}
