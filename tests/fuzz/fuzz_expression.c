// The input is an expression for `check`.
#include "inspector/analysis/findings/budget.h"
#include "support/text.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *expression = strndup((const char *)data, size);
    struct budget budget;
    struct error error = {0};
    size_t column = 0;
    if (budget_parse(expression, &budget, &column, &error)) {
        budget_allows(&budget, INT64_MIN);
        text_matches(budget.pattern, expression);
        free(budget.pattern);
    } else {
        REQUIRE(error.kind == ERROR_USAGE && error.cause[0] && column <= strlen(expression));
    }
    free(expression);
    return 0;
}
