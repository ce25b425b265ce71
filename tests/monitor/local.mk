MONITOR_TESTS = tests/monitor/test_crashes.py tests/monitor/test_monitor.py tests/monitor/test_ps.py

TESTS += $(MONITOR_TESTS)
EXTRA_DIST += $(MONITOR_TESTS) \
	tests/monitor/__init__.py \
	tests/monitor/Service.cs \
	tests/monitor/common.py \
	tests/monitor/service.c

STRESS_TARGETS += stress-monitor
.PHONY: stress-monitor
stress-monitor: all
	$(AM_TESTS_ENVIRONMENT) STRESS=1 $(PYTHON) -B $(srcdir)/tests/monitor/test_monitor.py
