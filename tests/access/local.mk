# Tests of symbols/ and inspector/access/, and of the promise that the target is left unharmed.
check_PROGRAMS += tests/access/probe tests/access/test_permission
tests_access_probe_SOURCES = tests/access/probe.c inspector/cli/output/remedies.c
tests_access_test_permission_SOURCES = tests/access/test_permission.c inspector/cli/output/remedies.c
tests_access_probe_LDADD = $(INSPECTOR_LAYERS) $(INSPECTOR_LIBS)
tests_access_test_permission_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_access_test_permission_LDADD = $(INSPECTOR_LAYERS) $(INSPECTOR_LIBS) $(CMOCKA_LIBS)

ACCESS_TESTS = \
	tests/access/test_breakpoint.py \
	tests/access/test_cores.py \
	tests/access/test_departure.py \
	tests/access/test_failed_writes.py \
	tests/access/test_harmless.py \
	tests/access/test_process.py \
	tests/access/test_symbols.py \
	tests/access/test_targets.py
TESTS += tests/access/test_permission $(ACCESS_TESTS)
EXTRA_DIST += $(ACCESS_TESTS) \
	tests/access/__init__.py \
	tests/access/common.py \
	tests/access/elf_core.py \
	tests/access/interlude.c \
	tests/access/interlude.py \
	tests/access/Resident.cs \
	tests/access/resident.c \
	tests/access/residents.py \
	tests/access/shapes.c \
	tests/access/shapes_host.c \
	tests/access/shapes.h \
	tests/access/subject.c

.PHONY: stress-access
STRESS_TARGETS += stress-access
stress-access: tests/access/probe
	$(AM_TESTS_ENVIRONMENT) for test in process breakpoint harmless; do \
		STRESS=1 $(PYTHON) -B $(srcdir)/tests/access/test_$$test.py || exit; done
