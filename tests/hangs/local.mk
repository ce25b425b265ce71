HANG_TESTS = tests/hangs/test_awaits.py tests/hangs/test_crashes.py tests/hangs/test_hangs.py tests/hangs/test_readable.py \
	tests/hangs/test_processor.py tests/hangs/test_waits.py

TESTS += $(HANG_TESTS)
EXTRA_DIST += $(HANG_TESTS) \
	tests/hangs/__init__.py \
	tests/hangs/Awaits.cs \
	tests/hangs/Crashes.cs \
	tests/hangs/Hangs.cs \
	tests/hangs/Healthy.cs \
	tests/hangs/Traces.cs \
	tests/hangs/Waits.cs \
	tests/hangs/Readable.cs \
	tests/hangs/common.py \
	tests/hangs/stuck.c

STRESS_TARGETS += stress-hangs
.PHONY: stress-hangs
stress-hangs: all
	$(AM_TESTS_ENVIRONMENT) HEALTHY_LOOKS=40 EVERY_CORE=1 $(PYTHON) -B $(srcdir)/tests/hangs/test_hangs.py
