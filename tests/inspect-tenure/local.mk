# pinspect on libtenure, end to end. The tests compile their own fixtures.
INSPECT_TENURE_TESTS = \
	tests/inspect-tenure/test_builds.py \
	tests/inspect-tenure/test_churn.py \
	tests/inspect-tenure/test_examples.py \
	tests/inspect-tenure/test_heap.py \
	tests/inspect-tenure/test_languages.py \
	tests/inspect-tenure/test_liveness.py \
	tests/inspect-tenure/test_pins.py \
	tests/inspect-tenure/test_records.py \
	tests/inspect-tenure/test_tables.py \
	tests/inspect-tenure/test_verify.py \
	tests/inspect-tenure/test_watch.py

TESTS += $(INSPECT_TENURE_TESTS)
EXTRA_DIST += $(INSPECT_TENURE_TESTS) \
	tests/inspect-tenure/churn.c \
	tests/inspect-tenure/guest.c \
	tests/inspect-tenure/layout-1.tar.xz \
	tests/inspect-tenure/layout-2.tar.xz \
	tests/inspect-tenure/layout-3.tar.xz \
	tests/inspect-tenure/layout-4.tar.xz \
	tests/inspect-tenure/layout-5.tar.xz \
	tests/inspect-tenure/puppet.c tests/inspect-tenure/puppet.py \
	tests/inspect-tenure/tables.c \
	tests/inspect-tenure/vandal.c

STRESS_TARGETS += stress-inspect-tenure
.PHONY: stress-inspect-tenure
stress-inspect-tenure: all
	$(AM_TESTS_ENVIRONMENT) ATTACHES=1000 $(PYTHON) -B $(srcdir)/tests/inspect-tenure/test_churn.py
	$(AM_TESTS_ENVIRONMENT) STRESS=1 $(PYTHON) -B $(srcdir)/tests/inspect-tenure/test_builds.py
