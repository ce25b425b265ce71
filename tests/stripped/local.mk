# Tests of reading a Mono that has no debug information.
check_PROGRAMS += tests/stripped/scan tests/stripped/tamper
tests_stripped_scan_SOURCES = tests/stripped/scan.c
tests_stripped_scan_LDADD = $(INSPECTOR_LAYERS) $(INSPECTOR_LIBS)
tests_stripped_tamper_SOURCES = tests/stripped/tamper.c
tests_stripped_tamper_LDADD = $(INSPECTOR_LAYERS) $(INSPECTOR_LIBS)

TESTS += tests/stripped/test_memory_limits.py tests/stripped/test_stripped.py
EXTRA_DIST += tests/stripped/test_memory_limits.py tests/stripped/test_stripped.py \
	tests/stripped/whole_suite.py

# Every Mono test, on stripped copies of the runtimes at hand, or on other Debian releases' own.
STRIPPED_SUITE = $(AM_TESTS_ENVIRONMENT) $(PYTHON) -B $(srcdir)/tests/stripped/whole_suite.py
.PHONY: check-stripped check-stripped-debian
check-stripped: all
	$(STRIPPED_SUITE)
check-stripped-debian: all
	$(STRIPPED_SUITE) bullseye trixie

STRESS_TARGETS += stress-memory-limits
.PHONY: stress-memory-limits
stress-memory-limits: all
	$(AM_TESTS_ENVIRONMENT) STRESS=1 $(PYTHON) -B $(srcdir)/tests/stripped/test_memory_limits.py
