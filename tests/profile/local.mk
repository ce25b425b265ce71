# Following a running process: sampled time and allocations, and pauses.
check_PROGRAMS += tests/profile/record_hits tests/profile/replay_hits
tests_profile_record_hits_SOURCES = tests/profile/record_hits.c
tests_profile_record_hits_LDADD = $(INSPECTOR_LAYERS) $(INSPECTOR_LIBS)
tests_profile_record_hits_LDFLAGS = $(RECORDED_CALLS:%=-Wl,--wrap=%)
RECORDED_CALLS = weights_add_hit weights_add_off_time weights_start_counting weights_add_reading \
	weights_finish site_table_uncount_thread estimates_fill_profile
tests_profile_replay_hits_SOURCES = tests/profile/replay_hits.c
tests_profile_replay_hits_LDADD = $(INSPECTOR_LAYERS) $(INSPECTOR_LIBS)

PROFILE_TESTS = \
	tests/profile/test_cpu.py \
	tests/profile/test_estimator.py \
	tests/profile/test_pauses.py \
	tests/profile/test_refusals.py \
	tests/profile/test_sites.py

TESTS += $(PROFILE_TESTS)
EXTRA_DIST += $(PROFILE_TESTS) \
	tests/profile/Allocators.cs \
	tests/profile/Workers.cs \
	tests/profile/allocators.c \
	tests/profile/profiled.py \
	tests/profile/record.py \
	tests/profile/recordings \
	tests/profile/without_perf.c \
	tests/profile/workers.c

STRESS_TARGETS += stress-profile
.PHONY: stress-profile
stress-profile: all
	$(AM_TESTS_ENVIRONMENT) STRESS=1 $(PYTHON) -B $(srcdir)/tests/profile/test_sites.py
	$(AM_TESTS_ENVIRONMENT) STRESS=1 $(PYTHON) -B $(srcdir)/tests/profile/test_cpu.py
