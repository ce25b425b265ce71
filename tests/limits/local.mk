# Descriptors, and the limits of a process.
check_PROGRAMS += tests/limits/test_groups
tests_limits_test_groups_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_limits_test_groups_LDADD = $(INSPECTOR_LAYERS) $(INSPECTOR_LIBS) $(CMOCKA_LIBS)

TESTS += tests/limits/test_groups tests/limits/test_allowance.py tests/limits/test_limits.py
EXTRA_DIST += tests/limits/test_allowance.py tests/limits/test_limits.py tests/limits/Limits.cs
