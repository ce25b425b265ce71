# The graph algorithms and the command line, whichever collector is read.
ANALYSIS_UNIT_TESTS = tests/analysis/test_digraph tests/analysis/test_support
check_PROGRAMS += $(ANALYSIS_UNIT_TESTS)
tests_analysis_test_digraph_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_analysis_test_digraph_LDADD = $(INSPECTOR_LAYERS) $(INSPECTOR_LIBS) $(CMOCKA_LIBS)
tests_analysis_test_support_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_analysis_test_support_LDADD = support/libsupport.a $(INSPECTOR_LIBS) $(CMOCKA_LIBS)

ANALYSIS_PYTHON_TESTS = \
	tests/analysis/test_command_line.py \
	tests/analysis/test_large_heaps.py \
	tests/analysis/test_random_heaps.py
TESTS += $(ANALYSIS_UNIT_TESTS) $(ANALYSIS_PYTHON_TESTS)
EXTRA_DIST += $(ANALYSIS_PYTHON_TESTS) tests/analysis/__init__.py tests/analysis/builder.c \
	tests/analysis/built.py
