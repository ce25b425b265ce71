# Sick and healthy programs, by which `diagnose` is scored. A new cases_*.py needs no line here.
TESTS += tests/corpus/test_quick.py
EXTRA_DIST += tests/corpus

.PHONY: check-diagnosis
check-diagnosis: all
	$(AM_TESTS_ENVIRONMENT) $(PYTHON) -B $(srcdir)/tests/corpus/score.py
