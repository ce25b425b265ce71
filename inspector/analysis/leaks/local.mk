inspector_libanalysis_a_SOURCES += \
	inspector/analysis/leaks/assembly_growth.c inspector/analysis/leaks/assembly_growth.h \
	inspector/analysis/leaks/class_overview.c inspector/analysis/leaks/class_overview.h \
	inspector/analysis/leaks/descriptors.c inspector/analysis/leaks/descriptors.h \
	inspector/analysis/leaks/destroyed.c inspector/analysis/leaks/destroyed.h \
	inspector/analysis/leaks/destroyed_references.c inspector/analysis/leaks/destroyed_references.h \
	inspector/analysis/leaks/domains.c inspector/analysis/leaks/domains.h \
	inspector/analysis/leaks/growth.c inspector/analysis/leaks/growth.h \
	inspector/analysis/leaks/holder_growth.c inspector/analysis/leaks/holder_growth.h \
	inspector/analysis/leaks/holders.c inspector/analysis/leaks/holders.h \
	inspector/analysis/leaks/interval.c inspector/analysis/leaks/interval.h \
	inspector/analysis/leaks/holder_table.c inspector/analysis/leaks/holder_table.h \
	inspector/analysis/leaks/native_causes.c inspector/analysis/leaks/native_causes.h \
	inspector/analysis/leaks/native_owners.c inspector/analysis/leaks/native_owners.h \
	inspector/analysis/leaks/suspects.c inspector/analysis/leaks/suspects.h
