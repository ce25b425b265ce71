inspector_libaccess_a_SOURCES += \
	inspector/access/arch/arm64.c \
	inspector/access/arch/kernel.c inspector/access/arch/kernel.h \
	inspector/access/arch/x86_64.c
