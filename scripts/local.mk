EXTRA_DIST += \
	scripts/arm64 \
	scripts/build \
	scripts/deb \
	scripts/debian-mono \
	scripts/debian-root \
	scripts/demo \
	scripts/lint \
	scripts/lint-exempt \
	scripts/lint-scripts \
	scripts/on-debian \
	scripts/packages \
	scripts/tally.py \
	scripts/test

check_PROGRAMS += scripts/mono_table
scripts_mono_table_SOURCES = scripts/mono_table.c
scripts_mono_table_LDADD = $(INSPECTOR_LAYERS) $(INSPECTOR_LIBS)

# usage: make mono-tables MONO_6_8=FILE MONO_6_12=FILE
MONO_TABLE = $(srcdir)/inspector/decoder/mono/layout/stripped/table
.PHONY: mono-tables
mono-tables: scripts/mono_table
	scripts/mono_table '$(MONO_6_8)' 6_8 >table.new && mv table.new $(MONO_TABLE)_6_8.c
	scripts/mono_table '$(MONO_6_12)' 6_12 >table.new && mv table.new $(MONO_TABLE)_6_12.c
