pinspect_SOURCES += \
	inspector/cli/output/emit.c inspector/cli/output/emit.h \
	inspector/cli/output/meter.c inspector/cli/output/meter.h \
	inspector/cli/output/output.c inspector/cli/output/output.h \
	inspector/cli/output/remedies.c inspector/cli/output/remedies.h \
	inspector/cli/output/skipped_symbols.c inspector/cli/output/skipped_symbols.h \
	inspector/cli/output/standard_output.c inspector/cli/output/standard_output.h \
	inspector/cli/output/wrap.c inspector/cli/output/wrap.h
