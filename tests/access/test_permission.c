// The diagnoses that depend on machine-wide settings, which a test may not change.
#include "inspector/access/process/permission.h"
#include "inspector/cli/output/remedies.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static struct permission_facts own_process(void)
{
    return (struct permission_facts){
        .pid = 77,
        .status = {.users = {1000, 1000, 1000}, .groups = {100, 100, 100}},
        .our_user = 1000,
        .our_group = 100,
        .is_dumpable = true,
        .yama_scope = 1,
    };
}

static void expect_diagnosis(const struct permission_facts *facts, const char *cause,
                             const char *remedy)
{
    struct error error;
    assert_false(permission_diagnose(facts, &error));
    assert_non_null(strstr(error.cause, cause));
    assert_non_null(strstr(remedy_for(&error), remedy));
}

static void yama_is_named_with_its_setting(void **state)
{
    (void)state;
    struct permission_facts facts = own_process();
    expect_diagnosis(&facts, "Yama restricts ptrace (kernel.yama.ptrace_scope is 1)",
                     "ptrace_scope=0");
    facts.yama_scope = 3;
    facts.is_privileged = true;
    expect_diagnosis(&facts, "ptrace_scope is 3", "--core");
}

static void yama_is_not_blamed_for_other_causes(void **state)
{
    (void)state;
    struct permission_facts facts = own_process();
    facts.is_dumpable = false;
    expect_diagnosis(&facts, "not dumpable", "sudo");
    facts.status.groups[1] = 5;
    expect_diagnosis(&facts, "another group", "sudo");
    facts.status.users[2] = 0;
    expect_diagnosis(&facts, "another user (root, uid 0)", "as that user");
    facts.is_privileged = true;
    expect_diagnosis(&facts, "security module", "SYS_PTRACE");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(yama_is_named_with_its_setting),
        cmocka_unit_test(yama_is_not_blamed_for_other_causes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
