inspector_libanalysis_a_SOURCES += \
	inspector/analysis/stacks/stacks.c inspector/analysis/stacks/stacks.h \
	inspector/analysis/stacks/wait.h
