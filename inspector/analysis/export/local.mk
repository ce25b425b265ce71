inspector_libanalysis_a_SOURCES += \
	inspector/analysis/export/devtools.c inspector/analysis/export/devtools.h \
	inspector/analysis/export/save.c inspector/analysis/export/save.h \
	inspector/analysis/export/text_file.c inspector/analysis/export/text_file.h
