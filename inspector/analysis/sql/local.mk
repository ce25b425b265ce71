inspector_libanalysis_a_SOURCES += \
	inspector/analysis/sql/class_index.c inspector/analysis/sql/class_index.h \
	inspector/analysis/sql/functions.c \
	inspector/analysis/sql/joins.c inspector/analysis/sql/joins.h \
	inspector/analysis/sql/list_table.c inspector/analysis/sql/list_table.h \
	inspector/analysis/sql/objects_table.c \
	inspector/analysis/sql/ordering.c inspector/analysis/sql/ordering.h \
	inspector/analysis/sql/query.c inspector/analysis/sql/query.h \
	inspector/analysis/sql/refs_table.c \
	inspector/analysis/sql/results.c \
	inspector/analysis/sql/rewrite.c inspector/analysis/sql/rewrite.h \
	inspector/analysis/sql/small_tables.c \
	inspector/analysis/sql/tables.h \
	inspector/analysis/sql/temporary_store.c inspector/analysis/sql/temporary_store.h \
	inspector/analysis/sql/virtual_table.c
