# libFuzzer targets, and a pinspect, built by clang under ASan and UBSan.
# A new target is one file, tests/fuzz/NAME.c, named here and run from test_fuzzers.py.
FUZZ_TARGETS = fuzz_core fuzz_expression fuzz_heap fuzz_notes fuzz_snapshot fuzz_symbols fuzz_values

FUZZ_TESTS = tests/fuzz/test_damage.py tests/fuzz/test_fuzzers.py
TESTS += $(FUZZ_TESTS)
EXTRA_DIST += $(FUZZ_TESTS) $(FUZZ_TARGETS:%=tests/fuzz/%.c) tests/fuzz/__init__.py \
	tests/fuzz/analyse.h tests/fuzz/fuzz.h tests/fuzz/sanitized.py

SANITIZED = tests/fuzz/sanitized-build
SANITIZED_CC = $(CLANG) -std=c11 -pthread -gline-tables-only \
	-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
sanitized_objects = $(patsubst %.c,$(SANITIZED)/%.o,$(filter %.c,$(1)))
SANITIZED_LAYERS = $(call sanitized_objects, \
	$(foreach layer,$(INSPECTOR_LAYERS),$($(subst /,_,$(layer:.a=_a))_SOURCES)))
FUZZERS = $(FUZZ_TARGETS:%=$(SANITIZED)/%)

# Tracing comparisons halves the speed, and helps only in code that parses the input's own bytes.
INPUT_PARSERS = inspector/access/core/% inspector/access/notes.c inspector/snapshot/% %/budget.c \
	%/expression.c %/mdb.c %/portable_pdb.c
comparison_flags = $(if $(filter $(INPUT_PARSERS),$*.c),,-fno-sanitize-coverage=trace-cmp)
# Optimising triples the time to compile, and pays only in the loops over objects and bytes.
INNER_LOOPS = $(INPUT_PARSERS) support/% inspector/model/% inspector/access/reader.c \
	inspector/access/target.c inspector/analysis/walk/% inspector/analysis/graph/% \
	$(addprefix inspector/decoder/,cards.c common.c tenure/% mono/sgen/% mono/boehm/%)
optimisation_flags = $(if $(filter $(INNER_LOOPS),$*.c),-O2,-O0)

$(SANITIZED)/%.o: %.c
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(SANITIZED_CC) $(comparison_flags) $(optimisation_flags) \
		$(DEFS) -I. $(AM_CPPFLAGS) $(CPPFLAGS) -MMD -MP -c -o $@ $<
$(SANITIZED)/libinspector.a: $(SANITIZED_LAYERS)
	$(AM_V_AR)rm -f $@ && $(AR) qcs $@ $^
$(SANITIZED)/pinspect: $(call sanitized_objects,$(pinspect_SOURCES)) $(SANITIZED)/libinspector.a
	$(AM_V_CCLD)$(SANITIZED_CC) $(LDFLAGS) -o $@ $^ $(INSPECTOR_LIBS)
$(FUZZERS): $(SANITIZED)/%: $(SANITIZED)/tests/fuzz/%.o $(SANITIZED)/libinspector.a
	$(AM_V_CCLD)$(SANITIZED_CC) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(INSPECTOR_LIBS)
-include $(shell find $(SANITIZED) -name '*.d' 2>/dev/null)

if HAVE_LIBFUZZER
SANITIZED_TOOLS = $(FUZZERS) $(SANITIZED)/pinspect
endif
check_DATA = $(SANITIZED_TOOLS)

# Each test case is one process at a time, so two run side by side. The longest come first.
FUZZ_STRESS_CASES = \
	fuzzers.py:Fuzzers.test_mono_heap fuzzers.py:Fuzzers.test_libtenure_heap damage.py:Damage \
	$(foreach case,boehm_heap core notes symbols expression libtenure_snapshot mono_snapshot \
		boehm_snapshot, \
		fuzzers.py:Fuzzers.test_$(case))
.PHONY: stress-fuzz clean-sanitized
STRESS_TARGETS += stress-fuzz
stress-fuzz: $(SANITIZED_TOOLS)
	$(AM_TESTS_ENVIRONMENT) echo $(FUZZ_STRESS_CASES:%=$(srcdir)/tests/fuzz/test_%) | tr : ' ' | \
		STRESS=1 xargs -n 2 -P 2 $(PYTHON) -B

mostlyclean-local: clean-sanitized
clean-sanitized:
	rm -rf $(SANITIZED)
