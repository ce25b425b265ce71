inspector_libaccess_a_SOURCES += \
	inspector/access/arch/registers.h
