BOEHM_TESTS = tests/boehm/test_heap.py tests/boehm/test_running.py

TESTS += $(BOEHM_TESTS)
EXTRA_DIST += $(BOEHM_TESTS) tests/boehm/Traps.cs

STRESS_TARGETS += stress-boehm
.PHONY: stress-boehm
stress-boehm: all
	$(AM_TESTS_ENVIRONMENT) ATTACHES=500 $(PYTHON) -B $(srcdir)/tests/boehm/test_running.py
