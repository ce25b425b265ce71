# libtenure beside Boehm and Mono. Built only for `make bench`, which needs libgc-dev and mono-mcs.
COLLECTOR_CONTENDERS = \
	bench/collector/on-boehm \
	bench/collector/on-tenure \
	bench/collector/on-tenure-compressed
EXTRA_PROGRAMS += $(COLLECTOR_CONTENDERS)
CLEANFILES += $(COLLECTOR_CONTENDERS) bench/collector/Workloads.exe
EXTRA_DIST += bench/collector/Workloads.cs bench/collector/compare.py

COLLECTOR_WORKLOADS = \
	bench/collector/adapter.c \
	bench/collector/adapter.h \
	bench/collector/closures.c \
	bench/collector/compiler.c \
	bench/collector/containers.c \
	bench/collector/language.c \
	bench/collector/language.h \
	bench/collector/main.c \
	bench/collector/scripts.c \
	bench/collector/splay.c \
	bench/collector/stacks.c \
	bench/collector/trees.c \
	bench/collector/trie.c \
	bench/collector/weak.c \
	bench/collector/workloads.h
bench_collector_on_boehm_SOURCES = $(COLLECTOR_WORKLOADS)
bench_collector_on_boehm_CPPFLAGS = $(AM_CPPFLAGS) -DUSE_BOEHM
bench_collector_on_boehm_LDADD = -lgc
bench_collector_on_tenure_SOURCES = $(COLLECTOR_WORKLOADS)
bench_collector_on_tenure_CPPFLAGS = $(AM_CPPFLAGS) $(TENURE_CPPFLAGS) \
	-DTENURE_REFERENCE_BITS=64
bench_collector_on_tenure_LDADD = target-runtime/libtenure.la
bench_collector_on_tenure_compressed_SOURCES = $(COLLECTOR_WORKLOADS)
bench_collector_on_tenure_compressed_CPPFLAGS = $(AM_CPPFLAGS) $(TENURE_CPPFLAGS) \
	-DTENURE_REFERENCE_BITS=32
bench_collector_on_tenure_compressed_LDADD = target-runtime/libtenure.la

bench/collector/Workloads.exe: bench/collector/Workloads.cs
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)mcs -optimize+ -nowarn:649 -out:$@ $<

BENCH_TARGETS += bench-collector
.PHONY: bench-collector
bench-collector: $(COLLECTOR_CONTENDERS) bench/collector/Workloads.exe
	$(PYTHON) -B $(srcdir)/bench/collector/compare.py bench/collector $(COLLECTOR_BENCH_FLAGS)
