# pinspect beside other ways to look at a heap. Built only for `make bench`.
INSPECTOR_BENCH_TOOLS = bench/inspector/orders bench/inspector/raw-read
EXTRA_PROGRAMS += $(INSPECTOR_BENCH_TOOLS)
INSPECTOR_BENCH_HEAPS = bench/inspector/Orders.exe bench/inspector/Shapes.exe \
	bench/inspector/Server.exe
CLEANFILES += $(INSPECTOR_BENCH_TOOLS) $(INSPECTOR_BENCH_HEAPS)
EXTRA_DIST += $(INSPECTOR_BENCH_HEAPS:.exe=.cs) bench/inspector/Workload.cs \
	bench/inspector/collectors.py bench/inspector/measure.py bench/inspector/sweep.py

bench_inspector_orders_SOURCES = bench/inspector/orders.c
bench_inspector_orders_CPPFLAGS = $(AM_CPPFLAGS) $(TENURE_CPPFLAGS)
bench_inspector_orders_LDADD = target-runtime/libtenure.la
bench_inspector_orders_LDFLAGS = -static
bench_inspector_raw_read_SOURCES = bench/inspector/raw_read.c
bench_inspector_raw_read_LDADD = support/libsupport.a $(INSPECTOR_LIBS)

bench/inspector/%.exe: bench/inspector/%.cs bench/inspector/Workload.cs
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)mcs -out:$@ $^

BENCH_TARGETS += bench-inspector
.PHONY: bench-inspector
bench-inspector: pinspect $(INSPECTOR_BENCH_TOOLS) $(INSPECTOR_BENCH_HEAPS)
	$(PYTHON) -B $(srcdir)/bench/inspector/measure.py . $(INSPECTOR_BENCH_FLAGS)

BENCH_TARGETS += bench-boehm
.PHONY: bench-boehm
bench-boehm: pinspect bench/inspector/Orders.exe
	$(PYTHON) -B $(srcdir)/bench/inspector/collectors.py . $(BOEHM_BENCH_FLAGS)

BENCH_TARGETS += bench-sweep
.PHONY: bench-sweep
bench-sweep: pinspect bench/inspector/Server.exe
	$(PYTHON) -B $(srcdir)/bench/inspector/sweep.py . $(SWEEP_BENCH_FLAGS)

# What sampling and timing cost the process that is followed.
EXTRA_PROGRAMS += bench/inspector/allocators
CLEANFILES += bench/inspector/allocators bench/inspector/Allocators.exe
EXTRA_DIST += bench/inspector/profiling.py

bench_inspector_allocators_SOURCES = tests/profile/allocators.c
bench_inspector_allocators_CPPFLAGS = $(AM_CPPFLAGS) $(TENURE_CPPFLAGS) \
	-I$(srcdir)/target-runtime/include
bench_inspector_allocators_LDADD = target-runtime/libtenure.la
bench_inspector_allocators_LDFLAGS = -static

bench/inspector/Allocators.exe: tests/profile/Allocators.cs
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)mcs -optimize -warn:0 -out:$@ $<

EXTRA_PROGRAMS += bench/inspector/without-perf
CLEANFILES += bench/inspector/without-perf bench/inspector/Workers.exe
bench_inspector_without_perf_SOURCES = tests/profile/without_perf.c

bench/inspector/Workers.exe: tests/profile/Workers.cs
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)mcs -optimize -out:$@ $<

BENCH_TARGETS += bench-profiling
.PHONY: bench-profiling
bench-profiling: pinspect bench/inspector/allocators bench/inspector/Allocators.exe \
		bench/inspector/without-perf bench/inspector/Workers.exe
	$(PYTHON) -B $(srcdir)/bench/inspector/profiling.py . $(PROFILING_BENCH_FLAGS)

CLEANFILES += bench/inspector/Service.exe
EXTRA_DIST += bench/inspector/monitor.py

bench/inspector/Service.exe: tests/monitor/Service.cs
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)mcs -optimize -warn:0 -out:$@ $<

BENCH_TARGETS += bench-monitor
.PHONY: bench-monitor
bench-monitor: pinspect bench/inspector/Service.exe
	$(PYTHON) -B $(srcdir)/bench/inspector/monitor.py ./pinspect bench/inspector/Service.exe
