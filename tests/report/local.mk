TESTS += tests/report/test_report.py
EXTRA_DIST += \
	tests/report/__init__.py \
	tests/report/browser.py \
	tests/report/Carts.cs \
	tests/report/heaps.c \
	tests/report/test_report.py

STRESS_TARGETS += stress-report
.PHONY: stress-report
stress-report: all
	$(AM_TESTS_ENVIRONMENT) FULL_SIZE=1 $(PYTHON) -B $(srcdir)/tests/report/test_report.py Budget
