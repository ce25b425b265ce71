pinspect_SOURCES += \
	inspector/cli/report/classes.c \
	inspector/cli/report/data.c inspector/cli/report/data.h \
	inspector/cli/report/findings.c \
	inspector/cli/report/maps.c \
	inspector/cli/report/page.c \
	inspector/cli/report/sections.h \
	inspector/cli/report/stacks.c \
	inspector/cli/report/strings.c \
	inspector/cli/report/treemap.c

REPORT_PAGE = \
	inspector/cli/report/page/classes.js \
	inspector/cli/report/page/common.js \
	inspector/cli/report/page/findings.js \
	inspector/cli/report/page/maps.js \
	inspector/cli/report/page/names.js \
	inspector/cli/report/page/page.css \
	inspector/cli/report/page/page.html \
	inspector/cli/report/page/treemap.js
EXTRA_DIST += $(REPORT_PAGE)

# The compiler does not report what the assembler embeds.
REPORT_PAGE_OBJECT = inspector/cli/report/page.$(OBJEXT)
$(REPORT_PAGE_OBJECT): $(REPORT_PAGE)
