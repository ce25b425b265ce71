# Following a running process: sampled allocations, and pauses.
PROFILE_TESTS = \
	tests/profile/test_pauses.py \
	tests/profile/test_refusals.py \
	tests/profile/test_sites.py

TESTS += $(PROFILE_TESTS)
EXTRA_DIST += $(PROFILE_TESTS) \
	tests/profile/Allocators.cs \
	tests/profile/allocators.c \
	tests/profile/profiled.py \
	tests/profile/without_perf.c

STRESS_TARGETS += stress-profile
.PHONY: stress-profile
stress-profile: all
	$(AM_TESTS_ENVIRONMENT) STRESS=1 $(PYTHON) -B $(srcdir)/tests/profile/test_sites.py
