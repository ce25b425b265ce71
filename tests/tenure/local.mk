# Tests of libtenure itself.
TENURE_UNIT_TESTS = \
	tests/tenure/test_cliffs \
	tests/tenure/test_control \
	tests/tenure/test_marking \
	tests/tenure/test_pretenuring \
	tests/tenure/test_records \
	tests/tenure/test_roots \
	tests/tenure/test_setup \
	tests/tenure/test_sleepers \
	tests/tenure/test_spaces \
	tests/tenure/test_strips \
	tests/tenure/test_tracing \
	tests/tenure/test_values \
	tests/tenure/test_walkable
check_PROGRAMS += $(TENURE_UNIT_TESTS)
TESTS += $(TENURE_UNIT_TESTS) $(TENURE_SCRIPT_TESTS)

TENURE_TEST_SOURCES = tests/tenure/support.c tests/tenure/support.h
TENURE_TEST_LIBS = target-runtime/libtenure.la $(CMOCKA_LIBS)
tests_tenure_test_cliffs_SOURCES = tests/tenure/test_cliffs.c $(TENURE_TEST_SOURCES)
tests_tenure_test_cliffs_LDADD = $(TENURE_TEST_LIBS)
tests_tenure_test_control_SOURCES = tests/tenure/test_control.c $(TENURE_TEST_SOURCES)
tests_tenure_test_control_LDADD = $(TENURE_TEST_LIBS)
tests_tenure_test_marking_SOURCES = tests/tenure/test_marking.c $(TENURE_TEST_SOURCES)
tests_tenure_test_marking_LDADD = $(TENURE_TEST_LIBS)
tests_tenure_test_pretenuring_SOURCES = tests/tenure/test_pretenuring.c $(TENURE_TEST_SOURCES)
tests_tenure_test_pretenuring_LDADD = $(TENURE_TEST_LIBS)
tests_tenure_test_records_SOURCES = tests/tenure/test_records.c $(TENURE_TEST_SOURCES)
tests_tenure_test_records_LDADD = $(TENURE_TEST_LIBS)
tests_tenure_test_roots_SOURCES = tests/tenure/test_roots.c $(TENURE_TEST_SOURCES)
tests_tenure_test_roots_LDADD = $(TENURE_TEST_LIBS)
tests_tenure_test_setup_SOURCES = tests/tenure/test_setup.c $(TENURE_TEST_SOURCES)
tests_tenure_test_setup_LDADD = $(TENURE_TEST_LIBS)
tests_tenure_test_sleepers_SOURCES = tests/tenure/test_sleepers.c $(TENURE_TEST_SOURCES)
tests_tenure_test_sleepers_LDADD = $(TENURE_TEST_LIBS)
tests_tenure_test_spaces_SOURCES = tests/tenure/test_spaces.c $(TENURE_TEST_SOURCES)
tests_tenure_test_spaces_LDADD = $(TENURE_TEST_LIBS)
tests_tenure_test_strips_SOURCES = tests/tenure/test_strips.c $(TENURE_TEST_SOURCES)
tests_tenure_test_strips_LDADD = $(TENURE_TEST_LIBS)
tests_tenure_test_tracing_SOURCES = tests/tenure/test_tracing.c $(TENURE_TEST_SOURCES)
tests_tenure_test_tracing_LDADD = $(TENURE_TEST_LIBS)
tests_tenure_test_values_SOURCES = tests/tenure/test_values.c $(TENURE_TEST_SOURCES)
tests_tenure_test_values_LDADD = $(TENURE_TEST_LIBS)
tests_tenure_test_walkable_SOURCES = tests/tenure/test_walkable.c $(TENURE_TEST_SOURCES)
tests_tenure_test_walkable_LDADD = $(TENURE_TEST_LIBS)

AM_TESTS_ENVIRONMENT += export TENURE_CPPFLAGS='$(TENURE_CPPFLAGS)';
TENURE_SCRIPT_TESTS = \
	tests/tenure/test_docs.py \
	tests/tenure/test_hosts.py \
	tests/tenure/test_mistakes.py \
	tests/tenure/test_probes.py \
	tests/tenure/test_shapes.py \
	tests/tenure/test_stress.py
EXTRA_DIST += $(TENURE_SCRIPT_TESTS) tests/tenure/probed.c tests/tenure/starve.c \
	tests/tenure/building.py \
	tests/tenure/hosts/exceptions.cc \
	tests/tenure/hosts/exhaust.c \
	tests/tenure/hosts/grouped.c \
	tests/tenure/hosts/host.h \
	tests/tenure/hosts/late_finalizer.c \
	tests/tenure/hosts/locals.c \
	tests/tenure/hosts/loops.c \
	tests/tenure/hosts/reload.c \
	tests/tenure/hosts/spinner.c \
	tests/tenure/hosts/stale.c \
	tests/tenure/hosts/starved.c \
	tests/tenure/hosts/width.c \
	tests/tenure/shapes/generate.py \
	tests/tenure/shapes/run.c \
	tests/tenure/shapes/shapes.h \
	tests/tenure/stress/check.c \
	tests/tenure/stress/fibers.c \
	tests/tenure/stress/fork.c \
	tests/tenure/stress/main.c \
	tests/tenure/stress/model.c \
	tests/tenure/stress/operations.c \
	tests/tenure/stress/sleepers.c \
	tests/tenure/stress/stress.h

STRESS_TARGETS += stress-tenure
.PHONY: stress-tenure
stress-tenure: target-runtime/libtenure.la
	$(AM_TESTS_ENVIRONMENT) STRESS_SEEDS=9 STRESS_OPERATIONS=500000 \
		$(PYTHON) -B $(srcdir)/tests/tenure/test_stress.py

STRESS_TARGETS += stress-shapes
.PHONY: stress-shapes
stress-shapes: target-runtime/libtenure.la
	$(AM_TESTS_ENVIRONMENT) SHAPES=4000 $(PYTHON) -B $(srcdir)/tests/tenure/test_shapes.py
