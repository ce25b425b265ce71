MONO_TESTS = \
	tests/mono/test_census.py \
	tests/mono/test_churn.py \
	tests/mono/test_fields.py \
	tests/mono/test_hosts.py \
	tests/mono/test_oddities.py \
	tests/mono/test_prefetch.py \
	tests/mono/test_pins.py \
	tests/mono/test_roots.py \
	tests/mono/test_threads.py \
	tests/mono/test_values.py \
	tests/mono/test_unloading.py \
	tests/mono/test_watch.py

TESTS += $(MONO_TESTS)
EXTRA_DIST += $(MONO_TESTS) \
	tests/mono/Census.cs \
	tests/mono/Churn.cs \
	tests/mono/Driver.cs \
	tests/mono/Fields.cs \
	tests/mono/Large.cs \
	tests/mono/Leaks.cs \
	tests/mono/Prefetch.cs \
	tests/mono/Oddities.cs \
	tests/mono/Pins.cs \
	tests/mono/Stacks.cs \
	tests/mono/Values.cs \
	tests/mono/Unloading.cs \
	tests/mono/host.c \
	tests/mono/monotest.py

STRESS_TARGETS += stress-mono stress-releases
.PHONY: stress-mono stress-releases
stress-releases:
	EVERY_MONO=1 $(MAKE) $(AM_MAKEFLAGS) check \
		TESTS="$$(cd $(srcdir) && echo $$(grep -l @on_one_mono tests/*/test_*.py))"
stress-mono: all
	$(AM_TESTS_ENVIRONMENT) ATTACHES=1000 $(PYTHON) -B $(srcdir)/tests/mono/test_churn.py
	$(AM_TESTS_ENVIRONMENT) UNWIND_STOPS=300 $(PYTHON) -B $(srcdir)/tests/mono/test_threads.py
