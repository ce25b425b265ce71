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
	tests/analysis/test_races.py \
	tests/analysis/test_random_heaps.py \
	tests/analysis/test_regular_heaps.py
TESTS += $(ANALYSIS_UNIT_TESTS) $(ANALYSIS_PYTHON_TESTS)
EXTRA_DIST += $(ANALYSIS_PYTHON_TESTS) tests/analysis/__init__.py tests/analysis/builder.c \
	tests/analysis/built.py tests/analysis/Regular.cs

# A pinspect under ThreadSanitizer. Only what runs on several threads is compiled again for it.
RACE_CHECKED = tests/analysis/race-checked-build
RACE_CHECKED_CC = $(CLANG) -std=c11 -pthread -O1 -gline-tables-only -fsanitize=thread
RACE_CHECKED_FILES = inspector/access/reader.c inspector/access/target.c inspector/model/heap.c \
	inspector/model/type.c support/map.c support/memory.c support/parallel.c \
	$(filter $(addprefix inspector/analysis/,walk/%.c graph/%.c findings/verify.c sql/class_index.c \
	waste/%.c blame/ownership.c blame/path_tree.c inspection/%.c leaks/holder_table.c), \
	$(inspector_libanalysis_a_SOURCES))

$(RACE_CHECKED)/%.o: %.c
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(RACE_CHECKED_CC) $(DEFS) -I. $(AM_CPPFLAGS) $(CPPFLAGS) -MMD -MP -c -o $@ $<
$(RACE_CHECKED)/pinspect: $(RACE_CHECKED_FILES:%.c=$(RACE_CHECKED)/%.o) $(pinspect_OBJECTS) $(INSPECTOR_LAYERS)
	$(AM_V_CCLD)$(RACE_CHECKED_CC) $(LDFLAGS) -o $@ $^ $(INSPECTOR_LIBS)
-include $(shell find $(RACE_CHECKED) -name '*.d' 2>/dev/null)

if HAVE_LIBFUZZER
check_DATA += $(RACE_CHECKED)/pinspect
endif

.PHONY: clean-race-checked
mostlyclean-local: clean-race-checked
clean-race-checked:
	rm -rf $(RACE_CHECKED)
